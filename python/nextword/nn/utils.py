"""Preparing data for a network."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Floats, Ids
from nextword.estimator import check_value
from nextword.nn import data


def to_categorical(x: ArrayLike, num_classes: int | None = None) -> Floats:
    """One-hot rows from class numbers."""
    check_value("num_classes", num_classes, int | None, {"at least": 1, "below": 2**31})
    labels = data.as_array(x, "x")
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    classes = int(labels.max(initial=0)) + 1 if num_classes is None else num_classes
    chosen = data.as_ids(labels, classes, "class")[..., None] == np.arange(classes)
    return np.asarray(chosen, np.float32)


def pad_sequences(
    sequences: Iterable[Sequence[int]],
    maxlen: int | None = None,
    *,
    padding: Literal["pre", "post"] = "pre",
    truncating: Literal["pre", "post"] = "pre",
    value: int = 0,
) -> Ids:
    """Sequences of ids as rows of one length: that of the longest, or `maxlen`."""
    check_value("maxlen", maxlen, int | None, {"at least": 1, "below": 2**31})
    check_value("value", value, int, {"at least": -(2**31), "below": 2**31})
    check_value("padding", padding, Literal["pre", "post"], {})
    check_value("truncating", truncating, Literal["pre", "post"], {})
    rows = list(sequences)
    width = maxlen or max(map(len, rows), default=0)
    padded = np.full((len(rows), width), value, np.int32)
    for row, ids in zip(padded, rows, strict=True):
        kept = ids[-width:] if truncating == "pre" else ids[:width]
        start = width - len(kept) if padding == "pre" else 0
        row[start : start + len(kept)] = kept
    return padded
