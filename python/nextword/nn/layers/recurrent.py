"""Recurrent layers: from (batch, steps, inputs) to the last state, or to the state at each step."""

from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn import initializers
from nextword.nn.activations import ELEMENTWISE, Activation
from nextword.nn.initializers import Initializer
from nextword.nn.layers.base import Layer, Pass
from nextword.nn.layers.dense import Dense
from nextword.nn.regularizers import Regularizer

_SKIP = np.uint8(2)  # the core's code for a step of padding


class _Recurrent(Dense):
    """The input's part of every step is one dense product; a cell adds the state's part."""

    input_axes = ("steps", "features")
    _GATES: ClassVar[int]
    _ACTIVATIONS: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        units: int,
        activation: Activation | None = "tanh",
        *,
        recurrent_initializer: Initializer = "orthogonal",
        recurrent_regularizer: Regularizer = None,
        dropout: float = 0.0,
        return_sequences: bool = False,
        go_backwards: bool = False,
        **dense: Any,
    ) -> None:
        super().__init__(units, activation, **dense)
        if self.activation not in self._ACTIVATIONS:
            raise ValueError(
                f"{type(self).__name__}'s activation must be {' or '.join(self._ACTIVATIONS)}, "
                f"not {activation!r}"
            )
        check_value("dropout", dropout, float, {"at least": 0, "below": 1})
        self.recurrent_initializer = initializers.checked(recurrent_initializer)
        self.recurrent_regularizer, self.dropout = recurrent_regularizer, dropout
        self.return_sequences = self.supports_masking = return_sequences
        self.go_backwards = go_backwards

    def build(self, input_shape: tuple[int, ...]) -> None:
        width = self._GATES * self.units
        self._add_kernel(input_shape[-1], width)
        self.recurrent_kernel = self.add_weight(
            (self.units, width), self.recurrent_initializer, regularizer=self.recurrent_regularizer
        )
        self._add_bias(width)

    def _states(self, inputs: Tensor, kinds: NDArray[np.uint8] | None) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        if not x.shape[1]:
            raise ValueError(f"{type(self).__name__} needs at least one step, and x has none")
        if self.go_backwards:
            x, run.mask = x[:, ::-1], None if run.mask is None else run.mask[:, ::-1]
        x = x.transpose(1, 0, 2)
        if run.training:
            x = ops.dropout(x, self.dropout, next(run.seeds), True)
        kinds = None if run.mask is None else np.ascontiguousarray(~run.mask.T * _SKIP)
        states = self._states(ops.dense(x, self.kernel, self.bias), kinds)
        return states.transpose(1, 0, 2) if self.return_sequences else states[-1]


class SimpleRNN(_Recurrent):
    """h = activation(x @ kernel + bias + h @ recurrent_kernel)

    Weights: kernel (inputs, units); recurrent_kernel (units, units); bias (units,).
    """

    _GATES = 1
    _ACTIVATIONS = ELEMENTWISE

    def _states(self, inputs: Tensor, kinds: NDArray[np.uint8] | None) -> Tensor:
        return ops.elman(inputs, self.recurrent_kernel, None, kinds, str(self.activation))


class LSTM(_Recurrent):
    """i, f, g, o = x @ kernel + bias + h @ recurrent_kernel, and then

    c = sigmoid(f) * c + sigmoid(i) * tanh(g); h = sigmoid(o) * tanh(c)

    Weights: kernel (inputs, 4 units); recurrent_kernel (units, 4 units); bias (4 units,).
    """

    _GATES = 4
    _ACTIVATIONS = ("tanh",)

    def __init__(
        self,
        units: int,
        activation: str = "tanh",
        *,
        unit_forget_bias: bool = True,
        **recurrent: Any,
    ) -> None:
        super().__init__(units, activation, **recurrent)
        self.unit_forget_bias = unit_forget_bias

    def build(self, input_shape: tuple[int, ...]) -> None:
        super().build(input_shape)
        if self.unit_forget_bias and self.bias is not None:
            self.bias.numpy()[self.units : 2 * self.units] = 1

    def _states(self, inputs: Tensor, kinds: NDArray[np.uint8] | None) -> Tensor:
        return ops.lstm(inputs, self.recurrent_kernel, None, None, kinds)[0]


class Bidirectional(Layer):
    """Runs two copies of a recurrent layer, one each way, and merges their outputs.

    Weights: the forward layer's, and then the backward layer's. Masked steps give zeros.
    """

    def __init__(
        self,
        layer: SimpleRNN | LSTM,
        merge_mode: Literal["concat", "sum", "mul", "ave"] = "concat",
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if not isinstance(layer, _Recurrent) or layer.go_backwards:
            raise TypeError("Bidirectional takes a SimpleRNN or an LSTM that runs forwards")
        check_value("merge_mode", merge_mode, Literal["concat", "sum", "mul", "ave"], {})
        self.forward_layer = type(layer)(**layer.get_config())
        reversed_config: dict[str, Any] = layer.get_config() | {"go_backwards": True}
        self.backward_layer = type(layer)(**reversed_config)
        self.merge_mode, self.supports_masking = merge_mode, layer.return_sequences
        self.input = self.input or layer.input

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        mask = run.mask
        ahead = self.forward_layer.run(x, run)
        run.mask = mask
        back = self.backward_layer.run(x, run)
        run.mask = mask
        if not self.supports_masking:
            return self._merge(ahead, back)
        merged = self._merge(ahead, back[:, ::-1])
        return merged if mask is None else merged * mask[:, :, None]

    def _merge(self, a: Tensor, b: Tensor) -> Tensor:
        if self.merge_mode == "concat":
            return ops.concatenate([a, b], -1)
        if self.merge_mode == "mul":
            return a * b
        return a + b if self.merge_mode == "sum" else (a + b) / 2
