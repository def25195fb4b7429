"""Weights as images."""

import math
from typing import Any

import numpy as np

from nextword.estimator import check_value
from nextword.nn import DeepBeliefNet, Sequential
from nextword.plot import canvas
from nextword.plot.canvas import Axes


def filters(
    model: Any, shape: tuple[int, int] | None = None, *, count: int = 64, ax: Axes | None = None
) -> Axes:
    """Each unit's weights as an image: red for positive, blue for negative, each to its own scale.

    Args:
        model: An RBM or a perceptron; a network, for its first layer; or an array (inputs, units).
        shape: An image's height and width, if it is not square.
        count: How many of the first units to show.
        ax: Where to draw.
    """
    check_value("count", count, int, {"at least": 1})
    if shape is not None and (np.shape(shape) != (2,) or np.asarray(shape).dtype.kind not in "iu"):
        raise TypeError(f"shape must be (height, width), not {shape!r}")
    model = model.network if isinstance(model, DeepBeliefNet) else model
    if isinstance(model, Sequential) and not model.weights:
        raise ValueError("the model has no weights yet: start it with an Input, or give it data")
    weights = model.get_weights()[0] if isinstance(model, Sequential) else model
    weights = np.asarray(getattr(weights, "weights", weights), np.float64)
    if weights.ndim != 2 or not weights.size:
        raise ValueError(f"the weights have shape {weights.shape}, not (inputs, units)")
    height, width = shape or (math.isqrt(len(weights)),) * 2
    if height < 1 or height * width != len(weights):
        raise ValueError(
            f"{len(weights)} inputs make no image of {height} x {width}; give shape=(height, width)"
        )
    images = weights.T[:count].reshape(-1, height, width)
    peaks = np.abs(images).max(axis=(1, 2), keepdims=True)
    images = images / np.where(peaks > 0, peaks, 1)

    # NaN is drawn as nothing, which makes the gaps between images and fills the last row.
    columns = math.ceil(math.sqrt(len(images)))
    gaps = [(0, -len(images) % columns), (0, 1), (0, 1)]
    tiles = np.pad(images, gaps, constant_values=np.nan).reshape(-1, columns, height + 1, width + 1)
    sheet = tiles.swapaxes(1, 2).reshape(-1, columns * (width + 1))
    ax = canvas.prepare(ax)
    ax.imshow(sheet[:-1, :-1], cmap="coolwarm", vmin=-1, vmax=1, interpolation="nearest")
    ax.set_axis_off()
    return ax
