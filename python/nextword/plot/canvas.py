"""The look that all the pictures share."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword.estimator import check_value

try:
    from matplotlib import colormaps, pyplot
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'nextword.plot needs matplotlib: pip install "nextword[plot]"', name=error.name
    ) from error

__all__ = ["Axes", "by_name", "colours", "column", "legend", "prepare", "principal_plane"]

_INSIDE = 6  # the most entries in a legend that stands over the picture


def prepare(ax: Axes | None, xlabel: str = "", ylabel: str = "", least_width: float = 0) -> Axes:
    """The axes to draw on. `least_width`, in inches, is for a new figure."""
    check_value("ax", ax, Axes | None, {})
    if ax is None:
        ax = pyplot.figure(figsize=(max(least_width, 5.6), 4.2), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel(xlabel, parse_math=False, usetex=False)
    ax.set_ylabel(ylabel, parse_math=False, usetex=False)
    return ax


def principal_plane(points: ArrayLike) -> NDArray[np.float64]:
    """Each row's first two principal components."""
    centred = np.array(points, np.float64)
    centred -= centred.mean(axis=0)
    plane = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
    return np.pad(plane, [(0, 0), (0, 2 - plane.shape[1])])


def colours(count: int) -> list[Any]:
    """That many different colours."""
    palette = colormaps["tab10"] if count <= 10 else colormaps["turbo"].resampled(count)
    return [palette(i) for i in range(count)]


def legend(ax: Axes, entries: Iterable[tuple[Artist, object]], beside: bool = False) -> None:
    """Shows each name as it is: "$5 or $6" is no formula, and "_x" is not hidden."""
    handles, names = zip(*entries, strict=True)
    place: dict[str, Any] = {"loc": "best"}
    if beside or len(names) > _INSIDE:
        place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "ncols": 1 + len(names) // 16}
    box = ax.legend(handles, ["name"] * len(names), frameon=False, fontsize="small", **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=str(name), parse_math=False, usetex=False)


def by_name(things: Any, name: str) -> Mapping[Any, Any]:
    """A dictionary as it is, and anything else under `name`."""
    if isinstance(things, Mapping) and not things:
        raise ValueError("the dictionary is empty, so there is nothing to draw")
    return things if isinstance(things, Mapping) else {name: things}


def column(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """One number for each point."""
    array = np.asarray(values, np.float64)
    if array.ndim == 0 or not 0 < len(array) == array.size:
        raise ValueError(f"{name} has shape {array.shape}, but needs one number for each point")
    return array.reshape(-1)
