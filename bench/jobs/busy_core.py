"""Sharing the machine with a program that keeps one core busy."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial

from bench import Case, Job, Side, Trial, data


def work() -> dict[str, Callable[[], object]]:
    import numpy as np

    import nextword as nw
    from nextword import nn

    text = nw.Corpus(data("ptb/train.txt"))
    short = data("ptb/valid.txt").read_text().splitlines()[:1500]
    lstm = nw.RecurrentLM(epochs=1, vocabulary=text.vocabulary)
    random = np.random.default_rng(0)
    x, y = random.random((30_000, 784), np.float32), random.integers(10, size=30_000)
    network = nn.Sequential([nn.layers.Dense(512, "relu"), nn.layers.Dense(10, "softmax")])
    network.compile("adam", "sparse_categorical_crossentropy")
    return {
        "5-gram": lambda: [nw.NgramLM().fit(text) for _ in range(5)],
        "word2vec": lambda: nw.Word2Vec().fit(text),
        "LSTM, training": lambda: lstm.fit(short),
        "LSTM, generating": lambda: [lstm.generate(seed=seed) for seed in range(60)],
        "dense network": lambda: network.fit(x, y, batch_size=128, verbose=0),
    }


def side(trial: Trial, busy_cores: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    jobs = work()
    loop = [
        sys.executable,
        "-c",
        f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(999))",
    ]
    others = [subprocess.Popen(loop) for _ in range(busy_cores)]
    for label, job in jobs.items():
        with trial.timed(label):
            job()
    for other in others:
        other.kill()
        other.wait()


JOB = Job(
    "With a core kept busy",
    """
    nextword with its default threads on two cores, while another process loops, beside the same
    work with both cores free. Losing one core of two would give 0.5x; the target allows 0.4x.
    The language models and word2vec read Penn Treebank text.
    """,
    [
        Case(
            "two-cores",
            [
                Side("one core busy", partial(side, busy_cores=1)),
                Side("both free", partial(side, busy_cores=0), target=0.4),
            ],
        )
    ],
)
