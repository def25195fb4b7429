"""What the pictures ask of a model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword.estimator import check_value
from nextword.nn import Sequential


def predict(model: Any, x: ArrayLike) -> NDArray[Any]:
    """From any model with a `predict`, or from a function."""
    if isinstance(model, Sequential):
        return model.predict(x, verbose=0)
    if not callable(function := getattr(model, "predict", model)):
        raise TypeError(f"this {type(model).__name__} has no predict method, and is no function")
    return np.asarray(function(x))


def hidden_values(model: Any, x: ArrayLike, layer: int | None) -> NDArray[Any]:
    """A row for each example: a `Sequential`'s values after a layer, or a model's `transform`."""
    if not isinstance(model, Sequential):
        if layer is not None or not hasattr(model, "transform"):
            raise TypeError(f"this {type(model).__name__} has no hidden layers to choose from")
        return np.asarray(model.transform(x))
    check_value("layer", layer, int | None, {})
    if not np.size(x):
        raise ValueError("x is empty, so there is nothing to draw")
    count, layer = len(model.layers), -2 if layer is None else layer
    if not -count <= layer < count:
        raise ValueError(f"there is no layer {layer} among the model's {count}")
    values = predict(Sequential(model.layers[: layer % count + 1], threads=model.threads), x)
    return values.reshape(len(values), -1)
