"""From a text to a saved Kneser-Ney model."""

import dataclasses
import re
from functools import partial

from bench import Case, Job, Side, Trial
from bench.jobs import _kenlm
from bench.jobs._ngram_shapes import SHAPES, Shape


def ours(trial: Trial, shape: Shape) -> None:
    import nextword as nw

    train, saved = shape.text("train"), trial.folder / "model.nw"
    with trial.timed():
        model = nw.NgramLM(order=shape.order).fit(train)
        model.save(saved)
    trial.quality(
        perplexity=nw.load(saved).evaluate(shape.text("test")).perplexity,
        bytes_per_ngram=saved.stat().st_size / sum(model.info()["ngrams"]),
    )


def kenlm(trial: Trial, shape: Shape) -> None:
    saved = trial.folder / "model.bin"
    commands = shape.kenlm_commands(saved)
    with trial.timed():
        for command in commands:
            trial.command(*command)
    with shape.text("test").open() as test, (trial.folder / "model.arpa").open() as arpa:
        report = trial.command(_kenlm.program("query"), "-v", "summary", saved, stdin=test)
        ngrams = sum(map(int, re.findall(r"ngram \d+=(\d+)", arpa.read(1000))))
    trial.quality(
        perplexity=float(re.findall(r"including OOVs:\s*(\S+)", report)[0]),
        bytes_per_ngram=saved.stat().st_size / ngrams,
    )


def case(shape: Shape) -> Case:
    def peer(memory: str) -> Side:
        run = partial(kenlm, shape=dataclasses.replace(shape, memory=memory))
        repeats = 1 if shape.corpus == "wiki" else None
        return Side(f"KenLM, -S {memory}", run, 15, repeats, setup=_kenlm.setup)

    memories = [shape.memory, "1G"] if shape is SHAPES[0] else [shape.memory]
    return Case(shape.name, [Side("nextword", partial(ours, shape=shape)), *map(peer, memories)])


JOB = Job(
    "Building n-gram models",
    f"""
    Modified Kneser-Ney, from the text file to a saved model that can be queried: `fit` and `save`,
    beside KenLM {_kenlm.VERSION}'s `lmplz` and `build_binary`, which makes its probing table.
    `-S` is the fastest of those tried, and `-S 1G` is the bar for memory.
    nextword's time includes flushing the file to disk, and KenLM's does not. A case's name ends
    with its order, and `characters` is `ptb` spelt out. The perplexity is that of the test text.
    """,
    [case(shape) for shape in SHAPES],
)
