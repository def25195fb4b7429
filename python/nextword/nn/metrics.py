"""Figures that are reported beside the loss. A function of (y_true, y_pred) arrays serves too."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword.nn import losses
from nextword.nn.configurable import look_up

Metric = Callable[[NDArray[Any], NDArray[Any]], ArrayLike]


def _accuracy(loss: losses.Loss) -> Metric:
    """Binary, sparse or one-hot, as the loss and the shapes imply."""
    binary = isinstance(loss, losses.BinaryCrossentropy)
    threshold = 0.0 if binary and getattr(loss, "from_logits", False) else 0.5

    def accuracy(y: NDArray[Any], predicted: NDArray[Any]) -> ArrayLike:
        if binary or predicted.shape[-1] == 1:
            right = (predicted > threshold) == y
        elif y.shape == predicted.shape:
            right = predicted.argmax(-1) == y.argmax(-1)
        else:
            right = predicted.argmax(-1) == y.reshape(predicted.shape[:-1])
        return float(np.count_nonzero(right) / right.size)

    return accuracy


def get(metric: str | Metric, loss: losses.Loss) -> tuple[str, Metric]:
    """The name under which a metric is reported, and its function."""
    if callable(metric):
        return getattr(metric, "__name__", type(metric).__name__), metric
    table: dict[str, Metric] = {name: kind() for name, kind in losses.BY_NAME.items()}
    table["accuracy"] = table["acc"] = _accuracy(loss)
    return metric, look_up("the metric", metric, table)
