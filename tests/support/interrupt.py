import _thread
import gc
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def interrupted(after=0.1):
    """Presses Ctrl-C during a block that would otherwise go on for a very long time."""
    timer = threading.Timer(after, _thread.interrupt_main)
    gc.disable()  # Hypothesis has a callback there, which would swallow the exception
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
        gc.enable()
