"""Counts of n-grams, on the engine that the models use."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextword._core import ngram as core
from nextword.arrays import Ids, Integers
from nextword.estimator import Estimator, check_value
from nextword.progress import Bar
from nextword.text import BOUNDARY, Corpus, Sentence, Text
from nextword.text.corpus import as_corpus, require_words

_BLOCK_LINES = 1 << 18


class _Level(NamedTuple):
    """The n-grams of one order, sorted as in a model's trie."""

    families: NDArray[np.uint32]  # where the extensions of each shorter n-gram start
    symbols: NDArray[np.uint32]
    counts: NDArray[np.uint32]


class NgramCounts:
    """How often each n-gram of a text occurs; `count_ngrams` makes it.

    An n-gram is a string or a list of tokens. It may start with `<s>` and end with `</s>`.

    Attributes:
        order: The length of the longest n-grams.
        vocabulary: The text's words.
    """

    def __init__(self, corpus: Corpus, order: int, threads: int, progress: bool | None) -> None:
        self.order, self.vocabulary = order, corpus.vocabulary
        self._settings, self._threads = corpus.settings, threads
        with Bar("counting", len(corpus.ids) * order, progress, " n-grams") as bar:
            self._ids, levels = core.count(
                corpus.ids, len(self.vocabulary), order, threads, bar.update
            )
        self._symbols = np.argsort(self._ids).astype(np.uint32)
        self._levels = [_Level(*arrays) for arrays in levels]
        self._totals = [int(level.counts.sum()) for level in self._levels]

    def __repr__(self) -> str:
        return f"<NgramCounts up to order {self.order} of {self._totals[0]:,} tokens>"

    def count(self, ngram: Sentence) -> int:
        """How often it occurs."""
        return self._count(self._words(ngram))

    def frequency(self, ngram: Sentence) -> float:
        """Its share of the occurrences of all the n-grams of its length."""
        words = self._words(ngram)
        return self._count(words) / max(self._totals[len(words) - 1], 1)

    def conditional(self, ngram: Sentence, context: Sentence = "") -> float:
        """How often its last word follows the others: c(h w) / c(h), or 0 if h never occurs.

        The other words may be given apart: `conditional("other", "to the")`.
        """
        words = self._words([*self._settings.words(context), *self._words(ngram)])
        before = self._count(words[:-1]) if len(words) > 1 else self._totals[0]
        return self._count(words) / max(before, 1)

    def most_common(
        self, k: int | None = 10, order: int | None = None
    ) -> list[tuple[tuple[str, ...], int]]:
        """The k commonest n-grams of an order, by default the highest, with their counts."""
        check_value("order", order, int | None, {"at least": 1, "at most": self.order})
        n = order or self.order
        nodes = self._ranking(n, k, 1)
        ids, word = self._spell(n, nodes), self.vocabulary._table.word
        ngrams = (
            tuple("<s>" if i == BOUNDARY and at < n else word(i) for at, i in enumerate(row, 1))
            for row in ids.tolist()
        )
        return list(zip(ngrams, self._levels[n - 1].counts[nodes].tolist(), strict=True))

    def _lines(self, n: int, k: int | None, min_count: int) -> Iterator[bytes]:
        """`most_common` as blocks of text: each n-gram's words, a tab and its count."""
        ranking = self._ranking(n, k, min_count)
        for start in range(0, len(ranking), _BLOCK_LINES):
            nodes = ranking[start : start + _BLOCK_LINES]
            ids, counts = self._spell(n, nodes), self._levels[n - 1].counts[nodes]
            yield core.count_lines(self.vocabulary._table, ids, counts, self._threads)

    def _words(self, ngram: Sentence) -> list[str]:
        words = self._settings.words(ngram)
        if not 1 <= len(words) <= self.order:
            raise ValueError(
                f"{words} has {len(words)} words, but only n-grams of 1 to {self.order} are counted"
            )
        return words

    def _count(self, words: list[str]) -> int:
        if "</s>" in words[:-1]:
            return 0
        node = 0
        for at, word in enumerate(words):
            found = BOUNDARY if (at, word) == (0, "<s>") else self.vocabulary._table.find(word)
            if found < 0:
                return 0
            level, symbol = self._levels[at], self._symbols[found]
            begin, end = level.families[node : node + 2].tolist()
            node = begin + int(level.symbols[begin:end].searchsorted(symbol))
            if node == end or level.symbols[node] != symbol:
                return 0
        return int(level.counts[node])

    def _ranking(self, n: int, k: int | None, min_count: int) -> Integers:
        """Nodes, commonest first."""
        check_value("k", k, int | None, {"at least": 1})
        counts = self._levels[n - 1].counts
        if k is not None and k < len(counts):
            min_count = max(min_count, int(np.partition(counts, -k)[-k]))
        nodes = np.flatnonzero(counts >= min_count)
        return nodes[np.argsort(~counts[nodes], kind="stable")[:k]]

    def _spell(self, n: int, nodes: Integers) -> Ids:
        """A row of ids for each node."""
        ids = np.empty((len(nodes), n), np.int32)
        for at, level in reversed(list(enumerate(self._levels[:n]))):
            ids[:, at] = self._ids[level.symbols[nodes]]
            nodes = level.families.searchsorted(nodes.astype(np.uint32), "right") - 1
        return ids


def count_ngrams(
    text: Text, order: int, *, threads: int | None = None, progress: bool | None = None
) -> NgramCounts:
    """Counts a text's n-grams of every length up to `order`. None crosses the end of a line."""
    check_value("order", order, int, {"at least": 1, "at most": core.MAX_ORDER})
    Estimator(threads=threads, progress=progress)  # checks them
    corpus = require_words(as_corpus(text, None, threads, progress), "text to count")
    return NgramCounts(corpus, order, threads or 0, progress)
