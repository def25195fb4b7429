"""The calling thread's settings for tensor operations."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from nextword._core import nn as core


@contextmanager
def running(
    *, threads: int | None = None, gradients: bool | None = None, bfloat16: bool | None = None
) -> Iterator[None]:
    """Sets the threads, the recording and the products' precision. None changes nothing."""
    before = core.swap_context(threads, gradients, bfloat16)
    try:
        yield
    finally:
        core.swap_context(*before)


def no_grad() -> AbstractContextManager[None]:
    """Inside this block, nothing is recorded for `backward`."""
    return running(gradients=False)
