"""Scoring text, and predicting words, with a saved n-gram model."""

import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench import Case, Job, Side, Trial, work_folder
from bench.jobs import _kenlm
from bench.jobs._ngram_shapes import SHAPES, Shape

LOOK_UPS = 400
CONTEXTS = 2000
MODULE_MAX_ORDER = 6  # of the kenlm module, as pip builds it
PREDICTIONS = ("next_words", "next_words, widest")


def model_file(shape: Shape, suffix: str) -> Path:
    return work_folder("ngram-models") / f"{shape.name}{suffix}"


def train_ours(shape: Shape, quantised: bool) -> None:
    def nextword(*words: object) -> None:
        subprocess.run([sys.executable, "-m", "nextword", *map(str, words)], check=True)

    saved = model_file(shape, ".nw")
    nextword("train", "ngram", shape.text("train"), "--order", shape.order, "-o", saved)
    if quantised:
        nextword("prune", saved, "--quantise", "-o", model_file(shape, ".8.nw"))


def train_kenlm(shape: Shape) -> None:
    saved = model_file(shape, ".bin")
    if not saved.exists():
        with tempfile.TemporaryDirectory(dir=saved.parent) as scratch:
            for command in shape.kenlm_commands(Path(scratch, saved.name)):
                subprocess.run(command, cwd=scratch, check=True)
            Path(scratch, saved.name).replace(saved)


def measure(trial: Trial, label: str, count: int, unit: str, work: Callable[[], Any]) -> Any:
    start = time.perf_counter()
    result = work()
    trial.rate(count / (time.perf_counter() - start), unit, label)
    return result


def test_lines(shape: Shape) -> tuple[list[str], int]:
    lines = shape.text("test").read_text().splitlines()
    return lines, sum(len(line.split()) + 1 for line in lines)


def ours(trial: Trial, shape: Shape, quantised: bool) -> None:
    import nextword as nw

    saved = model_file(shape, ".8.nw" if quantised else ".nw")
    model = nw.load(saved)
    lines, tokens = test_lines(shape)
    scores = measure(trial, "strings", tokens, "tokens/s", lambda: model.log_probs(lines))
    ids = nw.Corpus(lines).over(model.vocabulary)
    model.set_params(threads=1)
    measure(trial, "ids", tokens, "tokens/s", lambda: model.token_log_probs(ids))

    def predict(contexts: list[str]) -> None:
        for context in contexts:
            model.next_words(context, k=10)

    openings = [" ".join(line.split()[:6]) for line in lines[:CONTEXTS]]
    widest = [f"{opening} {model.vocabulary[2]}" for opening in openings]
    for label, contexts in zip(PREDICTIONS, [openings, widest], strict=True):
        measure(trial, label, len(contexts), "calls/s", partial(predict, contexts))
    trial.quality(
        perplexity=math.exp(-scores.sum() / tokens),
        bytes_per_ngram=saved.stat().st_size / sum(model.info()["ngrams"]),
    )


def kenlm_module(trial: Trial, shape: Shape) -> None:
    import kenlm

    config = kenlm.Config()
    config.load_method = kenlm.LoadMethod.READ  # on huge pages, its fastest
    score = kenlm.Model(str(model_file(shape, ".bin")), config).score
    lines, tokens = test_lines(shape)
    scores = measure(trial, "strings", tokens, "tokens/s", lambda: [score(s) for s in lines])
    trial.quality(perplexity=10 ** (-sum(scores) / tokens))


def kenlm_rate(trial: Trial, shape: Shape) -> float:
    """The tokens a second that KenLM's own benchmark reports."""
    command = [_kenlm.program("kenlm_benchmark"), "-m", model_file(shape, ".bin")]
    with shape.text("test").open() as text, (trial.folder / "ids").open("w") as ids:
        trial.command(*command, "--vocab", stdin=text, stdout=ids)
    with (trial.folder / "ids").open() as ids:
        report = trial.command(*command, "--query", "--threads=1", "--buffer=16384", stdin=ids)
    return float(re.findall(r"Queries per second.*Wall: (\S+)", report)[0])


def kenlm_ids(trial: Trial, shape: Shape) -> None:
    trial.rate(kenlm_rate(trial, shape), "tokens/s", "ids")


def kenlm_look_ups(trial: Trial, shape: Shape) -> None:
    rate = kenlm_rate(trial, shape) / LOOK_UPS
    for label in PREDICTIONS:
        trial.rate(rate, "calls/s", label)


def case(shape: Shape, quantised: bool = False) -> Case:
    def peer(name: str, run: Callable[..., None], target: float, *packages: str) -> Side:
        setup = partial(train_kenlm, shape)
        return Side(name, partial(run, shape=shape), target, packages=packages, setup=setup)

    run = partial(ours, shape=shape, quantised=quantised)
    sides = [
        Side("nextword", run, setup=partial(train_ours, shape, quantised)),
        peer("kenlm_benchmark", kenlm_ids, 2.5),
        peer(f"{LOOK_UPS} look-ups in KenLM", kenlm_look_ups, 1),
    ]
    if shape.order <= MODULE_MAX_ORDER:
        sides.append(peer("kenlm.Model.score", kenlm_module, 5, "kenlm"))
    return Case(f"{shape.name}-quantised" if quantised else shape.name, sides)


JOB = Job(
    "Querying n-gram models",
    f"""
    Kneser-Ney models, loaded from their files, beside KenLM's probing table on huge
    pages. `strings` scores the test text as a list of Python strings: `log_probs` on all cores,
    and a loop over `kenlm.Model.score`. `ids` scores it as word ids on one thread:
    `token_log_probs`, and KenLM's own benchmark program. `next_words` asks for the ten likeliest
    words after the first six of a line, and `widest` adds the commonest word ("the") to those six.
    KenLM cannot rank words, so the bar there is the time of {LOOK_UPS} of its look-ups.
    """,
    [*(case(shape) for shape in SHAPES), case(SHAPES[0], quantised=True)],
)
