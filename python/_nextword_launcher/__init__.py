"""Starts the `nextword` command. It stands outside the package, to run before the slow imports."""

import gc
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Imports the command and runs it. Until it runs, Ctrl-C simply ends the process."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # NumPy's BLAS threads would spin for a tenth of a second, on the cores that the work needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    gc.disable()  # what the imports make lasts to the end, so no collection need look at it
    try:
        from nextword import cli
    except ImportError as error:
        sys.exit(f"nextword: {error}")
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, handler)
    cli.main()
