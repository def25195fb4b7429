"""The same values, laid out in memory in different ways."""

import numpy as np


def _inside(x, step=1):
    """A view into a larger array of NaN, so that reading beyond it shows."""
    room = np.full(
        [abs(step) * size + 3 for size in x.shape], np.nan if x.dtype.kind == "f" else -7
    )
    window = tuple(slice(1, 1 + abs(step) * size) for size in x.shape)
    view = room.astype(x.dtype)[(*window, ...)][(*[slice(None, None, step)] * x.ndim, ...)]
    view[...] = x
    return view


def _unaligned(x):
    view = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    view[...] = x
    return view


LAYOUTS = {
    "c": np.array,
    "fortran": lambda x: np.array(x, order="F"),
    "padded": _inside,
    "padded fortran": lambda x: _inside(x.T).T,
    "stepped": lambda x: _inside(x, 2),
    "reversed": lambda x: _inside(x, -1),
    "reversed rows": lambda x: np.array(x[::-1])[::-1] if x.ndim else np.array(x),
    "unaligned": _unaligned,
}


def laid_out(x, random):
    """A copy of x, in a layout that `random` chooses."""
    return LAYOUTS[random.choice(list(LAYOUTS))](x)
