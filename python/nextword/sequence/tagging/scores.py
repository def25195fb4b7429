"""How well tags agree with the true ones, word by word and span by span."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nextword.arrays import Ids, Integers
from nextword.sequence.tagging.examples import Tag

_SPAN_TAG = re.compile(r"O|[BIESLU](-.+)?")


@dataclasses.dataclass(frozen=True)
class TagEvaluation:
    """What `Tagger.evaluate` returns. The shares are from 0 to 1.

    Attributes:
        accuracy: The share of the tokens that got their true tag.
        tokens: How many were tagged.
        unseen_accuracy: The same over words that the training data lacked; None with none.
        unseen: How many tokens are such words.
        span_f1: For BIO, BIOES or BILOU tags, the F1 of whole spans; None for other tags.
        span_precision: The share of the predicted spans whose type and both ends are right.
        span_recall: The share of the true spans that were predicted so.
    """

    accuracy: float
    tokens: int
    unseen_accuracy: float | None
    unseen: int
    span_f1: float | None = None
    span_precision: float | None = None
    span_recall: float | None = None


def compare(
    predicted: Ids, true: Ids, names: Sequence[Tag], offsets: Integers, unseen: NDArray[np.bool_]
) -> TagEvaluation:
    """Both arrays index `names`, and `offsets` cuts them into sentences."""
    right, count = predicted == true, int(unseen.sum())
    unseen_accuracy = float(right[unseen].mean()) if count else None
    result = TagEvaluation(float(right.mean()), len(true), unseen_accuracy, count)
    tags = list(map(str, names))
    if not all(map(_SPAN_TAG.fullmatch, tags)):
        return result
    found, wanted = _spans(predicted, tags, offsets), _spans(true, tags, offsets)
    shared = len(found & wanted)
    return dataclasses.replace(
        result,
        span_f1=2 * shared / max(len(found) + len(wanted), 1),
        span_precision=shared / max(len(found), 1),
        span_recall=shared / max(len(wanted), 1),
    )


def _spans(ids: Ids, tags: list[str], offsets: Integers) -> set[tuple[int, int, int]]:
    """Each span's first and last place, and its type. As in conlleval, a stray I- starts one."""

    def marked(letters: str) -> NDArray[np.bool_]:
        return np.array([tag[0] in letters for tag in tags])[ids]

    types = np.unique([tag[1:] for tag in tags], return_inverse=True)[1][ids]
    joined = np.zeros(len(ids) + 1, np.bool_)  # to the step before
    joined[1:-1] = marked("BI")[:-1] & marked("IEL")[1:] & (types[:-1] == types[1:])
    joined[offsets] = False
    inside = ~marked("O")
    firsts, lasts = np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:])
    return set(zip(firsts.tolist(), lasts.tolist(), types[firsts].tolist(), strict=True))
