"""First weights, under Keras's names. A function from a shape to an array serves too."""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Doubles, Floats
from nextword.nn.configurable import look_up

Shape = tuple[int, ...]
Initializer = str | Callable[[Shape], ArrayLike]
_Random: TypeAlias = "np.random.Generator"

_TRUNCATED_DEVIATION = 0.8796256610342398  # of a standard normal, cut off at 2


def _truncated_normal(shape: Shape, random: _Random) -> Doubles:
    values = random.standard_normal(shape)
    while (outside := np.abs(values) > 2).any():
        values[outside] = random.standard_normal(np.count_nonzero(outside))
    return values


def _scaled(shape: Shape, random: _Random, gain: float, outputs: float, normal: bool) -> Doubles:
    """Variance gain / fan, where the fan is a weighted mean of a unit's inputs and outputs."""
    fan_in = math.prod(shape[:-1]) if len(shape) > 1 else math.prod(shape)
    fan_out = math.prod(shape[:-2]) * math.prod(shape[-1:])
    deviation = math.sqrt(gain / max((1 - outputs) * fan_in + outputs * fan_out, 1))
    if normal:
        return _truncated_normal(shape, random) * (deviation / _TRUNCATED_DEVIATION)
    return random.uniform(-1, 1, shape) * (deviation * math.sqrt(3))


def _orthogonal(shape: Shape, random: _Random) -> Doubles:
    rows, cols = math.prod(shape[:-1]), shape[-1]
    q, r = np.linalg.qr(random.standard_normal((max(rows, cols), min(rows, cols))))
    q *= np.sign(np.diag(r))  # makes the choice uniform
    return np.asarray(q if rows >= cols else q.T).reshape(shape)


_BY_NAME: dict[str, Callable[[Shape, _Random], ArrayLike]] = {
    "zeros": lambda shape, random: np.zeros(shape),
    "ones": lambda shape, random: np.ones(shape),
    "uniform": lambda shape, random: random.uniform(-0.05, 0.05, shape),
    "random_uniform": lambda shape, random: random.uniform(-0.05, 0.05, shape),
    "normal": lambda shape, random: random.normal(0, 0.05, shape),
    "random_normal": lambda shape, random: random.normal(0, 0.05, shape),
    "orthogonal": _orthogonal,
    **{
        f"{author}_{law}": functools.partial(
            _scaled, gain=gain, outputs=outputs, normal=law == "normal"
        )
        for author, gain, outputs in [("glorot", 1, 0.5), ("he", 2, 0), ("lecun", 1, 0)]
        for law in ("uniform", "normal")
    },
}


def checked(initializer: Initializer) -> Initializer:
    """Refuses an unknown name now, rather than when the layer is built."""
    if not callable(initializer):
        look_up("the initializer", initializer, _BY_NAME)
    return initializer


def draw(initializer: Initializer, shape: Shape, random: _Random) -> Floats:
    """An array of first weights."""
    if callable(initializer):
        values = np.asarray(initializer(shape), np.float32)
        if values.shape != shape:
            raise ValueError(f"the initializer gave shape {values.shape} when asked for {shape}")
        return values
    return np.asarray(look_up("the initializer", initializer, _BY_NAME)(shape, random), np.float32)
