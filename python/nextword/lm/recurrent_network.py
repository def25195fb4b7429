"""The network inside `RecurrentLM`: embedding, LSTM layers, and a softmax over the words."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids, Integers

Memory = tuple[tuple[Floats, Floats], ...]
"""Each layer's hidden state and cell, both (streams, hidden). Empty stands for zeros."""


class RecurrentNetwork:
    """Named weights, and the computation on them.

    | Weights | Shape |
    |---|---|
    | `embedding` | (words, embedding) |
    | `layerN.input`, `layerN.recurrent`, `layerN.bias` | (inputs or hidden or none, 4 hidden) |
    | `projection`, if tied and the widths differ | (hidden, embedding) |
    | `output`, unless tied | (words, hidden) |
    | `output.bias` | (words,) |
    """

    def __init__(self, arrays: Mapping[str, ArrayLike]) -> None:
        self.weights = {name: Tensor(array, requires_grad=True) for name, array in arrays.items()}
        self._layers = [
            [self.weights[f"layer{i}.{part}"] for part in ("input", "recurrent", "bias")]
            for i in range(sum(name.endswith(".recurrent") for name in arrays))
        ]
        self._output = self.weights.get("output", self.weights["embedding"])

    @classmethod
    def initialised(
        cls,
        counts: Integers,
        embedding: int,
        hidden: int,
        layers: int,
        tied: bool,
        random: "np.random.Generator",
    ) -> Self:
        """Random weights, and an output bias at which the model starts as a unigram model."""

        def uniform(limit: float, *shape: int) -> Floats:
            values = random.random(shape, np.float32)
            values -= 0.5
            values *= 2 * limit
            return values

        arrays = {"embedding": uniform(0.1, len(counts), embedding)}
        for i in range(layers):
            arrays[f"layer{i}.input"] = uniform(
                hidden**-0.5, hidden if i else embedding, 4 * hidden
            )
            arrays[f"layer{i}.recurrent"] = uniform(hidden**-0.5, hidden, 4 * hidden)
            arrays[f"layer{i}.bias"] = np.zeros(4 * hidden, np.float32)
        if not tied:
            arrays["output"] = uniform(0.1, len(counts), hidden)
        elif hidden != embedding:
            arrays["projection"] = uniform(hidden**-0.5, hidden, embedding)
        smoothed = counts + 0.5
        arrays["output.bias"] = np.log(smoothed / smoothed.sum()).astype(np.float32)
        return cls(arrays)

    def arrays(self) -> dict[str, Floats]:
        """Views of the weights."""
        return {name: tensor.numpy() for name, tensor in self.weights.items()}

    def read(
        self,
        words: Ids,
        restarts: NDArray[np.bool_] | None,
        memory: Memory,
        dropout: float = 0.0,
        seeds: Iterator[int] = itertools.repeat(0),  # noqa: B008 (it has no state)
    ) -> tuple[Tensor, Memory]:
        """Reads (steps, streams) words, clearing a stream's memory where `restarts` says.

        Returns the vector that predicts each next word, and the memory after the last step. No
        gradient flows through the memory, which is what truncates backpropagation.
        """
        kinds = None if restarts is None else restarts.view(np.uint8)
        x = ops.dropout(ops.embedding(self.weights["embedding"], words), dropout, next(seeds), True)
        after = []
        for i, (input_weights, recurrent_weights, bias) in enumerate(self._layers):
            h, c = map(Tensor, memory[i]) if memory else (None, None)
            x, cells = ops.lstm(ops.dense(x, input_weights, bias), recurrent_weights, h, c, kinds)
            after.append((x.numpy()[-1].copy(), cells.numpy()[-1].copy()))
            x = ops.dropout(x, dropout, next(seeds), True)
        if "projection" in self.weights:
            x = ops.dense(x, self.weights["projection"])
        return x, tuple(after)

    def loss(self, vectors: Tensor, targets: Ids) -> tuple[Tensor, Tensor]:
        """The mean of -log p(target), and each log p(target)."""
        return ops.output_loss(vectors, self._output, self.weights["output.bias"], targets)

    def log_distribution(self, vectors: Tensor) -> Floats:
        """Every word's log probability."""
        logits = ops.dense(vectors, self._output, self.weights["output.bias"], transposed=True)
        return ops.log_softmax(logits).numpy()
