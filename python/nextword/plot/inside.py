"""What `nextword.analysis` finds inside a network."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nextword.analysis import Ablation, Probe
from nextword.estimator import check_value
from nextword.plot import canvas
from nextword.plot.canvas import Axes

_MOST_WORDS = 200
_INCHES_A_WORD = 0.2


def gradient_sizes(curves: ArrayLike | Mapping[Any, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """What `gradient_by_distance` gave, or each in a dictionary by name, on a logarithmic axis."""
    named = canvas.by_name(curves, "gradient")
    columns = [canvas.column(sizes, "a curve") for sizes in named.values()]
    ax, entries = canvas.prepare(ax, "steps back", "size of the gradient"), []
    for name, sizes, colour in zip(named, columns, canvas.colours(len(named)), strict=True):
        entries.append((ax.plot(np.where(sizes > 0, sizes, np.nan), color=colour)[0], name))
    ax.set_yscale("log")
    ax.grid(alpha=0.3)
    if isinstance(curves, Mapping):
        canvas.legend(ax, entries)
    return ax


def heat_map(
    words: Sequence[str],
    values: ArrayLike,
    *,
    units: Sequence[int] | int = 32,
    ax: Axes | None = None,
) -> Axes:
    """A column for each word and a row for each unit: red is positive, and blue negative.

    Args:
        words: The text's words.
        values: A row for each, such as a `trace`'s hidden states or one of its gates.
        units: The units to show; or how many, for those that vary most over these words.
        ax: Where to draw.
    """
    matrix = np.asarray(values, np.float64)
    if matrix.ndim != 2 or len(matrix) != len(words) or not 0 < len(words) <= _MOST_WORDS:
        raise ValueError(
            f"a heat map takes from 1 to {_MOST_WORDS} words and a row of values for each, "
            f"not {len(words)} words and values of shape {matrix.shape}"
        )
    if isinstance(units, int):
        check_value("units", units, int, {"at least": 1})
        units = np.sort(np.argsort(-matrix.std(0))[:units]).tolist()
    for unit in units:
        check_value("a unit", unit, int, {"at least": -matrix.shape[1], "below": matrix.shape[1]})
    if not (shown := matrix[:, list(units)].T).size:
        raise ValueError("there are no units to show")
    ax = _over(words, ax, "unit")
    limit, signed = max(np.abs(shown).max(), 1.0), matrix.min() < 0
    scale = {"cmap": "RdBu_r" if signed else "Reds", "vmin": -limit * signed, "vmax": limit}
    ax.figure.colorbar(ax.imshow(shown, aspect="auto", interpolation="nearest", **scale), ax=ax)
    step = 1 + (len(shown) - 1) // 32
    ax.set_yticks(range(0, len(shown), step), map(str, list(units)[::step]), fontsize="x-small")
    return ax


def effects(ablation: Ablation, *, count: int = 24, ax: Axes | None = None) -> Axes:
    """A bar for each removed word or unit, in order; if there are more, the `count` largest."""
    check_value("ablation", ablation, Ablation, {})
    check_value("count", count, int, {"at least": 1})
    shown = np.sort(np.argsort(-np.abs(ablation.effects))[:count])
    ax = _over([ablation.removed[i] for i in shown], ax, f"change in log p({ablation.target})")
    ax.set_xlabel("removed")
    sizes = np.where(np.isfinite(ablation.effects), ablation.effects, np.nan)[shown]
    ax.bar(range(len(shown)), sizes, color=["C0" if size < 0 else "C3" for size in sizes])
    ax.axhline(0, color="black", linewidth=0.8)
    return ax


def probe_accuracies(probe: Probe, *, ax: Axes | None = None) -> Axes:
    """A probe's accuracy beside those of its controls."""
    check_value("probe", probe, Probe, {})
    ax = canvas.prepare(ax, ylabel="accuracy")
    bars = ax.bar(
        ["commonest label", "untrained", "trained"],
        [probe.majority, probe.untrained, probe.accuracy],
        color=["0.7", "0.7", "C0"],
    )
    ax.bar_label(bars, fmt="{:.1%}")
    ax.set_ylim(0, 1)
    return ax


def _over(labels: Sequence[object], ax: Axes | None, ylabel: str) -> Axes:
    """Axes with a tick for each label. A new figure is made wide enough for them."""
    ax = canvas.prepare(ax, ylabel=ylabel, least_width=1.5 + _INCHES_A_WORD * len(labels))
    look: dict[str, Any] = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(labels)), map(str, labels), parse_math=False, usetex=False, **look)
    return ax
