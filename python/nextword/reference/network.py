"""A dense network trained on mean squared error, in plain Python.

Weights, initial values and optimisers are as Keras defines them, so from the same weights, and
without shuffling, it takes the steps that `nn.Sequential` takes.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import mul
from typing import Any

Vector = list[float]
Rows = Sequence[Sequence[float]]

# Each function, and its slope in terms of its value.
_ACTIVATIONS: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "linear": (lambda z: z, lambda y: 1.0),
    "relu": (lambda z: max(z, 0.0), lambda y: float(y > 0)),
    "sigmoid": (lambda z: 0.5 + 0.5 * math.tanh(z / 2), lambda y: y * (1 - y)),
}


@dataclass
class SGD:
    """Gradient descent with momentum."""

    learning_rate: float = 0.01
    momentum: float = 0.0
    _velocity: Vector = field(default_factory=list, init=False)

    def changes(self, gradient: Vector) -> Vector:
        """What to add to each weight."""
        self._velocity = [
            self.momentum * v - self.learning_rate * g
            for v, g in zip(self._velocity or [0.0] * len(gradient), gradient, strict=True)
        ]
        return self._velocity


@dataclass
class Adam:
    """Kingma and Ba (2015), with the bias correction folded into the rate."""

    learning_rate: float = 0.001
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-7
    _steps: int = field(default=0, init=False)
    _m: Vector = field(default_factory=list, init=False)
    _v: Vector = field(default_factory=list, init=False)

    def changes(self, gradient: Vector) -> Vector:
        """What to add to each weight."""
        b1, b2, zeros = self.beta_1, self.beta_2, [0.0] * len(gradient)
        self._steps += 1
        self._m = [b1 * m + (1 - b1) * g for m, g in zip(self._m or zeros, gradient, strict=True)]
        self._v = [
            b2 * v + (1 - b2) * g * g for v, g in zip(self._v or zeros, gradient, strict=True)
        ]
        rate = self.learning_rate * math.sqrt(1 - b2**self._steps) / (1 - b1**self._steps)
        return [
            -rate * m / (math.sqrt(v) + self.epsilon) for m, v in zip(self._m, self._v, strict=True)
        ]


class _Dense:
    """y = f(x W + b). Each unit is a list of its weights, with its bias at the end."""

    def __init__(self, inputs: int, units: int, activation: str, chance: random.Random) -> None:
        if activation not in _ACTIVATIONS:
            raise ValueError(f"activation must be one of {list(_ACTIVATIONS)}, not {activation!r}")
        self.function, self.slope = _ACTIVATIONS[activation]
        limit = math.sqrt(6 / (inputs + units))  # Glorot and Bengio (2010)
        self.units = [
            [*(chance.uniform(-limit, limit) for _ in range(inputs)), 0.0] for _ in range(units)
        ]

    def forward(self, x: Rows) -> list[Vector]:
        if any(len(row) != len(self.units[0]) - 1 for row in x):
            raise ValueError(f"each row must hold {len(self.units[0]) - 1} numbers")
        return [[self.function(_dot(row, unit) + unit[-1]) for unit in self.units] for row in x]

    def backward(self, x: Rows, y: Rows, dy: Rows) -> tuple[Vector, list[Vector]]:
        """The gradient of the weights, unit by unit, and that of `x`."""
        dz = [list(map(mul, d, map(self.slope, row))) for row, d in zip(y, dy, strict=True)]
        inputs = [*_columns(x), [1.0] * len(x)]
        gradient = [_dot(d, column) for d in _columns(dz) for column in inputs]
        weights = _columns(self.units)[:-1]
        return gradient, [[_dot(d, column) for column in weights] for d in dz]


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    total: float = sum(map(mul, a, b))
    return total


def _columns(rows: Rows) -> list[Vector]:
    return [list(column) for column in zip(*rows, strict=True)]


class Network:
    """Dense layers in a row: `Network([1, 64, 1], ["sigmoid", "linear"])` has one hidden layer."""

    def __init__(self, sizes: Sequence[int], activations: Sequence[str], seed: int = 0) -> None:
        self._chance = random.Random(seed)
        self._layers = [
            _Dense(inputs, units, activation, self._chance)
            for (inputs, units), activation in zip(pairwise(sizes), activations, strict=True)
        ]

    def get_weights(self) -> list[Any]:
        """For each layer, its kernel of shape (inputs, units) and then its bias."""
        weights: list[Any] = []
        for layer in self._layers:
            *kernel, bias = _columns(layer.units)
            weights += [kernel, bias]
        return weights

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Takes what `get_weights` gives, here or in `nn.Sequential`."""
        for layer, kernel, bias in zip(self._layers, weights[::2], weights[1::2], strict=True):
            layer.units = [list(map(float, unit)) for unit in _columns([*kernel, bias])]

    def predict(self, x: Rows) -> Rows:
        """A row of outputs for each row of inputs."""
        return self._forward(x)[-1]

    def fit(
        self,
        x: Rows,
        y: Rows,
        optimizer: SGD | Adam,
        *,
        epochs: int = 1,
        batch_size: int = 32,
        shuffle: bool = True,
    ) -> Vector:
        """Trains on from the present weights, and returns each epoch's mean loss."""
        examples, losses = list(zip(x, y, strict=True)), []
        for _ in range(epochs):
            if shuffle:
                self._chance.shuffle(examples)
            total = 0.0
            for first in range(0, len(examples), batch_size):
                inputs, targets = zip(*examples[first : first + batch_size], strict=True)
                total += self._step(inputs, targets, optimizer) * len(inputs)
            if not math.isfinite(total):
                raise FloatingPointError("training diverged; try a lower learning rate")
            losses.append(total / len(examples))
        return losses

    def _forward(self, x: Rows) -> list[Rows]:
        """The inputs, and then every layer's outputs."""
        values = [x]
        for layer in self._layers:
            values.append(layer.forward(values[-1]))
        return values

    def _step(self, x: Rows, targets: Rows, optimizer: SGD | Adam) -> float:
        values = self._forward(x)
        errors = [
            [y - t for y, t in zip(row, target, strict=True)]
            for row, target in zip(values[-1], targets, strict=True)
        ]
        count = len(errors) * len(errors[0])

        gradient: Vector = []
        dy = [[2 * error / count for error in row] for row in errors]
        for i in reversed(range(len(self._layers))):
            part, dy = self._layers[i].backward(values[i], values[i + 1], dy)
            gradient = part + gradient

        changes = iter(optimizer.changes(gradient))
        for layer in self._layers:
            layer.units = [[weight + next(changes) for weight in unit] for unit in layer.units]
        return sum(_dot(row, row) for row in errors) / count
