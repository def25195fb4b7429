"""Maxima and means along a sequence of shape (batch, steps, channels)."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn.layers.base import Layer, Pass, positive
from nextword.nn.layers.convolution import place_windows


class _Pooling(Layer):
    input_axes = ("steps", "channels")
    _pool: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        pool_size: int | Sequence[int] = 2,
        strides: int | Sequence[int] | None = None,
        padding: Literal["valid", "same"] = "valid",
        **layer: Any,
    ) -> None:
        super().__init__(**layer)
        check_value("padding", padding, Literal["valid", "same"], {})
        self.pool_size, self.padding = positive("pool_size", pool_size), padding
        self.strides = self.pool_size if strides is None else positive("strides", strides)

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        count, before = place_windows(x.shape[1], self.pool_size, self.strides, self.padding)
        return type(self)._pool(x, count, self.pool_size, self.strides, 1, before)


class MaxPooling1D(_Pooling):
    """Each window's maximum."""

    _pool = ops.max_pool


class AveragePooling1D(_Pooling):
    """Each window's mean, leaving out the padding at the ends."""

    _pool = ops.mean_pool


class GlobalMaxPooling1D(Layer):
    """The maximum over the steps that are not masked: (batch, channels)."""

    input_axes = ("steps", "channels")

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        if run.mask is None:
            return x.max(1)
        mask = run.mask[:, :, None]
        return (x + np.where(mask, 0, np.finfo(np.float32).min)).max(1) * mask.any(1)


class GlobalAveragePooling1D(Layer):
    """The mean over the steps that are not masked: (batch, channels)."""

    input_axes = ("steps", "channels")

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        batch, steps, channels = x.shape
        if run.mask is None:
            return ops.mean_pool(x, 1, steps).reshape(batch, channels)
        mask = run.mask[:, :, None]
        return (x * mask).sum(1) / Tensor(np.maximum(mask.sum(1), 1))
