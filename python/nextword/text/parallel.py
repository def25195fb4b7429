"""Texts that match line for line."""

import numpy as np
from numpy.typing import NDArray

from nextword.arrays import Integers


def paired_lines(source_offsets: Integers, target_offsets: Integers) -> NDArray[np.bool_]:
    """Which lines are blank in neither text. Refuses texts of unequal length."""
    source, target = np.diff(source_offsets), np.diff(target_offsets)
    if len(source) != len(target):
        raise ValueError(
            f"parallel texts must match line for line, but the source has {len(source):,} lines "
            f"and the target {len(target):,}"
        )
    return (source > 0) & (target > 0)
