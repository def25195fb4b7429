"""Labelled examples in a plane: that of the inputs, or that of a hidden layer."""

from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword.nn import DeepBeliefNet, Sequential, examples
from nextword.nn.examples import Labels
from nextword.plot import canvas
from nextword.plot.canvas import Axes
from nextword.plot.outputs import hidden_values, predict

_GRID = 500
_MARGIN = 0.2
_MARKERS = "os^Dv"


def decision_boundary(model: Any, x: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Examples of two inputs, over the regions that the model gives to each class.

    A `Sequential` with one output chooses the nearest label; with several, the largest output's
    number is the label. Any other model, or function, must give labels.
    """
    points = examples.require_examples(examples.as_rows(x, np.float64))
    if points.shape[1] != 2:
        raise ValueError(
            f"each example has {points.shape[1]} values, but a plane shows 2; "
            "try hidden_representation"
        )
    labels = examples.as_labels(y, len(points))
    margin = _MARGIN * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    grid = np.stack(np.meshgrid(*np.linspace(low, high, _GRID).T), axis=-1).reshape(-1, 2)
    chosen = _choose(model, grid, labels)
    classes = np.union1d(labels, chosen)

    ax = canvas.prepare(ax, "input 1", "input 2")
    regions = np.array(canvas.colours(len(classes)))[classes.searchsorted(chosen), :3]
    ax.imshow(
        0.78 + 0.22 * regions.reshape(_GRID, _GRID, 3),
        origin="lower",
        extent=(low[0], high[0], low[1], high[1]),
        aspect="auto",
    )
    _scatter(ax, points, labels, classes)
    return ax


def hidden_representation(
    model: Any, x: ArrayLike, y: ArrayLike, *, layer: int | None = None, ax: Axes | None = None
) -> Axes:
    """Where a hidden layer puts each example. Over two units, it shows two principal components.

    Args:
        model: A `Sequential`, or a model with `transform`, such as an RBM.
        x: The examples.
        y: Their labels.
        layer: A place in `model.layers`; by default, the last but one.
        ax: Where to draw.
    """
    points = examples.require_examples(hidden_values(model, x, layer).astype(np.float64))
    labels = examples.as_labels(y, len(points))
    if points.shape[1] > 2:
        points = canvas.principal_plane(points)
        ax = canvas.prepare(ax, "principal component 1", "principal component 2")
    else:
        ax = canvas.prepare(ax, "hidden unit 1", "hidden unit 2" if points.shape[1] == 2 else "")
    ax.margins(0.1)
    _scatter(ax, np.pad(points, [(0, 0), (0, 2 - points.shape[1])]), labels, np.unique(labels))
    return ax


def _choose(model: Any, grid: NDArray[Any], labels: Labels) -> Labels:
    # The margin may lie outside the inputs that a deep belief net takes.
    outputs = predict(model, grid.clip(0, 1) if isinstance(model, DeepBeliefNet) else grid)
    if not isinstance(model, Sequential):
        return examples.as_labels(outputs, len(grid))
    if labels.dtype.kind == "U":
        raise ValueError(f"a Sequential's labels are numbers, but y has {labels[0].item()!r}")
    if outputs.shape[1] > 1:
        return examples.as_labels(outputs.argmax(axis=1))
    classes = np.unique(labels)
    nearest: Labels = classes[np.abs(outputs - classes).argmin(axis=1)]
    return nearest


def _scatter(ax: Axes, points: NDArray[Any], labels: Labels, classes: Labels) -> None:
    size, entries = float(np.clip(250 / np.sqrt(len(points)), 6, 110)), []
    for label, colour, marker in zip(classes, canvas.colours(len(classes)), cycle(_MARKERS)):
        look: dict[str, Any] = {"color": colour, "marker": marker}
        x, y = points[labels == label].T
        ax.scatter(x, y, size, edgecolors="white", linewidths=size / 100, **look)
        entries.append((ax.plot([], [], linestyle="", **look)[0], label))
    canvas.legend(ax, entries, beside=True)
