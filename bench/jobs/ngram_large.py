"""N-gram models within a budget of memory, and on several ranks."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import Case, Job, Side, Trial, work_folder
from bench.jobs import _kenlm

HERE = Path(__file__).parent


def wiki() -> Path:
    return _kenlm.text("wiki/train.txt")


def tenfold() -> Path:
    text = work_folder("growing-text") / "wiki-tenfold.txt"
    if not text.exists():
        unfinished = text.with_suffix(".part")
        subprocess.run(
            [sys.executable, "-P", HERE / "_growing_text.py", wiki(), unfinished], check=True
        )
        unfinished.replace(text)
    return text


def train(trial: Trial, launcher: list[object], text: Path, *options: object) -> dict[str, float]:
    program = sys.executable, "-P", HERE / "_ngram_on_ranks.py"
    arguments = "train", "ngram", text, "-o", "model.nw", "--temp-dir", ".", *options
    return json.loads(trial.command(*launcher, *program, *arguments))


def judge(trial: Trial, text: Path, used: dict[str, float]) -> None:
    import numpy as np

    import nextword as nw

    model = nw.load(trial.folder / "model.nw")
    in_memory = nw.NgramLM(memory="1T").fit(text)
    pairs = zip(model._trie.levels(), in_memory._trie.levels(), strict=True)
    if not all(np.array_equal(ours[name], other[name]) for ours, other in pairs for name in other):
        raise AssertionError("the model is not the one that is built in memory")
    trial.quality(
        million_ngrams=sum(model.info()["ngrams"]) / 1e6,
        **{name: value for name, value in used.items() if name.startswith("MB") and value > 0},
    )


def within(trial: Trial, text: Callable[[], Path], megabytes: int) -> None:
    limited = ["sh", "-c", f'ulimit -d {megabytes << 10} && exec "$@"', "sh"]
    with trial.timed():
        used = train(trial, limited, text(), "--memory", f"{megabytes}M")
    judge(trial, text(), used)


def kenlm(trial: Trial, text: Callable[[], Path], megabytes: int) -> None:
    options = "-o", 5, "-S", f"{megabytes}M", "-T", ".", "--text", text(), "--arpa", "model.arpa"
    with trial.timed():
        trial.command(_kenlm.program("lmplz"), *options)
        trial.command(_kenlm.program("build_binary"), "model.arpa", "model.bin")


def budget_case(name: str, text: Callable[[], Path], megabytes: int) -> Case:
    work = {"text": text, "megabytes": megabytes}
    peer = Side("KenLM", partial(kenlm, **work), 3, max_repeats=1, setup=_kenlm.setup)
    return Case(name, [Side("nextword", partial(within, **work), setup=text), peer])


def on_ranks(trial: Trial, ranks: int, memory: str) -> None:
    launcher = [Path(sys.executable).with_name("mpiexec"), "-n", ranks]
    text, began = wiki(), time.perf_counter()
    used = train(trial, launcher, text, "--threads", 1, "--memory", memory)
    trial.rate(time.perf_counter() - began, "s", "command")
    trial.rate(used["building"], "s", "building")
    judge(trial, text, used)


def ranks_case(name: str, memory: str) -> Case:
    run, packages = partial(on_ranks, memory=memory), ["mpi4py", "mpich"]
    two = Side("2 ranks", partial(run, ranks=2), packages=packages)
    return Case(name, [two, Side("1 rank", partial(run, ranks=1), 1.6)])


JOB = Job(
    "Large n-gram models",
    f"""
    `nextword train ngram` makes and saves a 5-gram, which is then checked to be the one that is
    built in memory, bit for bit. With a budget, it runs under a `ulimit -d` of that size, beside
    KenLM {_kenlm.VERSION}'s `lmplz -S` and `build_binary`, which have no such limit. `tenfold` is
    ten versions of `wiki` with their words exchanged, 170 million words. The `ranks` cases have one
    thread a rank, on `wiki`, and `building` leaves out starting, reading and saving. With 8G, one
    rank builds the model whole, and two must build it in parts.

    The peak memory counts mapped files, which the system drops at need. `MB of memory` is the first
    rank's without them, `MB of disk` includes the saved model, and `MB sent` is over all the ranks.
    """,
    [
        budget_case("wiki-400M", wiki, 400),
        budget_case("tenfold-2G", tenfold, 2048),
        ranks_case("ranks-400M", "400M"),
        ranks_case("ranks-8G", "8G"),
    ],
)
