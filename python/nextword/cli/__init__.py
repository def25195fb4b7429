"""The `nextword` command. Results go to standard output, and messages to standard error."""

import pkgutil
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

import nextword
from nextword import distributed
from nextword.workspace import TooLargeError

_COMMANDS = {
    "compare": "compare:compare",
    "convert": "convert:convert",
    "count": "ngrams:count",
    "eval": "evaluate:evaluate",
    "generate": "predict:generate",
    "info": "info:info",
    "lmplz": "lmplz:lmplz",
    "mix": "ngrams:mix",
    "phrases": "phrases:phrases",
    "predict": "predict:predict",
    "prune": "ngrams:prune",
    "score": "score:score",
    "similar": "similar:similar",
    "tag": "tag:tag",
    "train": "train:train",
    "translate": "translate:translate",
}


class _Commands(click.Group):
    """Imports only the command that runs. An unknown name needs them all, for suggestions."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            self.add_command(pkgutil.resolve_name(f"{__name__}.{_COMMANDS[name]}"))
        return self.commands.get(cmd_name)


command = _Commands(
    "nextword",
    help="Language models and word vectors for multicore CPUs.",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
click.version_option(nextword.__version__, message=f"%(prog)s %(version)s ({nextword.cpu.level})")(
    command
)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs the command. A user's mistake ends it with one line, and no traceback."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            sys.exit(command.main(arguments, "nextword", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        # Ending by the signal itself tells a calling script to stop too.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        raise
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except TooLargeError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory; try a smaller model or less text")
    except (ValueError, ArithmeticError, ImportError) as error:
        _fail(str(error))


def _say(message: str) -> None:
    click.echo(f"nextword: {' '.join(message.splitlines())}", err=True)


def _fail(message: str, status: int = 1) -> NoReturn:
    if distributed.fail(message):
        _say(message)
    sys.exit(status)
