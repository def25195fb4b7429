"""Losses by epoch, and functions of one input."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Doubles
from nextword.estimator import check_value
from nextword.plot import canvas
from nextword.plot.canvas import Axes
from nextword.plot.outputs import hidden_values, predict

_CURVE_POINTS = 400
_LOG_RATIO = 20  # losses that span more than this factor get a logarithmic axis


def loss_curves(runs: Any, *, metric: str = "loss", ax: Axes | None = None) -> Axes:
    """The loss by epoch. Where a run was validated, that curve is dashed.

    Args:
        runs: What `Sequential.fit` returned, or a list of losses; or a dictionary of them by name.
        metric: Another figure in the history to show instead, such as "accuracy".
        ax: Where to draw.
    """
    check_value("metric", metric, str, {})
    named = canvas.by_name(runs, "training")
    curves = []
    for (name, run), colour in zip(named.items(), canvas.colours(len(named)), strict=True):
        if not hasattr(run, "history") and np.asarray(run).dtype.kind not in "iuf":
            raise TypeError(
                f"a run is what Sequential.fit returned, or a list of losses, not {run!r}; "
                "several go in a dictionary by name"
            )
        history = getattr(run, "history", {metric: run})
        if metric not in history:
            raise ValueError(f"the history has no {metric!r}, only {list(history)}")
        curves.append((name, canvas.column(history[metric], metric), colour, "-"))
        if (valid := history.get(f"val_{metric}")) is not None:
            label = f"{name}, validation" if isinstance(runs, Mapping) else "validation"
            curves.append(
                (label, canvas.column(valid, metric), colour if len(named) > 1 else "C1", "--")
            )

    ax, entries = canvas.prepare(ax, "epoch", metric), []
    for name, values, colour, style in curves:
        epochs, marker = np.arange(1, len(values) + 1), "o" if len(values) == 1 else ""
        entries.append((ax.plot(epochs, values, style, color=colour, marker=marker)[0], name))
    every = np.concatenate([values for _, values, _, _ in curves])
    if 0 < _LOG_RATIO * every.min() < every.max():
        ax.set_yscale("log")
    ax.locator_params(axis="x", integer=True, nbins=6)
    ax.grid(axis="y", alpha=0.3)
    if len(entries) > 1 or isinstance(runs, Mapping):
        canvas.legend(ax, entries)
    return ax


def perplexity_by_time(
    models: Mapping[Any, tuple[float, float]], *, ax: Axes | None = None
) -> Axes:
    """A point for each model, given as {name: (training seconds, perplexity)}."""
    named = canvas.by_name(models, "model")
    for point in named.values():
        if np.shape(point) != (2,):
            raise ValueError(f"each model needs (training seconds, perplexity), not {point!r}")
    ax, entries = canvas.prepare(ax, "training time (s)", "perplexity"), []
    for (name, point), colour in zip(named.items(), canvas.colours(len(named)), strict=True):
        entries.append((ax.plot(*point, "o", color=colour, markersize=8)[0], name))
    ax.set_xscale("log")
    ax.grid(alpha=0.3)
    canvas.legend(ax, entries, beside=True)
    return ax


def fitted_curve(models: Any, x: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The points (x, y), under the curve of a model, or of each in a dictionary by name."""
    x, y, named = canvas.column(x, "x"), canvas.column(y, "y"), canvas.by_name(models, "model")
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} values and y has {len(y)}")
    grid = _grid(x)
    curves = [canvas.column(predict(model, grid), "the model's output") for model in named.values()]
    ax = canvas.prepare(ax, "x", "y")
    entries = [(ax.plot(x, y, "o", color="0.78", markersize=5, rasterized=True)[0], "data")]
    for name, curve, colour in zip(named, curves, canvas.colours(len(named)), strict=True):
        entries.append((ax.plot(grid, curve, color=colour)[0], name))
    canvas.legend(ax, entries)
    return ax


def basis(model: Any, x: ArrayLike, *, layer: int | None = None, ax: Axes | None = None) -> Axes:
    """The curve of each hidden unit over the range of x; by default, in the last hidden layer."""
    grid = _grid(canvas.column(x, "x"))
    values = hidden_values(model, grid, layer)
    ax = canvas.prepare(ax, "x", "hidden unit")
    for curve, colour in zip(values.T, canvas.colours(values.shape[1]), strict=True):
        ax.plot(grid, curve, color=colour)
    return ax


def _grid(x: Doubles) -> Doubles:
    return np.linspace(np.nanmin(x), np.nanmax(x), _CURVE_POINTS)[:, None]
