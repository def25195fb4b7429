"""Tables of examples and their labels, for the models in scikit-learn's manner."""

from abc import ABC, abstractmethod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword.arrays import Floats, Integers
from nextword.nn.data import require_dense

Labels = NDArray[Any]
_Float = TypeVar("_Float", np.float32, np.float64)

_ROUNDING = 1e-6  # what scaling to [0, 1] may leave outside it


def as_rows(x: ArrayLike, dtype: type[_Float], width: int | None = None) -> NDArray[_Float]:
    """Finite numbers, a row for each example. Images are flattened."""
    rows = _table(x, dtype, width)
    if not np.isfinite(rows).all():
        found = _first(rows, ~np.isfinite(rows))
        raise ValueError(f"{found}; drop that example or fill in the value")
    return rows


def as_probabilities(x: ArrayLike, width: int | None = None) -> Floats:
    """As `as_rows`, for values from 0 to 1."""
    rows = _table(x, np.float32, width)
    if rows.size and not (rows.min() >= -_ROUNDING and rows.max() <= 1 + _ROUNDING):
        as_rows(rows, np.float32)
        found = _first(rows, (rows < -_ROUNDING) | (rows > 1 + _ROUNDING))
        raise ValueError(
            f"{found}, but values must be from 0 to 1; scale them (for 8-bit pixels, x / 255)"
        )
    return rows


def require_examples(rows: NDArray[_Float]) -> NDArray[_Float]:
    """Returns `rows`, unless it is empty."""
    if not rows.size:
        raise ValueError(f"x has shape {rows.shape}, so it holds no examples")
    return rows


def _table(x: ArrayLike, dtype: type[_Float], width: int | None) -> NDArray[_Float]:
    require_dense(x, "x")
    try:
        with np.errstate(over="ignore"):  # it gives infinities, which the callers refuse
            rows = np.asarray(x, dtype, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"x must be rows of numbers, all of one length: {error}") from error
    if rows.ndim < 2:
        raise ValueError(
            f"x has shape {rows.shape}, but needs a row for each example; "
            "pass [x] for one example, or np.reshape(x, (-1, 1)) for one value each"
        )
    rows = rows.reshape(len(rows), np.prod(rows.shape[1:]))
    if width is not None and rows.shape[1] != width:
        raise ValueError(f"each example has {rows.shape[1]} values, but the model takes {width}")
    return rows


def _first(rows: NDArray[Any], wrong: NDArray[np.bool_]) -> str:
    row, column = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"x has {rows[row, column]:g} in row {row}, column {column}"


def as_labels(y: ArrayLike, count: int | None = None) -> Labels:
    """One label for each of `count` examples: whole numbers, booleans or strings."""
    # NumPy would turn a NaN among strings into the word "nan".
    labels = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1 or count not in (None, len(labels)):
        raise ValueError(
            f"y has shape {labels.shape}, but needs one label for each of {count} examples; "
            "for one-hot rows, pass y.argmax(axis=1)"
        )
    if labels.dtype == object:
        values = labels.tolist()
        labels = np.array(values)
        for row, value in enumerate(values if labels.dtype.kind in "OU" else []):
            if not isinstance(value, str | int | float | np.number) or (
                labels.dtype.kind == "U" and not isinstance(value, str)
            ):
                raise ValueError(
                    f"y has {value!r} in row {row}; labels must be all strings or all numbers"
                )
    if labels.dtype.kind not in "biufU":
        raise ValueError(f"labels must be strings or numbers, not {labels.dtype}")
    if labels.dtype.kind == "f":
        for row in np.flatnonzero(~np.isfinite(labels) | (labels != labels.round()))[:1]:
            raise ValueError(f"y has {labels[row]} in row {row}, which names no class")
    return labels


def classes_of(labels: Labels) -> Labels:
    """The distinct labels, sorted."""
    classes = np.unique(labels)
    if len(classes) < 2:
        raise ValueError(
            f"a classifier needs two classes or more, but the labels are {classes.tolist()}; "
            "partial_fit takes them all as classes="
        )
    return classes


def class_numbers(labels: Labels, classes: Labels) -> Integers:
    """Each label's place among the classes."""
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    try:
        return np.array([numbers[label] for label in labels.tolist()], np.int64)
    except KeyError as error:
        raise ValueError(
            f"the label {error} is not among the model's classes, {list(numbers)}; "
            "the first partial_fit takes them all as classes="
        ) from None


class Classifier(ABC):
    """A model that gives each example one of the labels that it was trained on."""

    @abstractmethod
    def predict(self, x: ArrayLike) -> Labels:
        """A label for each example."""

    def score(self, x: ArrayLike, y: ArrayLike) -> float:
        """The share of the examples that get their label."""
        predicted = self.predict(require_examples(as_rows(x, np.float64)))
        labels = as_labels(y, len(predicted))
        if (labels.dtype.kind == "U") != (predicted.dtype.kind == "U"):
            raise ValueError(
                f"y has labels like {labels[0].item()!r}, "
                f"but the model was trained on labels like {predicted[0].item()!r}"
            )
        return float(np.mean(predicted == labels))
