"""Preparing a corpus and the settings for the core's estimator."""

import itertools
import numbers
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from nextword._core import text as core
from nextword.text import BOUNDARY, Corpus, Vocabulary


def thresholds(prune: Sequence[int] | None, order: int) -> list[int]:
    """A count for each order. The last one given holds for all higher orders, as in lmplz."""
    counts = [0] if prune is None or len(prune) == 0 else list(prune)
    if not all(isinstance(c, numbers.Integral) and 0 <= c < 2**63 for c in counts):
        raise ValueError(f"prune must hold counts of 0 or more, such as [0, 0, 1], not {prune!r}")
    if len(counts) > order:
        raise ValueError(f"prune has {len(counts)} counts, but the order is only {order}")
    if counts != sorted(counts):
        raise ValueError(f"prune must not fall from one order to the next, as {prune!r} does")
    return counts + counts[-1:] * (order - len(counts))


def check_fallback(discounts: Sequence[float]) -> None:
    """Each discount must take something from its count, and no more than there is."""
    if len(discounts) != 3 or not all(
        isinstance(discount, numbers.Real) and 0 < float(discount) <= count
        for count, discount in enumerate(discounts, 1)
    ):
        raise ValueError(
            "discount_fallback must be 3 numbers above 0, and at most 1, 2 and 3 in turn, "
            f"not {discounts!r}"
        )


def kept_words_first(
    corpus: Corpus, threshold: int, limit: Collection[str] | None, threads: int | None
) -> tuple[Corpus, Vocabulary]:
    """The words that survive pruning, and the corpus renumbered so that they come first."""
    if threshold == 0 and limit is None:
        return corpus, corpus.vocabulary
    kept = corpus.counts > threshold
    if limit is not None:
        kept &= np.isin(np.arange(len(kept)), corpus.vocabulary.encode(limit))
    kept[: BOUNDARY + 1] = True
    ranking = np.argsort(~kept, kind="stable").astype(np.int32)
    table = corpus.vocabulary._table
    renumbered = corpus.over(Vocabulary._wrap(table.subset(ranking)), threads)
    return renumbered, Vocabulary._wrap(table.subset(ranking[: np.count_nonzero(kept)]))


def joined(first: Corpus, second: Corpus, threads: int | None) -> Corpus:
    """One corpus after another, over the words of both."""
    words = Vocabulary(itertools.chain(first.vocabulary, second.vocabulary))
    counts = np.zeros(len(words), np.int64)
    for corpus in (first, second):
        counts[words.ids_of(corpus.vocabulary, threads)] += corpus.counts
    ranked = Vocabulary._wrap(words._table.subset(words._table.by_frequency(counts)))
    ids = first._workspace.empty(len(first.ids) + len(second.ids), np.int32)
    for corpus, place in zip((first, second), np.split(ids, [len(first.ids)]), strict=True):
        mapping = ranked.ids_of(corpus.vocabulary, threads)
        core.map_ids_into(corpus.ids, mapping, place, threads or 0)
    offsets = first._workspace.empty(len(first) + len(second) + 1, np.int64)
    offsets[: len(first)] = first.offsets[:-1]
    np.add(second.offsets, len(first.ids), out=offsets[len(first) :])
    return first._like(ranked, counts[words.ids_of(ranked, threads)], ids, offsets)


def add_bases(levels: list[dict[str, Any]], words: int) -> None:
    """Completes the levels that have 2^32 children or more, of whose numbers they hold 32 bits.

    A context has at most `words` children, so those of a block of contexts number less than that.
    """
    for level, children in itertools.pairwise(levels):
        if len(children["log_probs"]) >= 2**32:
            level["block_bits"] = bits = 32 - words.bit_length()
            steps = np.diff(level["contexts"][:: 1 << bits, 0], prepend=np.uint32(0))
            level["bases"] = np.cumsum(steps, dtype=np.int64)
