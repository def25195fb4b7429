"""Each layer's forward and backward pass, against PyTorch's."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from bench import Case, Job, Side, Trial
from bench.jobs._calls import seconds_per_call

WORDS = 20_000


class Layer(NamedTuple):
    """`ours` and `theirs` take their library's layers and a width."""

    ours: Callable[[Any, int], Any]
    theirs: Callable[[Any, int], Any]
    channels_first: bool = False


LAYERS = {
    "Dense": Layer(
        lambda k, n: k.Dense(n, "tanh"), lambda t, n: t.Sequential(t.Linear(n, n), t.Tanh())
    ),
    "Activation": Layer(lambda k, n: k.Activation("softplus"), lambda t, n: t.Softplus()),
    "Embedding": Layer(lambda k, n: k.Embedding(WORDS, n), lambda t, n: t.Embedding(WORDS, n)),
    "Dropout": Layer(lambda k, n: k.Dropout(0.3), lambda t, n: t.Dropout(0.3)),
    "Conv1D": Layer(lambda k, n: k.Conv1D(n, 3), lambda t, n: t.Conv1d(n, n, 3), True),
    "MaxPooling1D": Layer(lambda k, n: k.MaxPooling1D(2), lambda t, n: t.MaxPool1d(2), True),
    "AveragePooling1D": Layer(
        lambda k, n: k.AveragePooling1D(2), lambda t, n: t.AvgPool1d(2), True
    ),
    "GlobalMaxPooling1D": Layer(
        lambda k, n: k.GlobalMaxPooling1D(), lambda t, n: lambda x: x.max(1).values
    ),
    "GlobalAveragePooling1D": Layer(
        lambda k, n: k.GlobalAveragePooling1D(), lambda t, n: lambda x: x.mean(1)
    ),
    "SimpleRNN": Layer(
        lambda k, n: k.SimpleRNN(n, return_sequences=True),
        lambda t, n: t.RNN(n, n, batch_first=True),
    ),
    "LSTM": Layer(
        lambda k, n: k.LSTM(n, return_sequences=True), lambda t, n: t.LSTM(n, n, batch_first=True)
    ),
    "Bidirectional": Layer(
        lambda k, n: k.Bidirectional(k.LSTM(n, return_sequences=True)),
        lambda t, n: t.LSTM(n, n, batch_first=True, bidirectional=True),
    ),
}


def batch(name: str, shape: tuple[int, int, int]):
    import numpy as np

    random = np.random.default_rng(0)
    if name == "Embedding":
        return random.integers(WORDS, size=shape[:2], dtype=np.int32)
    return random.random(shape, np.float32)


def ours(trial: Trial, shape: tuple[int, int, int]) -> None:
    from nextword import nn

    def prepare(name: str):
        model, x = nn.Sequential([LAYERS[name].ours(nn.layers, shape[2])]), batch(name, shape)
        x = x if name == "Embedding" else nn.Tensor(x, requires_grad=True)
        model(x)
        leaves = model.weights + [x] * (name != "Embedding")

        def call() -> None:
            model(x, training=True).sum().backward()
            for leaf in leaves:
                leaf.zero_grad()

        return call

    for name in LAYERS:
        trial.rate(1 / seconds_per_call(prepare(name)), "calls/s", name)


def pytorch(trial: Trial, shape: tuple[int, int, int]) -> None:
    import torch

    def prepare(name: str):
        layer, x = LAYERS[name].theirs(torch.nn, shape[2]), torch.from_numpy(batch(name, shape))
        x = x.transpose(1, 2).contiguous() if LAYERS[name].channels_first else x
        leaves = list(getattr(layer, "parameters", list)())
        if name == "Embedding":
            layer.sparse = True
        else:
            leaves.append(x.requires_grad_())

        def call() -> None:
            y = layer(x)
            (y[0] if isinstance(y, tuple) else y).sum().backward()
            for leaf in leaves:
                if leaf.grad.is_sparse:
                    leaf.grad.coalesce()
                leaf.grad = None

        return call

    for name in LAYERS:
        trial.rate(1 / seconds_per_call(prepare(name)), "calls/s", name)


JOB = Job(
    "Layers",
    """
    One layer's forward pass, the sum of its output, and the gradients of its input and weights.
    A case's name is batch x steps x width; layers keep the width. PyTorch has each input in the
    layout that it prefers, and sparse gradients for the embedding of 20,000 words; both sides sum
    those for each word, as an optimiser needs them.
    """,
    [
        Case(
            "x".join(map(str, shape)),
            [
                Side("nextword", partial(ours, shape=shape)),
                Side("PyTorch", partial(pytorch, shape=shape), target=2, packages=["torch"]),
            ],
        )
        for shape in [(8, 12, 20), (64, 100, 250)]
    ],
)
