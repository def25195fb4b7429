"""Writing and reading ARPA files."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from bench import Case, Job, Side, Trial, work_folder
from bench.jobs import _kenlm
from bench.jobs._lmplz_comparison import compare
from bench.jobs._ngram_shapes import SHAPES, Shape
from bench.trial import SECONDS


def our_lmplz(trial: Trial, shape: Shape, options: list[str]) -> None:
    trial.command(sys.executable, "-m", "nextword", "lmplz", *shape.lmplz()[1:], *options)


def write_ours(trial: Trial, shape: Shape, options: list[str]) -> None:
    with trial.timed("text to ARPA"):
        our_lmplz(trial, shape, options)


def write_kenlm(trial: Trial, shape: Shape, options: list[str]) -> None:
    with trial.timed("text to ARPA"):
        trial.command(*shape.lmplz(), *options)
    theirs = (trial.folder / "model.arpa").rename(trial.folder / "theirs.arpa")
    our_lmplz(trial, shape, options)
    trial.quality(**compare(trial.folder / "model.arpa", theirs))


def lmplz_file(shape: Shape) -> Path:
    """Made on first use, and read once so that no side waits for the disk."""
    kept = work_folder("arpa") / f"{shape.name}.arpa"
    if not kept.exists():
        subprocess.run(shape.lmplz(), cwd=kept.parent, check=True)
        kept.with_name("model.arpa").replace(kept)
    subprocess.run(["cat", kept], stdout=subprocess.DEVNULL, check=True)
    return kept


def read_ours(trial: Trial, shape: Shape) -> None:
    import nextword as nw

    arpa, start = lmplz_file(shape), time.perf_counter()
    model = nw.load(arpa)
    trial.rate(time.perf_counter() - start, SECONDS, "loaded")
    model.save(trial.folder / "model.nw")
    trial.rate(time.perf_counter() - start, SECONDS, "loaded and saved")


def read_kenlm(trial: Trial, shape: Shape) -> None:
    arpa, start = lmplz_file(shape), time.perf_counter()
    trial.command(_kenlm.program("build_binary"), arpa, "model.bin")
    for label in ("loaded", "loaded and saved"):
        trial.rate(time.perf_counter() - start, SECONDS, label)


def repeats(shape: Shape) -> int | None:
    return 1 if shape.corpus == "wiki" else None


def writing(shape: Shape, prune: bool = False) -> Case:
    given = {"shape": shape, "options": ["--prune", "0", "0", "1"] if prune else []}
    peer = Side("lmplz", partial(write_kenlm, **given), 5, repeats(shape), setup=_kenlm.setup)
    name = f"write-{shape.name}{'-pruned' * prune}"
    return Case(name, [Side("nextword", partial(write_ours, **given)), peer])


def reading(shape: Shape) -> Case:
    run, setup = partial(read_kenlm, shape=shape), partial(lmplz_file, shape)
    peer = Side("build_binary", run, 5, repeats(shape), setup=setup)
    return Case(f"read-{shape.name}", [Side("nextword", partial(read_ours, shape=shape)), peer])


JOB = Job(
    "ARPA files",
    f"""
    `write` gives one command line to `nextword lmplz` and to KenLM {_kenlm.VERSION}'s `lmplz`;
    `pruned` adds `--prune 0 0 1`. nextword's time includes starting Python and flushing the file to
    disk. The two files must list the same n-grams, and the errors are their largest differences, in
    log10. `read` opens lmplz's file with `nextword.load` and then saves it, beside `build_binary`,
    which does both at once.
    """,
    [*map(writing, SHAPES), writing(SHAPES[0], prune=True), *map(reading, SHAPES)],
)
