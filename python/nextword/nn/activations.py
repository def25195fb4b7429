"""Activations, by name. A function from a tensor to a tensor serves too."""

from collections.abc import Callable

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.nn.configurable import look_up

Activation = str | Callable[[Tensor], Tensor]

ELEMENTWISE = ("linear", "step", "sigmoid", "tanh", "relu", "softplus")
"""Those that the core applies inside other operations."""


def get(activation: Activation | None) -> Activation:
    """The checked name, or the function."""
    if callable(activation):
        return activation
    names = {name: name for name in (*ELEMENTWISE, "softmax")}
    return look_up("the activation", "linear" if activation is None else activation, names)


def apply(activation: Activation, x: Tensor) -> Tensor:
    if callable(activation):
        return activation(x)
    return ops.softmax(x) if activation == "softmax" else ops.activate(x, activation)
