"""What the parts of a network share."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats

Random: TypeAlias = "np.random.Generator"
Weights = Mapping[str, Tensor]
Arrays = dict[str, Floats]

Layout = Mapping[str, Any]
"""What a network has beside its weights, as plain values and arrays."""

Memory = tuple[NDArray[Any], ...]
"""What a network keeps of the words so far, with a row for each stream. Empty is a fresh start."""


@dataclasses.dataclass
class Noise:
    """The shares that training drops. The default drops nothing."""

    dropout: float = 0.0
    word_dropout: float = 0.0
    weight_dropout: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        self._seeds = itertools.count(self.seed)

    def drop(self, x: Tensor, share: float, all_steps_alike: bool = False) -> Tensor:
        return ops.dropout(x, share, next(self._seeds), all_steps_alike) if share else x


def uniform(random: Random, limit: float, *shape: int) -> Floats:
    """Between -limit and limit."""
    values = random.random(shape, np.float32)
    values -= 0.5
    values *= 2 * limit
    return values
