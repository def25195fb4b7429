"""What a word's spelling says about it: inputs that let rare words learn from common ones."""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from nextword.arrays import Ids

Feature = str | Callable[[str], Hashable]
"""The name of a built-in feature, or a function from a word to its class."""


class _Kinds(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        self[code] = "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c
        return self[code]


_KINDS = _Kinds()


def shape(word: str) -> str:
    """The kinds of character, with runs written once: "Xx" for London, "d.d" for 3.14."""
    return "".join([kind for kind, _ in itertools.groupby(word.translate(_KINDS))])


def _letters(part: slice) -> Callable[[str], str]:
    return lambda word: word.lower()[part]


_BUILT_IN: dict[str, list[Callable[[str], Hashable]]] = {
    "shape": [shape],
    "affixes": [
        *(_letters(slice(-n, None)) for n in (1, 2, 3, 4)),
        *(_letters(slice(n)) for n in (1, 3, 5)),
    ],
}


def functions(features: Sequence[Feature]) -> list[Callable[[str], Hashable]]:
    """The functions that features stand for."""
    if isinstance(features, str) or not isinstance(features, Sequence):
        raise TypeError(f"features must be a list, such as ['shape', len], not {features!r}")
    for feature in features:
        if not callable(feature) and feature not in list(_BUILT_IN):
            names = ", ".join(map(repr, _BUILT_IN))
            raise ValueError(f"a feature must be {names} or a function of a word, not {feature!r}")
    return [f for one in features for f in (_BUILT_IN[one] if isinstance(one, str) else [one])]


def feature_ids(words: Iterable[str], features: Sequence[Feature]) -> Ids:
    """For each word and function, a number for its value: 0 if no other word has that value."""
    chosen = functions(features)
    rows = [list(enumerate(function(word) for function in chosen)) for word in words]
    counts = Counter(itertools.chain.from_iterable(rows))
    ids = {value: i for i, value in enumerate((v for v, n in counts.items() if n > 1), 1)}
    return np.array([[ids.get(value, 0) for value in row] for row in rows], np.int32)
