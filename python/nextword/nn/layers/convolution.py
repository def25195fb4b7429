"""Convolution along a sequence."""

from collections.abc import Sequence
from typing import Any, Literal

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn.layers.base import Pass, positive
from nextword.nn.layers.dense import Dense


def place_windows(steps: int, reach: int, stride: int, padding: str) -> tuple[int, int]:
    """How many windows that cover `reach` steps there are, and the padding before the first."""
    if padding == "valid":
        if steps < reach:
            raise ValueError(
                f'a window of {reach} steps does not fit a sequence of {steps}; try padding="same"'
            )
        return (steps - reach) // stride + 1, 0
    count = -(-steps // stride)
    return count, reach - 1 if padding == "causal" else max(
        (count - 1) * stride + reach - steps, 0
    ) // 2


class Conv1D(Dense):
    """A `Dense` layer over each window, from (batch, steps, channels) to (batch, windows, filters).

    Weights: kernel (kernel_size, channels, filters); bias (filters,).
    """

    supports_masking = False
    input_axes = ("steps", "channels")

    def __init__(
        self,
        filters: int,
        kernel_size: int | Sequence[int],
        strides: int | Sequence[int] = 1,
        padding: Literal["valid", "same", "causal"] = "valid",
        *,
        dilation_rate: int | Sequence[int] = 1,
        **dense: Any,
    ) -> None:
        super().__init__(positive("filters", filters), **dense)
        check_value("padding", padding, Literal["valid", "same", "causal"], {})
        self.kernel_size, self.strides = (
            positive("kernel_size", kernel_size),
            positive("strides", strides),
        )
        self.padding, self.dilation_rate = padding, positive("dilation_rate", dilation_rate)

    def build(self, input_shape: tuple[int, ...]) -> None:
        self._add_kernel(self.kernel_size, input_shape[-1], self.units)
        self._add_bias(self.units)

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        reach = (self.kernel_size - 1) * self.dilation_rate + 1
        count, before = place_windows(x.shape[1], reach, self.strides, self.padding)
        windows = ops.unfold(x, count, self.kernel_size, self.strides, self.dilation_rate, before)
        return self._project(windows, self.kernel.reshape(-1, self.units), run)
