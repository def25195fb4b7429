"""The engine's kernels, on NumPy arrays.

They compute in float32 or float64, take any strides, and release the GIL. `out` receives the
result and may overlap an argument. `threads` is at most how many to use; by default, all cores.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core import kernels as _core
from nextword.arrays import Integers

__all__ = [
    "LSTMGradients",
    "LSTMStates",
    "cross_entropy",
    "cross_entropy_backward",
    "log_softmax",
    "lstm",
    "lstm_backward",
    "lstm_step",
    "matmul",
    "sigmoid",
    "softmax",
    "tanh",
    "top_k",
]

Reals = NDArray[np.floating[Any]]
Axes = int | tuple[int, ...] | None


def matmul(
    a: ArrayLike, b: ArrayLike, *, out: Reals | None = None, threads: int | None = None
) -> Reals:
    """`a @ b`, with NumPy's rules for vectors and for stacks of matrices."""
    return _core.matmul(a, b, out, threads)


def sigmoid(x: ArrayLike, *, out: Reals | None = None, threads: int | None = None) -> Reals:
    """`1 / (1 + exp(-x))`."""
    return _core.sigmoid(x, out, threads)


def tanh(x: ArrayLike, *, out: Reals | None = None, threads: int | None = None) -> Reals:
    """The hyperbolic tangent."""
    return _core.tanh(x, out, threads)


def softmax(
    x: ArrayLike, axis: Axes = -1, *, out: Reals | None = None, threads: int | None = None
) -> Reals:
    """`exp(x) / sum(exp(x))` over an axis, over several, or over all if `axis` is None."""
    if axis is None or isinstance(axis, tuple):
        return _over_axes(softmax, x, axis, out, threads)
    return _core.softmax(x, axis, out, threads)


def log_softmax(
    x: ArrayLike, axis: Axes = -1, *, out: Reals | None = None, threads: int | None = None
) -> Reals:
    """`x - log(sum(exp(x)))` over an axis, over several, or over all if `axis` is None."""
    if axis is None or isinstance(axis, tuple):
        return _over_axes(log_softmax, x, axis, out, threads)
    return _core.log_softmax(x, axis, out, threads)


def _over_axes(
    kernel: Callable[..., Reals],
    x: ArrayLike,
    axes: tuple[int, ...] | None,
    out: Reals | None,
    threads: int | None,
) -> Reals:
    """Applies a kernel of the last axis to several, by making them one."""
    x = np.asarray(x)
    axes = tuple(range(x.ndim)) if axes is None else axes
    last = range(-len(axes), 0)
    moved = np.moveaxis(x, axes, last)
    kept = x.ndim - len(axes)
    lines = moved.reshape(*moved.shape[:kept], math.prod(moved.shape[kept:]))
    result = np.moveaxis(kernel(lines, threads=threads).reshape(moved.shape), last, axes)
    return result if out is None else _core.copy(result, out, threads)


def cross_entropy(
    logits: ArrayLike,
    targets: ArrayLike,
    axis: int = -1,
    *,
    out: Reals | None = None,
    threads: int | None = None,
) -> Reals:
    """`-log_softmax(logits)[target]` for each target.

    The classes run along `axis`. `targets` holds class ids, in the shape of the other axes.
    """
    return _core.cross_entropy(logits, targets, axis, out, threads)


def cross_entropy_backward(
    logits: ArrayLike,
    targets: ArrayLike,
    axis: int = -1,
    *,
    d_losses: ArrayLike = 1.0,
    out: Reals | None = None,
    threads: int | None = None,
) -> Reals:
    """The logits' gradient: `d_losses * (softmax(logits) - one_hot(targets))`.

    `d_losses` is one number, or one for each target. 1 suits the sum of the losses, and
    `1 / targets.size` their mean.
    """
    return _core.cross_entropy_backward(logits, targets, d_losses, axis, out, threads)


def top_k(
    x: ArrayLike,
    k: int,
    axis: int = -1,
    *,
    out: tuple[Reals, Integers] | None = None,
    threads: int | None = None,
) -> tuple[Reals, Integers]:
    """The `k` largest values along an axis, in falling order, and their indices.

    Of equal values the lower index comes first. NaN is the largest, as in `numpy.sort`.
    """
    return _core.top_k(x, k, axis, out, threads)


class LSTMStates(NamedTuple):
    """What an LSTM computed at every step. `gates` holds i, f, g and o, after their activations."""

    hidden: Reals
    cells: Reals
    gates: Reals


class LSTMGradients(NamedTuple):
    """The gradient of each argument of `lstm`."""

    x: Reals
    w: Reals
    u: Reals
    b: Reals
    h: Reals
    c: Reals


def lstm_step(
    x: ArrayLike,
    w: ArrayLike,
    u: ArrayLike,
    b: ArrayLike | None = None,
    h: ArrayLike | None = None,
    c: ArrayLike | None = None,
    *,
    out: tuple[Reals, Reals] | None = None,
    threads: int | None = None,
) -> tuple[Reals, Reals]:
    """One step of an LSTM. Returns the new `h` and `c`:

        i, f, g, o = split(x @ w + h @ u + b, 4)
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)

    Args:
        x: (batch, inputs). The batch axis may be left out, here and in the state.
        w: (inputs, 4 * units)
        u: (units, 4 * units)
        b: (4 * units,), or None for zeros.
        h: (batch, units), or None for zeros.
        c: (batch, units), or None for zeros.
    """
    return _core.lstm_step(x, w, u, b, h, c, out, threads)


def lstm(
    x: ArrayLike,
    w: ArrayLike,
    u: ArrayLike,
    b: ArrayLike | None = None,
    h: ArrayLike | None = None,
    c: ArrayLike | None = None,
    *,
    out: tuple[Reals, Reals, Reals] | None = None,
    threads: int | None = None,
) -> LSTMStates:
    """`lstm_step` along the first axis of `x`, which is (steps, batch, inputs)."""
    return LSTMStates(*_core.lstm(x, w, u, b, h, c, out, threads))


def lstm_backward(
    x: ArrayLike,
    w: ArrayLike,
    u: ArrayLike,
    states: LSTMStates,
    d_hidden: ArrayLike | None,
    d_cells: ArrayLike | None = None,
    *,
    h: ArrayLike | None = None,
    c: ArrayLike | None = None,
    out: tuple[Reals, Reals, Reals, Reals, Reals, Reals] | None = None,
    threads: int | None = None,
) -> LSTMGradients:
    """Backpropagation through time, for `states = lstm(x, w, u, b, h, c)`.

    `d_hidden` and `d_cells` are the gradients of `states.hidden` and `states.cells`; None stands
    for zeros.
    """
    return LSTMGradients(
        *_core.lstm_backward(x, w, u, h, c, states, d_hidden, d_cells, out, threads)
    )
