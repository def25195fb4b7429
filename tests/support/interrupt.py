import _thread
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def interrupted(after=0.1):
    """Presses Ctrl-C during a block that would otherwise go on for a very long time."""
    timer = threading.Timer(after, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
