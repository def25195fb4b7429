"""Random damage to the bytes of a file, and to the state of a model."""

import re

import numpy as np

NUMBERS = [0, 1, -1, 2, 3, 33, 255, 256, 65536, 2**24, 2**31 - 1, 2**31, 2**32 - 1, 2**62, 2**64]
_FRAGMENTS = [
    *(str(number).encode() for number in NUMBERS),
    *b'nan inf -inf 1e999 -1e-999 - . , ; " # : = _ 1-2 <s> </s> <unk> \\end\\ \\2-grams:'.split(),
    *(b" ", b"\t", b"\n", b"\n\n", b"\r", b"\0", b"\xff", b"\xc2", b"\xef\xbb\xbf", b"\x1c"),
    *(text.encode() for text in ("\xa0", "\x85", "\u2028", "e\u0301", "\u0130", "\xb2", "\u0663")),
    b"9" * 5000,
]
_VALUES = [*NUMBERS, None, True, 0.5, float("nan"), float("inf"), "", "x", "\ud800", [], [0], {}]
_TYPES = ["?", "u1", "i4", "u4", "i8", "f4", "f8"]


def damaged_bytes(content, random):
    """`content` after a few edits to its bytes, fields and lines."""
    for _ in range(random.choice([1, 1, 2, 4])):
        pattern = random.choice(
            [rb"(?s).", rb"\S+|\s", rb"\S+|\s", rb"[^\n]*\n|[^\n]+", rb"\d+|\D+"]
        )
        pieces = re.findall(pattern, content) or [b""]
        i = int(len(pieces) * random.random() ** 2)  # headers matter most
        match random.randrange(7):
            case 0:
                del pieces[i]
            case 1:
                del pieces[i:]
            case 2:
                pieces[i] = random.choice(pieces)
            case 3:
                pieces[i] *= random.choice([2, 40, 1 + 70_000 // len(pieces[i] or b"x")])
            case 4:
                pieces[i] = random.randbytes(random.choice([1, 4]))
            case 5:
                pieces.insert(i, random.choice(_FRAGMENTS))
            case _:
                pieces[i] = random.choice(_FRAGMENTS)
        content = b"".join(pieces)
    return content


def _paths(value, path=()):
    """The way to each entry; several times to an array, which has more that can be wrong."""
    yield from [path] * (5 if isinstance(value, np.ndarray) else 1)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


def damaged_state(state, random):
    """A copy of `state` with one entry changed or removed, and the way to that entry."""
    path = random.choice([*_paths(state)][1:])
    top = parent = state.copy()
    for key in path[:-1]:
        parent[key] = parent[key].copy()
        parent = parent[key]
    value = parent[path[-1]]
    if random.random() < 0.08:
        del parent[path[-1]]
    elif isinstance(value, np.ndarray) and value.size and value.ndim and random.random() < 0.95:
        parent[path[-1]] = _damaged_array(value, random)
    else:
        parent[path[-1]] = random.choice(_VALUES)
    return top, path


def _damaged_array(array, random):
    axis = random.randrange(array.ndim)
    size = array.shape[axis]
    match random.randrange(8):
        case 0 | 1:
            length = random.choice([0, 1, size - 1, size + 1, 2 * size])
            return array.take(np.arange(length) % size, axis)
        case 2:
            return random.choice(
                [array.ravel(), array.T, array[None], array[..., None], array[0, ...]]
            )
        case 3:
            return array.astype(random.choice(_TYPES))
        case 4:
            return np.flip(array, axis)
    changed, i = array.copy(), random.choice([0, -1, random.randrange(array.size)])
    number = random.choice([*NUMBERS[:-1], changed.flat[i] + 1, random.choice(changed.flat)])
    changed.flat[i] = np.array(number).astype(array.dtype)
    return changed
