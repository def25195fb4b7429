"""Timing calls that take from a fraction of a microsecond to a fraction of a second."""

import time
from collections.abc import Callable
from statistics import median
from timeit import Timer

_ROUNDS, _ROUND_SECONDS = 7, 0.006


def seconds_per_call(call: Callable[[], object]) -> float:
    """The median of several rounds, after one that warms caches and wakes threads."""
    call()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < _ROUND_SECONDS:
        call()
        calls += 1
    return median(Timer(call).repeat(_ROUNDS, calls)) / calls
