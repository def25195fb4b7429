"""The tagger's accuracy, and its speed beside the same network in PyTorch."""

import itertools
import time
from functools import partial
from typing import Any

import numpy as np

from bench import Case, Job, Side, Trial, data
from bench.jobs import _mnist

ENCODERS = ("bilstm", "cnn", "lstm", "rnn")
EPOCHS, DIGITS = 1, 4


def ewt(**how: Any):
    import nextword as nw

    return [nw.read_conll(data(f"ewt/{part}.conllu"), **how) for part in ("train", "dev", "test")]


def digit_rows():
    """Digits side by side, as a frame for each column of pixels, which has its digit's label."""
    x, y, test_x, test_y = _mnist.load()

    def rows(images, labels):
        columns = images.reshape(-1, 28, 28).swapaxes(1, 2).reshape(-1, DIGITS * 28, 28)
        return list(zip(columns, labels.repeat(28).reshape(-1, DIGITS * 28), strict=True))

    return rows(x, y), rows(test_x, test_y)


def accuracy(trial: Trial, encoder: str) -> None:
    import nextword as nw

    train, dev, test = ewt()
    with trial.timed():
        tagger = nw.Tagger(encoder=encoder).fit(train, dev)
    result = tagger.evaluate(test)
    trial.quality(accuracy=100 * result.accuracy, unseen=100 * result.unseen_accuracy)


def digits(trial: Trial) -> None:
    import nextword as nw

    train, test = digit_rows()
    with trial.timed():
        tagger = nw.Tagger().fit(train)
    trial.quality(accuracy=100 * tagger.evaluate(test).accuracy)


def speed(trial: Trial, fit) -> None:
    train, dev, test = ewt()
    fit(train[:300])
    with trial.timed("training"):
        tagger = fit(train)
    sentences, times = [words for words, _ in dev + test], []
    for _ in range(5):
        began = time.perf_counter()
        tagged = tagger.tag_many(sentences)
        times.append(time.perf_counter() - began)
    trial.rate(sum(map(len, sentences)) / min(times), "tokens/s", "tagging")
    true = itertools.chain.from_iterable(tags for _, tags in dev + test)
    trial.quality(accuracy=100 * np.mean(np.array(list(true)) == np.concatenate(tagged)))


def ours(trial: Trial, encoder: str) -> None:
    import nextword as nw

    speed(trial, nw.Tagger(encoder=encoder, epochs=EPOCHS).fit)


def pytorch(trial: Trial, encoder: str, bfloat16: bool) -> None:
    from bench.jobs._torch_tagger import Tagger

    speed(trial, partial(Tagger(encoder, bfloat16).fit, epochs=EPOCHS))


def race(encoder: str) -> Case:
    peers = [
        Side(
            f"PyTorch, {precision}",
            partial(pytorch, encoder=encoder, bfloat16=precision == "bfloat16"),
            target=3,
            packages=["torch"],
        )
        for precision in ("float32", "bfloat16")
    ]
    return Case(f"speed-{encoder}", [Side("nextword", partial(ours, encoder=encoder)), *peers])


JOB = Job(
    "Tagging",
    f"""
    Each encoder's case trains the default `Tagger` on `ewt`'s universal tags, with the epoch chosen
    on its development part, and gives the test accuracy in percent: over all words, and over those
    that training lacked. The target for `bilstm` and `cnn` is 95.3. `digits` labels each column of
    pixels in rows of {DIGITS} `mnist` digits.

    The `speed` cases train for one epoch from lists of words, and tag the development and test
    parts, from lists of words to lists of tags. PyTorch has the same features, sizes and step,
    sparse updates of the embeddings, a fused AdamW, and batches of one length, so it packs and
    masks nothing. Tagging is the best of five calls.
    """,
    [
        *(
            Case(e, [Side("nextword", partial(accuracy, encoder=e), max_repeats=1)])
            for e in ENCODERS
        ),
        Case("digits", [Side("nextword", digits, max_repeats=1)]),
        *map(race, ENCODERS[:2]),
    ],
)
