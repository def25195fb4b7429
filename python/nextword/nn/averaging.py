"""Joining the gradients that the ranks found, each on its own part of a batch."""

from collections.abc import Sequence

import numpy as np

from nextword._core import nn as core
from nextword._core.nn import Tensor
from nextword.distributed import World


def add_up_gradients(weights: Sequence[Tensor], world: World) -> None:
    """Leaves every rank with the sums. Of a table, only the rows that some rank used are sent."""
    layouts = world.gather([core.gradient_rows(weight) for weight in weights])
    for weight, *everyone in zip(weights, *layouts, strict=True):
        found = [layout for layout in everyone if layout is not None]
        if found:
            rows, widths = zip(*found, strict=True)
            width = widths[0] if len(set(widths)) == 1 else 0
            world.add_up(core.spread_gradient(weight, np.unique(np.concatenate(rows)), width))
