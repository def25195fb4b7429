"""The neural language models' speed, against the same models in PyTorch."""

import math
import time
from functools import partial
from timeit import timeit
from typing import Any, NamedTuple

from bench import Case, Job, Side, Trial, data

GENERATED = 1000
SGD = {"optimizer": "sgd", "learning_rate": 10.0, "clip": 0.25}
ADAMW = {"optimizer": "adamw", "learning_rate": 0.003, "clip": 1.0}


class Work(NamedTuple):
    """Training takes the first `lines` of the text, and scoring a quarter as many."""

    shape: dict[str, Any]
    streams: int
    steps: int
    rule: dict[str, Any]
    lines: int


def texts(work: Work):
    import nextword as nw

    train = nw.Corpus(data("ptb/train.txt"))
    test = nw.Corpus(data("ptb/test.txt")).over(train.vocabulary)
    return train.lines(slice(work.lines)), test.lines(slice(work.lines // 4))


def rate(trial: Trial, tokens: int, call):
    start = time.perf_counter()
    result = call()
    trial.rate(tokens / (time.perf_counter() - start), "tokens/s")
    return result


def ours(trial: Trial, work: Work, precision: str, task: str) -> None:
    import nextword as nw

    train, test = texts(work)
    shared = {"vocabulary": train.vocabulary, "epochs": 1, "precision": precision}
    if "context" in work.shape:
        model = nw.FeedForwardLM(batch_size=work.streams * work.steps, **work.shape, **shared)
    else:
        model = nw.RecurrentLM(batch_size=work.streams, bptt=work.steps, **work.shape, **shared)
    model.set_params(**work.rule, continuous=task == "train")
    if task == "train":
        rate(trial, len(train.ids), lambda: model.fit(train))
        trial.quality(loss=model.history[0]["loss"])
        return
    model.fit(train.lines(slice(50)))
    if task == "score":
        rate(trial, len(test.ids), lambda: model.log_probs(test))
        return
    model.generate(max_words=2)  # packs the weights
    start, tokens = time.perf_counter(), 0
    while tokens < GENERATED:
        tokens += len(model.generate(max_words=10**6, seed=tokens).split()) + 1
    trial.rate(tokens / (time.perf_counter() - start), "tokens/s")


def pytorch(trial: Trial, work: Work, bfloat16: bool, task: str) -> None:
    import numpy as np
    import torch

    from bench.jobs._torch_lm import Network

    torch.set_flush_denormal(True)
    train, test = texts(work)
    model = Network(len(train.vocabulary), **work.shape)
    if task == "train":
        fit = partial(model.fit, batch_size=work.streams, bptt=work.steps, **work.rule)
        fit(train.ids[: work.streams * work.steps], bfloat16=bfloat16)  # loads its modules
        loss = rate(trial, len(train.ids), lambda: fit(train.ids, bfloat16=bfloat16))
        trial.quality(loss=loss)
        return
    model.eval().to(torch.bfloat16 if bfloat16 else torch.float32)
    if task == "score":
        lines = np.split(test.ids, test.offsets[1:-1])
        model.score(lines[:8])
        rate(trial, len(test.ids), lambda: model.score(lines))
        return
    model.generate(2)
    seconds = []
    for torch.backends.mkldnn.enabled in (True, False):  # oneDNN repacks the weights for each word
        seconds.append(timeit(partial(model.generate, GENERATED // 5), number=1))
    trial.rate(GENERATED // 5 / min(seconds), "tokens/s")


def against_python(trial: Trial, reference: bool) -> None:
    import nextword as nw
    from nextword.reference.lstm import LSTM

    text = [line.split() for line in data("ptb/train.txt").read_text().splitlines()[:100]] * 2
    sizes = {"embedding": 32, "hidden": 32, "batch_size": 1, "dropout": 0.0, "continuous": True}
    model = nw.RecurrentLM(**sizes, epochs=1, optimizer="sgd", learning_rate=1.0, threads=1)
    model.fit(text)
    if reference:
        model = LSTM(list(model.vocabulary)).set_weights(model.get_weights())
    train = model.fit if reference else model.partial_fit
    rate(trial, sum(len(line) + 1 for line in text), lambda: train(text))
    scores = model.token_log_probs(text[:20])
    trial.quality(perplexity=math.exp(-sum(scores) / len(scores)))


def case(name: str, work: Work, task: str, precision: str, target: float) -> Case:
    def peer(title: str, bfloat16: bool) -> Side:
        run = partial(pytorch, work=work, bfloat16=bfloat16, task=task)
        return Side(f"PyTorch, {title}", run, target, packages=["torch"])

    sides = [Side("nextword", partial(ours, work=work, precision=precision, task=task))]
    sides += [peer("float32", False)] + [peer("bfloat16", True)] * (precision == "auto")
    return Case(f"{task}-{name}" + "-float32" * (precision == "float32"), sides)


def shape(embedding: int, hidden: int, **more: Any) -> dict[str, Any]:
    return {"embedding": embedding, "hidden": hidden, "tied": True, "dropout": 0.2, **more}


SMALL = Work(shape(200, 200, layers=2, tied=False), 20, 20, SGD, 4000)
MEDIUM = Work(shape(650, 650, layers=2, tied=False, dropout=0.5), 20, 35, SGD, 2000)
LSTMS = {"2x200": SMALL, "2x650": MEDIUM}
OTHERS = {
    "odd": Work(shape(123, 301), 27, 23, ADAMW, 4000),
    "elman": Work(shape(256, 256, cell="elman"), 32, 32, ADAMW, 4000),
    "feed-forward": Work(shape(128, 256, context=4), 32, 32, ADAMW, 6000),
}

JOB = Job(
    "Neural language models: speed",
    """
    Over the 10,000 words of `ptb`, with the full softmax. `train` is a whole `fit` of one epoch on
    the text's first few thousand lines, with dropout and clipping. `2x200` and `2x650` are untied
    LSTMs trained by SGD on 20 streams of 20 and 35 steps. The others are tied, and use AdamW:
    an LSTM of 123 and 301 on 27 streams of 23 (`odd`), an Elman net of 256, and a feed-forward net
    of 4 x 128 and 256. `score` takes independent lines as ids, and `generate` samples a word at a
    time.

    nextword has its default precision unless the case says float32. PyTorch has fused optimisers;
    in bfloat16 it trains under autocast, and is otherwise converted whole. It scores lines sorted
    by length, 32 at a time, and generates with or without oneDNN, whichever is faster. `python` is
    an LSTM of 32 on 200 lines and one thread, beside `nextword.reference`.
    """,
    [
        case("2x200", SMALL, "train", "auto", 2.5),
        case("2x200", SMALL, "train", "float32", 2.5),
        case("2x650", MEDIUM, "train", "auto", 2),
        case("2x650", MEDIUM, "train", "float32", 1.8),
        *(case(name, work, "train", "auto", 2) for name, work in OTHERS.items()),
        *(case(name, work, "score", "auto", 2) for name, work in (LSTMS | OTHERS).items()),
        *(case(name, work, "generate", "auto", 3) for name, work in LSTMS.items()),
        Case(
            "python",
            [
                Side("nextword", partial(against_python, reference=False)),
                Side("pure Python", partial(against_python, reference=True), max_repeats=1),
            ],
        ),
    ],
)
