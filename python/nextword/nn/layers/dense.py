"""The fully connected layer."""

from typing import Any

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.nn import activations, initializers, regularizers
from nextword.nn.activations import Activation
from nextword.nn.initializers import Initializer
from nextword.nn.layers.base import Layer, Pass, positive
from nextword.nn.regularizers import Regularizer


class Dense(Layer):
    """activation(x @ kernel + bias), from (..., inputs) to (..., units).

    Weights: kernel (inputs, units); bias (units,).
    """

    supports_masking = True

    def __init__(
        self,
        units: int,
        activation: Activation | None = None,
        use_bias: bool = True,
        kernel_initializer: Initializer = "glorot_uniform",
        bias_initializer: Initializer = "zeros",
        kernel_regularizer: Regularizer = None,
        bias_regularizer: Regularizer = None,
        **layer: Any,
    ) -> None:
        super().__init__(**layer)
        self.units, self.use_bias = positive("units", units), use_bias
        self.activation = activations.get(activation)
        self.kernel_initializer = initializers.checked(kernel_initializer)
        self.bias_initializer = initializers.checked(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)

    def build(self, input_shape: tuple[int, ...]) -> None:
        self._add_kernel(input_shape[-1], self.units)
        self._add_bias(self.units)

    def _add_kernel(self, *shape: int) -> None:
        self.kernel = self.add_weight(
            shape, self.kernel_initializer, regularizer=self.kernel_regularizer
        )

    def _add_bias(self, size: int) -> None:
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight(
                (size,), self.bias_initializer, regularizer=self.bias_regularizer
            )

    def forward(self, x: Tensor, run: Pass) -> Tensor:
        return self._project(x, self.kernel, run)

    def _project(self, x: Tensor, kernel: Tensor, run: Pass) -> Tensor:
        activation = "linear" if run.raw is self else self.activation
        if isinstance(activation, str) and activation != "softmax":
            return ops.dense(x, kernel, self.bias, activation)
        return activations.apply(activation, ops.dense(x, kernel, self.bias))
