"""One run of one side, as that side sees it."""

import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SECONDS = "s"
_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Trial:
    """Takes a side's figures. `folder` is empty, and is removed after the run.

    `number` counts the side's runs from 0.
    """

    def __init__(self, folder: Path, number: int) -> None:
        self.folder, self.number = folder, number
        self.result: dict[str, Any] = {"speeds": {}, "quality": {}}

    @contextmanager
    def timed(self, label: str = "") -> Iterator[None]:
        """Times a block. Each label is a row of the report."""
        start = time.perf_counter()
        yield
        self.rate(time.perf_counter() - start, SECONDS, label)

    def rate(self, value: float, unit: str, label: str = "") -> None:
        """Reports a speed that the side measured, such as "tokens/s": more is better.

        Peak memory is read now, so checking quality afterwards does not add to it.
        """
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(who).ru_maxrss for who in whose) * _RSS_BYTES
        self.result["speeds"][label] = {"value": float(value), "unit": unit}
        self.result["peak_bytes"] = peak

    def quality(self, **figures: float) -> None:
        """Reports how good the result is, such as `perplexity=141.2`."""
        self.result["quality"].update({name: float(value) for name, value in figures.items()})

    def command(self, *arguments: object, **options: Any) -> str:
        """Runs a program in `folder` and returns its output; `options` go to `subprocess.run`."""
        words = [str(argument) for argument in arguments]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        done = subprocess.run(words, cwd=self.folder, stderr=subprocess.PIPE, text=True, **options)
        if done.returncode:
            raise RuntimeError(f"{shlex.join(words)} failed:\n{done.stderr}")
        return done.stdout or ""
