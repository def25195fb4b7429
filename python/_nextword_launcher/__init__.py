"""Starts the `nextword` command. It stands outside the package, to run before the slow imports."""

import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Imports the command and runs it. Until it runs, Ctrl-C simply ends the process."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        from nextword import cli
    except ImportError as error:
        sys.exit(f"nextword: {error}")
    signal.signal(signal.SIGINT, handler)
    cli.main()
