"""What a benchmark is made of."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable, Sequence

from bench import jobs
from bench.trial import Trial


@dataclasses.dataclass(frozen=True)
class Side:
    """One program's way to do a case.

    Attributes:
        name: What the tables call it.
        run: Does the work once, in a fresh process, and tells the `Trial` what to measure.
        target: For a peer, how many times faster nextword should be.
        max_repeats: A cap on the runs of a slow side.
        packages: What it needs from PyPI; missing ones are installed, and versions recorded.
        setup: Other preparation, such as a build. It is called before every case.
    """

    name: str
    run: Callable[[Trial], object]
    target: float | None = None
    max_repeats: int | None = None
    packages: Sequence[str] = ()
    setup: Callable[[], object] | None = None


@dataclasses.dataclass(frozen=True)
class Case:
    """One piece of work. The first side is ours, and the others are compared with it."""

    name: str
    sides: Sequence[Side]


@dataclasses.dataclass(frozen=True)
class Job:
    """A section of the report. `method` says, in Markdown, what is measured and how."""

    title: str
    method: str
    cases: Sequence[Case]


def job_names() -> list[str]:
    """The files in `jobs/`."""
    return [m.name for m in pkgutil.iter_modules(jobs.__path__) if not m.name.startswith("_")]


def load_job(name: str) -> Job:
    job: Job = importlib.import_module(f"{jobs.__name__}.{name}").JOB
    return job
