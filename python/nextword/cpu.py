"""Chooses the build of the extension that suits this CPU."""

import os
from pathlib import Path

from nextword import _probe

_BUILDS = Path(_probe.__file__).with_name("_levels")


def levels() -> list[str]:
    """The CPU levels that are installed and that this machine can run, slowest first."""
    return [name for name in _probe.levels() if (_BUILDS / name).is_dir()]


def _choose() -> str:
    usable = levels()
    if not usable:
        raise ImportError("nextword was built only for CPU levels that this machine cannot run")
    chosen = os.environ.get("NEXTWORD_CPU") or usable[-1]
    if chosen not in usable:
        raise ImportError(f"NEXTWORD_CPU is {chosen!r}; this machine can run {', '.join(usable)}")
    return chosen


level = _choose()
"""The level in use: the fastest, unless the environment variable NEXTWORD_CPU names another."""

folder = str(_BUILDS / level)
