"""A recurrent language model, taken apart so that its layers can be run one at a time."""

import dataclasses
from contextlib import AbstractContextManager
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids
from nextword.estimator import check_value
from nextword.lm import RecurrentLM
from nextword.lm.neural import bodies, inputs
from nextword.lm.neural.parts import Noise, Random, Weights
from nextword.nn.context import running
from nextword.sequence import recurrent
from nextword.text import BOUNDARY, Sentence


@dataclasses.dataclass(frozen=True)
class Opened:
    """The model's weights as constants, so that no gradient reaches it, and the chosen layer."""

    model: RecurrentLM
    weights: Weights
    layer: int

    @classmethod
    def of(cls, model: RecurrentLM, layer: int = -1) -> Self:
        if not isinstance(model, RecurrentLM):
            raise TypeError(f"this looks inside a RecurrentLM, not a {type(model).__name__}")
        network = model._trained
        if model._line_vectors is not None:
            raise ValueError("this takes no line vectors; give the model from before `given`")
        layers = network.layout["layers"]
        check_value("layer", layer, int, {"at least": -layers, "below": layers})
        return cls(model, {name: w.detach() for name, w in network.weights.items()}, layer % layers)

    @property
    def units(self) -> int:
        return self.weights["layer0.recurrent"].shape[0]

    def untrained(self, random: Random) -> Self:
        """The same network with new first weights."""
        layout, width = self.model._trained.layout, self.weights["embedding"].shape[1]
        arrays, _ = inputs.initialise(self.model.vocabulary, width, None, (), None, random)
        arrays |= bodies.initialise(layout, width, self.units, random)[0]
        return dataclasses.replace(self, weights={name: Tensor(a) for name, a in arrays.items()})

    def running(self, gradients: bool = False) -> AbstractContextManager[None]:
        return running(threads=self.model.threads or 0, gradients=gradients, bfloat16=False)

    def words(self, sentence: Sentence) -> list[str]:
        return self.model._settings.opening(sentence)

    def ids(self, words: list[str]) -> Ids:
        """What the network reads: the sentence's start, and then its words."""
        return np.insert(self.model.vocabulary.encode(words), 0, BOUNDARY)

    def embed(self, ids: Ids) -> Floats:
        return inputs.embed(self.weights, self.model._trained.layout, ids, None, Noise()).numpy()

    def read(self, x: Tensor, real: NDArray[np.bool_]) -> tuple[Tensor, recurrent.Encoding]:
        """The chosen layer's inputs, and what it makes of them."""
        for i in range(self.layer):
            x = recurrent.encode(self.weights, f"layer{i}", x, real).states()
        return x, recurrent.encode(self.weights, f"layer{self.layer}", x, real)
