"""word2vec and the neural models on several ranks, and on more text."""

import itertools
import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from bench import Case, Job, Side, Trial, data
from bench.jobs.word2vec import CORES, judge

MPI = ["mpi4py", "mpich"]
SMALL_LSTM = {"embedding": 64, "hidden": 64, "epochs": 3, "learning_rate": 0.01}
TINY = {"embedding": 16, "hidden": 16, "max_vocab": 500, "epochs": 1}


def text_of(trial: Trial, name: str, lines: int | None, copies: int) -> Path:
    if lines is None and copies == 1:
        return data(name)
    with (trial.folder / "text.txt").open("wb") as text:
        for _ in range(copies):
            with data(name).open("rb") as source:
                text.writelines(itertools.islice(source, lines))
    return trial.folder / "text.txt"


def train(
    trial: Trial,
    kind: str,
    settings: dict[str, Any],
    name: str,
    lines: int | None = None,
    copies: int = 1,
    ranks: int = 1,
) -> None:
    import nextword as nw

    launcher = [Path(sys.executable).with_name("mpiexec"), "-n", ranks, sys.executable]
    job = Path(__file__).with_name("_on_ranks.py"), kind, json.dumps(settings)
    crowded = {"MPIR_CVAR_ENABLE_HEAVY_YIELD": "1"} if ranks > CORES else {}
    text = text_of(trial, name, lines, copies)
    found = json.loads(trial.command(*launcher, "-P", *job, text, env=os.environ | crowded))
    trial.rate(found["tokens"] * settings["epochs"] / found["seconds"], "tokens/s")
    trial.quality(MB_added=found["memory"] / 1e6, MB_sent=found["sent"] / 1e6)
    model = nw.load(trial.folder / "model.nw")
    if kind == "Word2Vec":
        judge(trial, model.vectors.words, model.vectors.matrix)
    elif name.startswith("ptb"):
        trial.quality(perplexity=model.evaluate(data("ptb/valid.txt")).perplexity)


def on_ranks(title: str, counts: list[int], target: float | None, *work: Any) -> Case:
    kind, settings, *text = work
    run = partial(train, kind=kind, settings=settings | {"threads": 1})
    run = partial(run, **dict(zip(("name", "lines"), text, strict=False)))
    sides = [
        Side(
            f"{n} rank{'s' * (n > 1)}",
            partial(run, ranks=n),
            target if n == 1 else None,
            packages=MPI,
        )
        for n in counts
    ]
    return Case(title, sides)


def tenfold(title: str, **work: Any) -> Case:
    large = Side("ten times the text", partial(train, **work, copies=10), packages=MPI)
    return Case(title, [large, Side("the text", partial(train, **work), 0.83)])


JOB = Job(
    "Scaling: ranks and text",
    """A whole `fit` from a file, with one thread a rank. `skipgram` is the default `Word2Vec` on
    `wiki`, and `lstm` one epoch of the default `RecurrentLM` on `ptb`'s first 10,000 lines. The
    `crowded` cases have more ranks than cores, so only their quality and traffic mean anything:
    skip-gram on `wiki`, and an LSTM of 64 for 3 epochs on those lines. `tenfold` repeats a text ten
    times, for one epoch on all the cores: `wiki` for CBOW, and `ptb` for a feed-forward net of 16
    over 500 words.

    `MB added` is the most memory that the first rank held beyond the text, mapped files aside.
    `MB sent` is what it sent to the others.""",
    [
        on_ranks("skipgram", [2, 1], 1.6, "Word2Vec", {"epochs": 5}, "wiki/train.txt"),
        on_ranks("lstm", [2, 1], 1.6, "RecurrentLM", {"epochs": 1}, "ptb/train.txt", 10_000),
        on_ranks("crowded-skipgram", [8], None, "Word2Vec", {"epochs": 5}, "wiki/train.txt"),
        on_ranks(
            "crowded-lstm", [8, 2, 1], None, "RecurrentLM", SMALL_LSTM, "ptb/train.txt", 10_000
        ),
        tenfold(
            "tenfold-cbow",
            kind="Word2Vec",
            settings={"epochs": 1, "architecture": "cbow"},
            name="wiki/train.txt",
        ),
        tenfold("tenfold-feed-forward", kind="FeedForwardLM", settings=TINY, name="ptb/train.txt"),
    ],
)
