"""A language model's network: inputs, a body and an output, over named weights."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids
from nextword.estimator import check_value
from nextword.lm.neural import bodies, inputs
from nextword.lm.neural.outputs import Hierarchical, Softmax
from nextword.lm.neural.parts import Arrays, Layout, Memory, Noise, Weights
from nextword.lm.neural.tokens import Tokens
from nextword.storage import checked

_NO_NOISE = Noise()
_NEVER_MULTIPLIED = ("embedding", "features")


class Network:
    """docs/file-format.md lists the weights and the layout."""

    def __init__(self, weights: Weights, layout: Layout) -> None:
        self.weights, self.layout = weights, layout
        self._body = bodies.BY_NAME[layout["body"]]
        self._table_name = "output" if "output" in weights else "embedding"
        table, bias = weights[self._table_name], weights["output.bias"]
        self.width = table.shape[-1]
        self.output = (
            Hierarchical(table, bias, weights, layout["class_bounds"])
            if "classes" in weights
            else Softmax(table, bias)
        )

    @classmethod
    def of(cls, arrays: Mapping[str, ArrayLike], layout: Layout) -> Self:
        """A network with its own, trainable copy of the arrays."""
        return cls({name: Tensor(a, requires_grad=True) for name, a in arrays.items()}, layout)

    def check(self, words: int) -> None:
        """For a network from a file: raises at what no op would notice before some text met it."""
        arrays, layout = self.arrays(), self.layout
        width = checked(arrays, "embedding", np.float32, words, None).shape[1]
        checked(arrays, "output.bias", np.float32, words)
        if layout["body"] == "feed-forward":
            check_value("context", layout["context"], int, {"at least": 1})
            checked(arrays, "hidden", np.float32, layout["context"] * max(width, 1), None)
        if "features" in arrays:
            ids = checked(layout, "feature_ids", np.int32, words, None)
            if not 0 <= ids.min() <= ids.max() < len(arrays["features"]):
                raise ValueError("feature_ids point outside the features' weights")
        if "line" in arrays or "line_mean" in layout:
            mean = checked(layout, "line_mean", np.float32, None)
            checked(arrays, "line", np.float32, len(mean), width)
            check_value("line_scale", layout["line_scale"], float, {})
        if "classes" in arrays:
            bounds = checked(layout, "class_bounds", np.int32, len(arrays["classes"]) + 1)
            if bounds[0] != 0 or bounds[-1] != words or (bounds[1:] <= bounds[:-1]).any():
                raise ValueError(f"class_bounds must rise from 0 to {words}")

    def arrays(self) -> Arrays:
        """Views of the weights."""
        return {name: tensor.numpy() for name, tensor in self.weights.items()}

    def size(self) -> int:
        """The number of weights."""
        return sum(array.size for array in self.arrays().values())

    def packed(self) -> Self:
        """The same network, quicker to run. The weights must not change afterwards."""

        def pack(name: str, tensor: Tensor) -> Tensor:
            if name in (self._table_name, "classes"):
                return ops.packed(tensor, transposed=True)
            plain = len(tensor.shape) != 2 or name in _NEVER_MULTIPLIED
            return tensor if plain else ops.packed(tensor)

        return type(self)({name: pack(name, t) for name, t in self.weights.items()}, self.layout)

    def read(
        self, window: Tokens, memory: Memory, line_vectors: Floats | None, noise: Noise = _NO_NOISE
    ) -> tuple[Tensor, Memory]:
        """The vectors that predict a window of (steps, streams) tokens, and the memory after it."""
        given = None if line_vectors is None else line_vectors[window.lines]

        def embed(words: Ids) -> Tensor:
            return inputs.embed(self.weights, self.layout, words, given, noise)

        x, memory = self._body(self.weights, self.layout, embed, window, memory, noise)
        if "projection" in self.weights:
            x = ops.dense(x, self.weights["projection"])
        return x, memory
