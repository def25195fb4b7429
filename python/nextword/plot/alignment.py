"""Where a translator looks."""

from typing import Any

from nextword.estimator import check_value
from nextword.plot import canvas
from nextword.plot.canvas import Axes
from nextword.sequence.translator import Alignment

_MOST_LABELS = 40
_PLAIN: dict[str, Any] = {"fontsize": "small", "parse_math": False, "usetex": False}


def attention(alignment: Alignment, *, ax: Axes | None = None) -> Axes:
    """What `Translator.align` gave: a row for each word written, darker where it looked."""
    check_value("alignment", alignment, Alignment, {})
    source, target, weights = alignment
    ax = canvas.prepare(ax)
    ax.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    for axis, names, angle in ((ax.xaxis, source, 90), (ax.yaxis, target, 0)):
        step = -(-len(names) // _MOST_LABELS)
        axis.set_ticks(range(0, len(names), step), names[::step], rotation=angle, **_PLAIN)
    ax.xaxis.tick_top()
    ax.spines[:].set_visible(False)
    return ax
