"""Checking the arrays that users give to a network, and taking batches from them."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Ids

_LARGEST = np.finfo(np.float32).max

Batch = Tensor | Ids
"""Numbers are held in a tensor, and ids in an array."""


def require_dense(values: object, name: str) -> None:
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")


def as_array(values: Any, name: str) -> NDArray[Any]:
    """A rectangular array of finite numbers."""
    require_dense(values, name)
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} is not a rectangular array of numbers; pad sequences to one length"
        ) from error
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise TypeError(f"{name} must be an array of numbers, not {reprlib.repr(values)}")
    if (
        array.dtype.kind == "f"
        and array.size
        and not -_LARGEST <= array.min() <= array.max() <= _LARGEST
    ):
        row = np.argwhere(~(np.abs(array) <= _LARGEST))[0, 0]
        raise ValueError(f"row {row} of {name} holds NaN, or a number too large for float32")
    return array


def as_tensor(values: Any) -> Tensor:
    return values if isinstance(values, Tensor) else Tensor(values)


def require_tensor(result: object, source: str) -> Tensor:
    """The result of a user's code, if a gradient can pass through it."""
    if not isinstance(result, Tensor):
        raise TypeError(
            f"{source} returned {type(result).__name__}, not a Tensor; "
            "compute with the tensors' own operators and methods, since NumPy's record no gradient"
        )
    return result


def as_ids(values: NDArray[Any], limit: int, role: str) -> Ids:
    """Whole numbers in [0, limit); `role` is what errors call one."""
    if values.size and not 0 <= values.min() <= values.max() < limit:
        bad = values.min() if values.min() < 0 else values.max()
        raise ValueError(f"{role} {bad} is out of range: there are {limit}, numbered from 0")
    ids = np.ascontiguousarray(values, np.int32)
    if values.dtype.kind == "f" and (ids != values).any():
        raise ValueError(f"{role} {values[ids != values][0]} is not a whole number")
    return ids


def matching(y: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """`y` in that shape, if they differ only by a last axis of 1. Nothing is ever broadcast."""
    if y.shape not in (shape, (*shape, 1)) and (*y.shape, 1) != shape:
        raise ValueError(f"y has shape {y.shape}, but the model's output needs {shape}")
    return y.reshape(shape)


def take(rows: Batch, which: Ids) -> Batch:
    """Some rows."""
    return ops.embedding(rows, which) if isinstance(rows, Tensor) else rows[which]


def unmasked(values: Batch, mask: NDArray[np.bool_]) -> Batch:
    """The (batch, step) entries that `mask` keeps, along one axis."""
    return take(values.reshape(mask.size, *values.shape[2:]), np.flatnonzero(mask).astype(np.int32))
