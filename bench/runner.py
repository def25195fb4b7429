"""Runs the sides of a case in turn, so that a change in the machine's load falls on them all."""

import datetime
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from bench.job import Case, Side
from bench.workspace import ROOT, work_folder

_STANDARD_ERROR = 2  # where a side prints, so that standard output holds only the tables
_DESCRIBE = "import nextword as nw; print(nw.__version__, nw.cpu.level, nw._core.worker_count(0))"
# Otherwise glibc hands PyTorch's large arrays back at every step, which can cost it a third.
_KEEP_FREED_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
}


def run_case(job: str, case: Case, repeats: int) -> dict[str, Any]:
    """Every run's figures, with the machine and the versions."""
    versions = {package: _install(package) for side in case.sides for package in side.packages}
    for side in case.sides:
        if side.setup:
            side.setup()
    runs: dict[str, list[Any]] = {side.name: [] for side in case.sides}
    for repeat in range(repeats):
        for side in case.sides:
            if repeat < (side.max_repeats or repeats):
                print(f"{job}: {case.name}: {side.name}, run {repeat + 1}", file=sys.stderr)
                runs[side.name].append(_run_once(job, case, side, repeat))
    # Asked of another process, because a child's peak memory starts from its parent's.
    version, level, threads = _python("-c", _DESCRIBE, stdout=subprocess.PIPE).stdout.split()
    return {
        "date": datetime.date.today().isoformat(),
        "machine": f"{_processor()}, {threads} threads, {level}, {platform.system()}",
        "versions": {"nextword": version, "Python": platform.python_version(), **versions},
        "sides": [{"name": s.name, "target": s.target, "runs": runs[s.name]} for s in case.sides],
    }


def _run_once(job: str, case: Case, side: Side, number: int) -> Any:
    with tempfile.TemporaryDirectory(dir=work_folder("runs")) as folder:
        result = Path(folder) / "result.json"
        settings = _KEEP_FREED_MEMORY if "torch" in side.packages else {}
        arguments = job, case.name, side.name, str(number), str(result)
        _python("-m", "bench.worker", *arguments, settings=settings)
        return json.loads(result.read_text())


def _python(
    *arguments: str, stdout: int = _STANDARD_ERROR, settings: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    # These variables can hold OpenBLAS to older instructions, which would slow the peers.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment |= settings or {}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, stdout=stdout, text=True, check=True)


def _install(package: str) -> str:
    """Installs a package if it is missing, and returns its version."""
    if not any(metadata.distributions(name=package)):
        _python("-m", "pip", "install", package)
    return metadata.version(package)


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text() if listing.exists() else "")
    return named[1] if named else platform.machine()
