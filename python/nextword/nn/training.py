"""The one training loop."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from nextword._core import nn as core
from nextword._core.nn import Tensor
from nextword.arrays import Floats
from nextword.progress import Bar

Losses = Iterable[tuple[Tensor, int]]
"""For each batch in turn, its mean loss and its size. A generator can carry state between them."""

STEPS_PER_NOTE = 16


def train_epoch(
    losses: Losses, optimizer: core.Optimizer, rates: Iterator[float], bar: Bar
) -> float:
    """Takes one step for each batch, at the next of `rates`, and returns the mean loss."""
    total, seen = 0.0, 0
    for step, (loss, size) in enumerate(losses):
        value = finite_loss(loss.item())
        loss.backward()
        optimizer.step(next(rates))
        total += value * size
        seen += size
        if step % STEPS_PER_NOTE == 0:
            bar.note(loss=total / seen)
        bar.update(size)
    return total / seen


def diverged(symptom: str) -> FloatingPointError:
    """The error that ends a training whose numbers have stopped being finite."""
    return FloatingPointError(
        f"training diverged: {symptom}; try a lower learning rate, clipping the gradient, "
        "or inputs on a smaller scale"
    )


def finite_loss(value: float) -> float:
    """Ends a training whose loss is infinite or NaN."""
    if not math.isfinite(value):
        raise diverged(f"the loss became {value}")
    return value


def require_finite(arrays: Iterable[Floats]) -> None:
    """The last step's update is the one that no later loss would check."""
    if not all(np.isfinite(array).all() for array in arrays):
        raise diverged("some weights are not finite")


class BestWeights:
    """Remembers parameters as they were at the lowest score so far."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self._parameters = parameters
        self.copies: list[Floats] = []
        self.score = math.inf

    def offer(self, score: float, margin: float = 0.0) -> bool:
        """Keeps the present weights if `score` beats the best by more than `margin`."""
        if not score < self.score - margin:
            return False
        self.score = score
        self.copies.clear()
        self.copies += [parameter.numpy().copy() for parameter in self._parameters]
        return True

    def restore(self) -> None:
        """Puts the best weights back, if there are any."""
        for parameter, values in zip(self._parameters, self.copies, strict=False):
            parameter.numpy()[...] = values


@contextmanager
def frozen(weights: Sequence[Tensor], trainable: Sequence[Tensor]) -> Iterator[None]:
    """Inside this block, only the trainable weights collect gradients, and they start with none."""
    fixed = set(weights) - set(trainable)
    for weight in weights:
        weight.zero_grad()
    try:
        for weight in fixed:
            weight.requires_grad = False
        yield
    finally:
        for weight in fixed:
            weight.requires_grad = True
