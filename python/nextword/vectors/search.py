"""The exact search for the words nearest to queries."""

import dataclasses
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core import word_vectors as core
from nextword.arrays import Floats, Ids
from nextword.estimator import check_value

Method = Literal["3cosadd", "3cosmul"]
"""How a word's cosines with the terms of a query make its score (Levy and Goldberg 2014)."""

NO_ROW = -1


class Neighbours(NamedTuple):
    """Each array has a row for each query, with the nearest word first."""

    words: NDArray[np.object_]
    rows: Ids
    cosines: Floats


@dataclasses.dataclass(frozen=True)
class Candidates:
    """The vectors that may answer. If there are `forms`, a row is excluded as `forms[row]`."""

    matrix: Floats
    inverse_lengths: Floats
    forms: ArrayLike = ()

    def __len__(self) -> int:
        return len(self.matrix)

    def nearest(
        self,
        terms: Floats,
        members: ArrayLike,
        excluded: ArrayLike,
        k: int,
        *,
        positives: int = 1,
        method: Method = "3cosadd",
        threads: int | None = None,
    ) -> tuple[Ids, Floats]:
        """Each query's best rows and their scores; `NO_ROW` where the candidates run out.

        Args:
            terms: Vectors at unit length.
            members: For each query, its rows of `terms`; the first `positives` are positive.
            excluded: For each query, the rows that cannot answer it.
        """
        check_value("k", k, int, {"at least": 1})
        return core.nearest(
            self.matrix,
            self.inverse_lengths,
            np.asarray(self.forms, np.int32),
            terms,
            np.asarray(members, np.int32),
            positives,
            np.asarray(excluded, np.int32),
            method == "3cosmul",
            min(k, len(self)),
            threads or 0,
        )


def check_method(method: Method) -> None:
    """Refuses a name that is not one of the methods."""
    check_value("method", method, Method, {})


def directions(vectors: ArrayLike) -> Floats:
    """The rows of some queries, at unit length."""
    wide = np.asarray(vectors, np.float64)
    lengths = np.sqrt(np.einsum("ij,ij->i", wide, wide))
    usable = (lengths > 0) & (lengths < np.inf)
    if not usable.all():
        which = "the query" if len(wide) == 1 else f"vector {usable.argmin()} of the query"
        raise ValueError(f"{which} has no direction: it is zero or not finite, or its words cancel")
    unit: Floats = (wide / lengths[:, np.newaxis]).astype(np.float32)
    return unit
