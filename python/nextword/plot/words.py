"""Word vectors as labelled points."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from nextword.estimator import check_value
from nextword.plot import canvas
from nextword.plot.canvas import Axes
from nextword.text.tokenizer import Token, spelling
from nextword.vectors import WordVectors

_MOST_WORDS = 1000
_FONT_SIZE, _GAP = 9, 3  # in points
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def word_map(
    vectors: WordVectors,
    words: Iterable[Token] | Mapping[str, Iterable[Token]] = (),
    *,
    pairs: Iterable[Sequence[Token]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Labelled words, on the first two principal components of their vectors at unit length.

    Args:
        vectors: Where the words' vectors come from.
        words: A list; or a dictionary of lists by name, each of which gets a colour.
        pairs: Words to join by arrows, such as ("france", "paris"). They are shown too.
        ax: Where to draw.
    """
    check_value("vectors", vectors, WordVectors, {})
    named = words if isinstance(words, Mapping) else {"": words}
    groups = {name: _spellings(group) for name, group in named.items()}
    arrows = [_spellings(pair) for pair in pairs]
    if any(len(arrow) != 2 for arrow in arrows):
        raise ValueError("each of pairs must be two words")
    shown = list(dict.fromkeys(itertools.chain(*groups.values(), *arrows)))
    if not 2 <= len(shown) <= _MOST_WORDS:
        raise ValueError(f"a map takes from 2 to {_MOST_WORDS} words, not {len(shown)}")
    points = canvas.principal_plane(vectors._terms(shown)[0])
    place = dict(zip(shown, points, strict=True))

    ax = canvas.prepare(ax, "principal component 1", "principal component 2")
    ax.margins(0.15)
    palette = dict(zip(groups, canvas.colours(len(groups)), strict=True))
    colour = {word: palette[name] for name, group in groups.items() for word in group}
    ax.scatter(points[:, 0], points[:, 1], 16, color=[colour.get(w, "dimgrey") for w in shown])
    for start, end in arrows:
        look = {"arrowstyle": "->", "color": "silver", "shrinkA": _GAP, "shrinkB": _GAP}
        ax.annotate("", tuple(place[end]), tuple(place[start]), arrowprops=look, zorder=0)
    if isinstance(words, Mapping) and words:
        keys = [(ax.plot([], [], "o", color=palette[name])[0], name) for name in groups]
        canvas.legend(ax, keys, beside=True)
    _label(ax, shown, points)
    return ax


def _spellings(words: Iterable[Token]) -> list[str]:
    if isinstance(words, str):
        raise TypeError(f"a list of words is needed, not the string {words!r}")
    return list(map(spelling, words))


def _label(ax: Axes, words: list[str], points: NDArray[np.float64]) -> None:
    """Puts each word on the side of its point where it covers least of the other words and points.

    A box is a centre and a half-size, in typographic points.
    """
    ax.figure.figure.draw_without_rendering()  # settles the limits and the layout
    to_points = 72 / ax.figure.dpi
    spots = ax.transData.transform(points) * to_points
    centres, halves = spots, np.full_like(spots, _GAP)
    for word, point, spot in zip(words, points, spots, strict=True):
        label = ax.annotate(
            word, tuple(point), (0, 0), textcoords="offset points", ha="center", va="center"
        )
        label.set(fontsize=_FONT_SIZE, parse_math=False, usetex=False, in_layout=False)
        half = np.array(label.get_window_extent().size) * to_points / 2
        offsets = _SIDES * (half + _GAP)
        overlaps = half + halves - np.abs(spot + offsets[:, np.newaxis] - centres)
        offset = offsets[overlaps.clip(0).prod(axis=2).sum(axis=1).round(3).argmin()]
        label.set_position(tuple(offset))
        centres, halves = np.vstack([centres, spot + offset]), np.vstack([halves, half])
