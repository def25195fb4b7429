"""Losses, each a mean over the batch. A function of (y_true, y_pred) tensors serves too."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

from numpy.typing import ArrayLike, NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Ids
from nextword.nn import data
from nextword.nn.configurable import Configurable, look_up

_EPSILON = 1e-7  # Keras keeps probabilities this far from 0 and 1


def _clipped(probabilities: Tensor) -> Tensor:
    return probabilities.maximum(_EPSILON).minimum(1 - _EPSILON)


class Loss(Configurable):
    """Subclass this, and define `call`, for a loss that can be saved with its model."""

    link: ClassVar[str | None] = None
    """The activation that this loss can undo, to work exactly from the logits."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "call" in vars(cls) and cls.mean is not Loss.mean:
            raise TypeError(
                f"{cls.__name__}.call would never run, since a built-in loss has none; "
                "subclass Loss"
            )

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        """The loss of each sample or element, or their mean."""
        raise NotImplementedError(f"{type(self).__name__} must define call(y_true, y_pred)")

    def __call__(self, y_true: ArrayLike | Tensor, y_pred: ArrayLike | Tensor) -> Tensor:
        predicted = data.as_tensor(y_pred)
        return self.mean(
            self.targets(data.as_array(y_true, "y"), predicted.shape), predicted, False
        )

    def targets(self, y: NDArray[Any], shape: tuple[int, ...]) -> Tensor | Ids:
        """Checks `y` against predictions of that shape, and gives it the form that `mean` takes."""
        return Tensor(data.matching(y, shape))

    def mean(self, y: Any, predicted: Tensor, logits: bool) -> Tensor:
        """The loss. With `logits`, the activation `link` has not been applied."""
        return data.require_tensor(self.call(y, predicted), "the loss").mean()


class _Function(Loss):
    def __init__(self, function: Callable[[Tensor, Tensor], Tensor]) -> None:
        self._function = function

    def targets(self, y: NDArray[Any], shape: tuple[int, ...]) -> Tensor:
        """A function may want targets of its own shape, but never (n,) against (n, 1)."""
        if y.ndim > len(shape):
            return Tensor(data.matching(y, shape))
        return Tensor(y.reshape(y.shape + (1,) * (len(shape) - y.ndim)))

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return self._function(y_true, y_pred)


class MeanSquaredError(Loss):
    """mean((y_pred - y_true) ** 2)"""

    def mean(self, y: Tensor, predicted: Tensor, logits: bool) -> Tensor:
        return ops.squared_error(predicted, y)


class MeanAbsoluteError(Loss):
    """mean(abs(y_pred - y_true))"""

    def mean(self, y: Tensor, predicted: Tensor, logits: bool) -> Tensor:
        return ops.absolute_error(predicted, y)


class _CrossEntropy(Loss):
    def __init__(self, from_logits: bool = False) -> None:
        self.from_logits = from_logits

    def targets(self, y: NDArray[Any], shape: tuple[int, ...]) -> Tensor | Ids:
        if y.size and not 0 <= y.min() <= y.max() <= 1:
            raise ValueError(
                f"y runs from {y.min()} to {y.max()}, but this loss takes probabilities; "
                'for class numbers use "sparse_categorical_crossentropy"'
            )
        return super().targets(y, shape)

    def _log_probabilities(self, predicted: Tensor, logits: bool) -> Tensor:
        if logits or self.from_logits:
            return predicted.log_softmax()
        return _clipped(predicted / predicted.sum(-1, keepdims=True)).log()

    def _require_classes(self, shape: tuple[int, ...]) -> None:
        if shape[-1] < 2:
            raise ValueError(
                "a categorical loss needs an output for each class, and the model has one; "
                'for two classes and one output use "binary_crossentropy"'
            )


class BinaryCrossentropy(_CrossEntropy):
    """-mean(y log p + (1 - y) log(1 - p))"""

    link = "sigmoid"

    def mean(self, y: Tensor, predicted: Tensor, logits: bool) -> Tensor:
        if logits or self.from_logits:
            return ops.binary_cross_entropy(predicted, y)
        p = _clipped(predicted)
        return -(y * p.log() + (1 - y) * (1 - p).log()).mean()


class CategoricalCrossentropy(_CrossEntropy):
    """-mean(sum(y log p)), where each row of y is one-hot, or a distribution."""

    link = "softmax"

    def targets(self, y: NDArray[Any], shape: tuple[int, ...]) -> Tensor | Ids:
        self._require_classes(shape)
        return super().targets(y, shape)

    def mean(self, y: Tensor, predicted: Tensor, logits: bool) -> Tensor:
        rows = math.prod(predicted.shape[:-1])
        return (y * self._log_probabilities(predicted, logits)).sum() / -rows


class SparseCategoricalCrossentropy(_CrossEntropy):
    """-mean(log p[y]), where y holds class numbers."""

    link = "softmax"

    def targets(self, y: NDArray[Any], shape: tuple[int, ...]) -> Ids:
        self._require_classes(shape)
        if y.shape == shape:
            raise ValueError(
                f"y has shape {y.shape}, but this loss takes one class number for each row; "
                'for one-hot rows use "categorical_crossentropy"'
            )
        return data.as_ids(data.matching(y, shape[:-1]), shape[-1], "class")

    def mean(self, y: Ids, predicted: Tensor, logits: bool) -> Tensor:
        return ops.cross_entropy(
            predicted if logits or self.from_logits else _clipped(predicted).log(), y
        )


BY_NAME: dict[str, type[Loss]] = {
    "mse": MeanSquaredError,
    "mean_squared_error": MeanSquaredError,
    "mae": MeanAbsoluteError,
    "mean_absolute_error": MeanAbsoluteError,
    "binary_crossentropy": BinaryCrossentropy,
    "categorical_crossentropy": CategoricalCrossentropy,
    "sparse_categorical_crossentropy": SparseCategoricalCrossentropy,
}


def get(loss: str | Callable[[Tensor, Tensor], Tensor]) -> Loss:
    """The loss that a name or a function stands for."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, type):
        raise TypeError(f"the loss must be an instance: write {loss.__name__}()")
    return _Function(loss) if callable(loss) else look_up("the loss", loss, BY_NAME)()
