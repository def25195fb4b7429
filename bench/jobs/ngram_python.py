"""A Kneser-Ney trigram, beside pure Python."""

import math
import time
from collections.abc import Callable
from typing import Any

from bench import Case, Job, Side, Trial
from bench.jobs import _kenlm

ORDER = 3
LINES = 3  # of the test text; NLTK needs hours for them all


def sentences(part: str) -> list[list[str]]:
    return [line.split() for line in _kenlm.text(f"ptb/{part}.txt").read_text().splitlines()]


def score(trial: Trial, log_probs: Callable[[list[list[str]]], Any], lines: int | None) -> None:
    test = sentences("test")
    start = time.perf_counter()
    tokens = len(log_probs(test[:lines]))
    trial.rate(tokens / (time.perf_counter() - start), "tokens/s", "score")
    first = log_probs(test[:LINES])
    trial.quality(perplexity=math.exp(-sum(first) / len(first)))


def ours(trial: Trial) -> None:
    import nextword as nw

    train = sentences("train")
    with trial.timed("fit"):
        model = nw.NgramLM(order=ORDER).fit(train)
    score(trial, model.token_log_probs, None)


def reference(trial: Trial) -> None:
    from nextword.reference.ngram import KneserNey

    train = sentences("train")
    with trial.timed("fit"):
        model = KneserNey(train, ORDER)
    score(trial, lambda test: [p for words in test for p in model.token_log_probs(words)], None)


def nltk_lm(trial: Trial) -> None:
    from nltk.lm import KneserNeyInterpolated
    from nltk.lm.preprocessing import padded_everygram_pipeline
    from nltk.util import ngrams

    train, model = sentences("train"), KneserNeyInterpolated(ORDER)
    with trial.timed("fit"):
        model.fit(*padded_everygram_pipeline(ORDER, train))

    def log_probs(test: list[list[str]]) -> list[float]:
        padded = (["<s>"] * (ORDER - 1) + words + ["</s>"] for words in test)
        return [math.log(model.score(g[-1], g[:-1])) for s in padded for g in ngrams(s, ORDER)]

    score(trial, log_probs, LINES)


JOB = Job(
    "N-gram models in pure Python",
    f"""
    A Kneser-Ney trigram on `ptb`, from and to lists of words, beside `nextword.reference` and
    `nltk.lm.KneserNeyInterpolated`, which has one fixed discount. NLTK scores only the first
    {LINES} lines of the test text, and every perplexity is of those lines.
    """,
    [
        Case(
            "ptb-3",
            [
                Side("nextword", ours),
                Side("pure Python", reference, max_repeats=1),
                Side("NLTK", nltk_lm, max_repeats=1, packages=["nltk"]),
            ],
        )
    ],
)
