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

TOLERANCE = 1e-4


def ours_for(command: list[str]) -> list[str]:
    """What the installed `nextword` script runs, in this Python."""
    script = "from _nextword_launcher import main; main()"
    return [sys.executable, "-c", script, "lmplz", *command[1:]]


def write_ours(trial: Trial, shape: Shape, options: list[str]) -> None:
    with trial.timed():
        trial.command(*ours_for(shape.lmplz()), *options)


def write_kenlm(trial: Trial, shape: Shape, options: list[str]) -> None:
    def errors() -> dict[str, float]:
        theirs = (trial.folder / "model.arpa").replace(trial.folder / "theirs.arpa")
        trial.command(*ours_for(command))
        return compare(trial.folder / "model.arpa", theirs)

    command = [*shape.lmplz(), *options]
    with trial.timed():
        trial.command(*command)
    trial.quality(**(found := errors()))
    if max(found.values()) > TOLERANCE:
        (trial.folder / "longer.txt").write_bytes(shape.text("train").read_bytes() + b"NEW\n")
        command[command.index("--text") + 1] = "longer.txt"
        trial.command(*command)
        trial.quality(error_with_a_new_word=max(errors().values()))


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
    log10. Where one is above {TOLERANCE}, it is measured again with a new word after the text,
    which avoids [lmplz's miscount](from-kenlm.md#lmplz). `read` opens lmplz's file with
    `nextword.load` and then saves it and flushes it to disk, beside `build_binary`.
    """,
    [*map(writing, SHAPES), writing(SHAPES[0], prune=True), *map(reading, SHAPES)],
)
