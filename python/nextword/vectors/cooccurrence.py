"""Counts of words near each other, and their pointwise mutual information."""

import dataclasses
from typing import Literal

import numpy as np

from nextword._core import derived as core
from nextword.arrays import Ids, Integers
from nextword.estimator import Estimator, check_value
from nextword.progress import Bar
from nextword.text import BOUNDARY, Corpus, Text
from nextword.text.corpus import as_corpus, require_words
from nextword.vectors.sparse_matrix import SparseMatrix

Weighting = Literal["flat", "linear", "harmonic"]
WINDOW_LIMIT = 1 << 16


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Cooccurrences:
    """`matrix` is symmetric, with a row and a column for each of `words`, commonest first."""

    words: list[str]
    matrix: SparseMatrix

    def __repr__(self) -> str:
        return f"<Cooccurrences of {len(self.words):,} words in {len(self.matrix.values):,} pairs>"

    def ppmi(
        self, shift: float = 1, context_exponent: float = 0.75, threads: int | None = None
    ) -> SparseMatrix:
        """`max(0, log(P(c | w) / P(c)) - log(shift))` (Levy and Goldberg 2014).

        P(c) is in proportion to c's total count to the power `context_exponent`.
        """
        check_value("shift", shift, float, {"above": 0})
        check_value("context_exponent", context_exponent, float, {"at least": 0, "at most": 1})
        Estimator(threads=threads)  # checks it
        totals = self.matrix.row_sums()
        seen = totals > 0
        smoothed = totals[seen] ** context_exponent
        by_row, by_column = np.zeros((2, len(totals)), np.float32)
        by_row[seen], by_column[seen] = 1 / (shift * totals[seen]), smoothed.sum() / smoothed
        logs = core.positive_logs(self.matrix._arrays, by_row, by_column, threads or 0)
        return SparseMatrix(*logs, len(totals))


def count_cooccurrences(
    text: Text,
    window: int = 5,
    *,
    weighting: Weighting = "flat",
    min_count: int = 1,
    max_vocab: int | None = None,
    sample: float = 0,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Cooccurrences:
    """Counts the pairs of words that are at most `window` apart on a line, in both orders.

    Args:
        weighting: At distance d a pair counts 1 if "flat", `(window + 1 - d) / window` if
            "linear", as in word2vec on average, and `1 / d` if "harmonic", as in GloVe.
        min_count: Rarer words are removed before windows are formed.
        max_vocab: So are all but this many of the commonest.
        sample: Words above this share of the text are thinned out, as in word2vec; 0 keeps all.
    """
    check_value("window", window, int, {"at least": 1, "at most": WINDOW_LIMIT})
    check_value("weighting", weighting, Weighting, {})
    check_value("sample", sample, float, {"at least": 0, "below": 1})
    check_value("seed", seed, int, {"at least": 0, "below": 1 << 63})
    Estimator(threads=threads, progress=progress)  # checks them
    corpus = as_corpus(text, None, threads, progress)
    chosen = commonest(corpus, min_count, max_vocab)
    matrix = count_pairs(corpus, chosen, window, weighting, sample, seed, threads, progress)
    return Cooccurrences([corpus.vocabulary[i] for i in chosen.tolist()], matrix)


def commonest(corpus: Corpus, min_count: int, max_vocab: int | None) -> Integers:
    """The ids of the words to keep, commonest first."""
    check_value("min_count", min_count, int, {"at least": 1})
    check_value("max_vocab", max_vocab, int | None, {"at least": 1})
    counts = require_words(corpus, "text").counts.copy()
    counts[BOUNDARY] = 0
    kept = np.flatnonzero(counts >= min_count)
    if len(kept) == 0:
        raise ValueError(f"no word occurs min_count={min_count} times; lower it")
    return kept[np.argsort(-counts[kept], kind="stable")[:max_vocab]]


def count_pairs(
    corpus: Corpus,
    chosen: Integers,
    window: int,
    weighting: Weighting,
    sample: float,
    seed: int,
    threads: int | None,
    progress: bool | None,
) -> SparseMatrix:
    """The co-occurrences of the words with the `chosen` ids, in that order."""
    distances = np.arange(1.0, window + 1)
    weights = {"flat": distances**0, "linear": distances[::-1] / window, "harmonic": 1 / distances}
    rows, counts = places_among(chosen, corpus), corpus.counts[chosen]
    with Bar("co-occurrences", None if sample else int(counts.sum()), progress) as bar:
        arrays = core.count_neighbours(
            corpus.ids, rows, counts, weights[weighting], sample, seed, threads or 0, bar.update
        )
    return SparseMatrix(*arrays, len(chosen))


def places_among(chosen: Integers, corpus: Corpus) -> Ids:
    """For each of the corpus's ids, its place among the chosen ones, or -1."""
    places = np.full(len(corpus.vocabulary), -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places
