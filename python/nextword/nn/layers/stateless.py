"""Layers without weights that look at no neighbours."""

import math
from typing import Any

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn import activations
from nextword.nn.layers.base import Layer, Pass


class Activation(Layer):
    """An activation by itself."""

    supports_masking = True

    def __init__(self, activation: activations.Activation, **layer: Any) -> None:
        super().__init__(**layer)
        self.activation = activations.get(activation)

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        return x if run.raw is self else activations.apply(self.activation, x)


class Dropout(Layer):
    """In training, zeroes each element with chance `rate` and divides the rest by 1 - rate."""

    supports_masking = True

    def __init__(self, rate: float, **layer: Any) -> None:
        super().__init__(**layer)
        check_value("rate", rate, float, {"at least": 0, "below": 1})
        self.rate = rate

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        return ops.dropout(x, self.rate, next(run.seeds)) if run.training else x


class Flatten(Layer):
    """From (batch, ...) to (batch, all the rest)."""

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        return x.reshape(x.shape[0], math.prod(x.shape[1:]))
