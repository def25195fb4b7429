"""KenLM's programs, which PyPI has only as source.

The build needs CMake and Boost (program-options, system, thread and test).
"""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import data, work_folder

VERSION = "0.3.0"
MAX_ORDER = 7
PROGRAMS = ("lmplz", "build_binary", "query", "kenlm_benchmark")


def program(name: str) -> Path:
    """The path of one of PROGRAMS. The first call builds them all."""
    setup()
    return _folder() / name


def setup() -> None:
    with (_folder() / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not all((_folder() / name).exists() for name in PROGRAMS):
            with tempfile.TemporaryDirectory(dir=_folder()) as scratch:
                _build(Path(scratch))


def text(name: str) -> Path:
    """A data file in which a literal `<unk>`, which lmplz refuses, is an ordinary word."""
    renamed = work_folder("kenlm-text") / name.replace("/", "-")
    if not renamed.exists():
        partial = renamed.with_suffix(f".{os.getpid()}.part")
        with data(name).open("rb") as source, partial.open("wb") as target:
            target.writelines(line.replace(b"<unk>", b"<rare>") for line in source)
        partial.replace(renamed)
    return renamed


def _folder() -> Path:
    return work_folder(f"kenlm-{VERSION}")


def _build(scratch: Path) -> None:
    def run(*words: object) -> None:
        subprocess.run([str(word) for word in words], cwd=scratch, stdout=2, check=True)

    source = f"kenlm-{VERSION}"
    run(
        sys.executable,
        "-m",
        "pip",
        "download",
        "--no-deps",
        "--no-binary=kenlm",
        f"kenlm=={VERSION}",
    )
    run("tar", "xf", f"{source}.tar.gz")
    run(
        "cmake", source, "-B", "build", f"-DKENLM_MAX_ORDER={MAX_ORDER}", "-DENABLE_INTERPOLATE=OFF"
    )
    run("cmake", "--build", "build", "--parallel", os.cpu_count(), "--target", *PROGRAMS)
    for name in PROGRAMS:
        shutil.move(scratch / "build" / "bin" / name, _folder())
