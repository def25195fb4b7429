"""Turns results into tables, and the stored results into docs/benchmarks.md."""

import inspect
import json
from collections.abc import Iterator
from statistics import median
from typing import Any

from bench.job import job_names, load_job
from bench.trial import SECONDS
from bench.workspace import ROOT

Results = dict[str, Any]
"""What `run_case` returned, under each case's name."""

_STORE = ROOT / "bench" / "results"
_PAGE = ROOT / "docs" / "benchmarks.md"
_COLUMNS = ("Case", "Program", "Runs", "Time or rate", "Peak memory", "Quality", "Ratio", "Target")
_INTRODUCTION = """\
# Benchmarks

`python -m bench --record` writes this page; [bench/README.md](../bench/README.md) explains it.

Every run is a fresh process, and the programs take turns. Figures are medians. The ratio says how
many times faster nextword is than the program in that row, and its range pairs the extreme runs
of both. Peak memory is that of the largest process, the interpreter included.
"""


def table(results: Results) -> str:
    """A Markdown table with a row for each case, label and side."""
    rows = [row for name, case in results.items() for row in _rows(name, case["sides"])]
    return "\n".join(f"| {' | '.join(row)} |" for row in [_COLUMNS, ["---"] * len(_COLUMNS), *rows])


def _rows(case: str, sides: list[Any]) -> Iterator[list[str]]:
    ours = sides[0]
    shown = set()
    for label, speed in ours["runs"][0]["speeds"].items():
        for side in sides:
            if not (values := _values(side, label)):
                continue
            first = side["name"] not in shown  # memory and quality belong to the whole process
            shown.add(side["name"])
            yield [
                ", ".join(filter(None, [case, label])) if side is ours else "",
                side["name"],
                str(len(values)),
                f"{_number(median(values))} {speed['unit']}",
                *(_memory_and_quality(side["runs"]) if first else ["", ""]),
                *(["", ""] if side is ours else _verdict(ours, side, label, speed["unit"])),
            ]


def _values(side: Any, label: str) -> list[float]:
    return [run["speeds"][label]["value"] for run in side["runs"] if label in run["speeds"]]


def _memory_and_quality(runs: list[Any]) -> list[str]:
    quality = [
        f"{name.replace('_', ' ')} {_number(median(run['quality'][name] for run in runs), 5)}"
        for name in runs[0]["quality"]
    ]
    return [f"{median(run['peak_bytes'] for run in runs) / 1e6:,.0f} MB", "; ".join(quality)]


def _verdict(ours: Any, peer: Any, label: str, unit: str) -> list[str]:
    over, under = _values(ours, label), _values(peer, label)
    if unit == SECONDS:
        over, under = under, over
    ratio, target = median(over) / median(under), peer["target"]
    low, high = min(over) / max(under), max(over) / min(under)
    spread = f" ({_number(low)} to {_number(high)})" if low < high else ""
    return [
        f"{_number(ratio)}x{spread}{', **slower**' if ratio < 1 else ''}",
        f"{target:g}x, {'met' if ratio >= target else '**missed**'}" if target else "",
    ]


def _number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:,.{digits}g}"


def record(job: str, results: Results) -> None:
    """Stores these cases beside the job's others, and forgets those that it lacks."""
    merged = _stored(job) | results
    kept = {case.name: merged[case.name] for case in load_job(job).cases if case.name in merged}
    _STORE.mkdir(exist_ok=True)
    (_STORE / f"{job}.json").write_text(json.dumps(kept, indent=1) + "\n")


def _stored(job: str) -> Results:
    path = _STORE / f"{job}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def write_page() -> None:
    """Writes docs/benchmarks.md from all the stored results."""
    sections = [_section(job, results) for job in job_names() if (results := _stored(job))]
    _PAGE.parent.mkdir(exist_ok=True)
    _PAGE.write_text("\n".join([_INTRODUCTION, *sections]))


def _section(name: str, results: Results) -> str:
    job = load_job(name)
    settings: dict[str, list[str]] = {}
    for case, result in results.items():
        versions = ", ".join(
            f"{package} {number}" for package, number in result["versions"].items()
        )
        settings.setdefault(f"{result['machine']}; {versions}; {result['date']}", []).append(case)
    notes = [
        f"- {setting}" + (f" ({', '.join(cases)})" if len(settings) > 1 else "")
        for setting, cases in settings.items()
    ]
    parts = [f"## {job.title}", inspect.cleandoc(job.method), table(results)]
    return (
        "\n\n".join([*parts, f"Measured by `python -m bench {name}` on:", "\n".join(notes)]) + "\n"
    )
