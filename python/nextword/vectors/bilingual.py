"""Two languages in one space."""

import dataclasses
import functools
from collections import defaultdict
from typing import Any, Self

import numpy as np

from nextword import kernels
from nextword.arrays import Floats, Ids, Integers
from nextword.estimator import Estimator
from nextword.model import Model
from nextword.storage import State
from nextword.text import Text, Token
from nextword.text.tokenizer import spelling
from nextword.vectors import parallel_text
from nextword.vectors.geometry import best_rotation, centred, unit_rows, with_matrix
from nextword.vectors.parallel_text import Dictionary
from nextword.vectors.search import NO_ROW, Candidates
from nextword.vectors.sentences import SentenceVectors
from nextword.vectors.text_model import require_vectors, row_of
from nextword.vectors.word2vec import Word2Vec
from nextword.vectors.word_vectors import WordVectors

_NEIGHBOURS = 10
_REWEIGHTINGS = 2
_REFINEMENTS, _REFINED_WORDS = 3, 10_000


@dataclasses.dataclass(frozen=True)
class TranslationResult:
    """`correct` of the `answered` words got a listed translation; `total` has those left out."""

    correct: int
    answered: int
    total: int

    @property
    def precision(self) -> float:
        return self.correct / self.answered

    def __str__(self) -> str:
        return f"precision {self.precision:.1%} on {self.answered:,} of {self.total:,} words"


class Bilingual(Model):
    """The vectors of two languages, which already share a space. The class methods make them so.

    Words are translated by CSLS (Conneau et al. 2017): twice the cosine, less each word's mean
    cosine with its 10 nearest in the other language. That holds back words that are near to all.
    """

    kind = "bilingual"

    def __init__(self, source: WordVectors, target: WordVectors, *, threads: int | None = None):
        if require_vectors(source).dim != require_vectors(target).dim:
            raise ValueError(
                f"the source has {source.dim} dimensions and the target {target.dim}; "
                "train both with the same dim"
            )
        self._source, self._target = source, target
        self._threads = Estimator(threads=threads).threads

    @property
    def source(self) -> WordVectors:
        """The vectors of the language to translate from."""
        return self._source

    @property
    def target(self) -> WordVectors:
        """The vectors of the language to translate into."""
        return self._target

    @classmethod
    def from_dictionary(
        cls,
        source: WordVectors,
        target: WordVectors,
        dictionary: Dictionary,
        *,
        threads: int | None = None,
    ) -> Self:
        """Rotates the source's vectors so that words come nearest to their translations."""
        apart = cls(source, target, threads=threads)._centred()
        rows = apart._known(parallel_text.word_pairs(dictionary))
        return apart._rotated(*apart._vectors_of(rows), "pairs of words with vectors")._refined(
            rows
        )

    @classmethod
    def from_parallel_text(
        cls,
        source: WordVectors,
        target: WordVectors,
        source_text: Text,
        target_text: Text,
        *,
        threads: int | None = None,
    ) -> Self:
        """Rotates the source's vectors so that sentences come nearest to their translations."""
        apart = cls(source, target, threads=threads)._centred()
        texts = parallel_text.read_parallel(source_text, target_text, threads, None)
        x, y = (
            unit_rows(SentenceVectors(vectors, components=0, threads=threads).fit(t).transform(t))
            for vectors, t in zip((apart.source, apart.target), texts, strict=True)
        )
        mapped = apart._rotated(x - x.mean(axis=0), y - y.mean(axis=0), "pairs of sentences")
        return mapped._refined(np.empty((0, 2), np.int64))

    @classmethod
    def train_jointly(cls, source_text: Text, target_text: Text, **settings: Any) -> Self:
        """Trains one `Word2Vec`, with these settings, on each line mixed with its translation.

        `window` counts the words of both languages, so it is 10 by default.
        """
        model = Word2Vec(**{"window": 10, **settings})
        if model.pretrained is not None:
            raise ValueError(
                "joint training starts afresh; map pretrained vectors with from_parallel_text"
            )
        texts = parallel_text.read_parallel(source_text, target_text, model.threads, model.progress)
        both = model.fit(parallel_text.interleave(*texts)).vectors
        sides = []
        for tag, text in zip(parallel_text.TAGS, texts, strict=True):
            tagged = [word for word in both if word.startswith(tag)]
            if not tagged:
                raise ValueError(
                    f"one text has no word that occurs min_count={model.min_count} times; lower it"
                )
            words = [word.removeprefix(tag) for word in tagged]
            sides.append(WordVectors(words, both[tagged], lowercase=text.settings.lowercase))
        return cls(*sides, threads=model.threads)._centred()

    def _centred(self) -> Self:
        source, target = (with_matrix(v, centred(v.matrix)) for v in (self.source, self.target))
        return type(self)(source, target, threads=self._threads)

    def _rotated(self, x: Floats, y: Floats, what: str) -> Self:
        """Turns the source so that the rows of `x` come nearest to those of `y`.

        Pairs that still lie apart, as when a dictionary means another sense, then count for less.
        """
        if len(x) < self.source.dim:
            raise ValueError(
                f"a map in {self.source.dim} dimensions needs at least as many {what}, "
                f"and there are {len(x)}"
            )
        rotation = best_rotation(x, y, self._threads)
        for _ in range(_REWEIGHTINGS):
            fits = np.einsum("ij,ij->i", kernels.matmul(x, rotation, threads=self._threads), y)
            rotation = best_rotation(x * fits.clip(0)[:, np.newaxis] ** 2, y, self._threads)
        source = with_matrix(
            self.source, kernels.matmul(self.source.matrix, rotation, threads=self._threads)
        )
        return type(self)(source, self.target, threads=self._threads)

    def _refined(self, given: Integers) -> Self:
        """Rotates again, for these pairs of rows and those that are each other's best translation.

        This is the refinement of Conneau et al. (2017), among the commonest words.
        """
        both = self
        for _ in range(_REFINEMENTS):
            sides = (vectors.first(_REFINED_WORDS) for vectors in (both.source, both.target))
            common = type(self)(*sides, threads=self._threads)
            there, back = (
                b._best(b.source.matrix, 1)[0][:, 0] for b in (common, common.reversed())
            )
            mutual = np.flatnonzero(back[there] == np.arange(len(there)))
            rows = np.concatenate([given, np.column_stack([mutual, there[mutual]])])
            if len(rows) < self.source.dim:
                break
            both = both._rotated(*both._vectors_of(rows), "pairs of words")
        return both

    def _vectors_of(self, rows: Integers) -> tuple[Floats, Floats]:
        return self.source.matrix[rows[:, 0]], self.target.matrix[rows[:, 1]]

    def _known(self, pairs: list[tuple[str, str]]) -> Integers:
        """The two rows of each pair whose words both have vectors."""
        rows = [(row_of(self.source, word), row_of(self.target, other)) for word, other in pairs]
        known = [pair for pair in rows if min(pair) >= 0]
        if not known:
            raise ValueError(
                f"none of the dictionary's {len(pairs):,} pairs has vectors for both its words; "
                "check their letter case, and that the source language comes first"
            )
        return np.array(known)

    def reversed(self) -> Self:
        """The same space, for translating the other way."""
        return type(self)(self.target, self.source, threads=self._threads)

    def translate(self, word: Token, k: int = 10) -> list[tuple[str, float]]:
        """The `k` best translations, with their CSLS scores."""
        query = unit_rows(self.source[spelling(word)][np.newaxis])
        [rows], [scores] = self._best(query, k)
        scores -= self._crowding(query, self.target)
        return [(self.target.words[row], float(s)) for row, s in zip(rows, scores, strict=True)]

    def evaluate(self, dictionary: Dictionary, k: int = 1) -> TranslationResult:
        """How many words have a listed translation among their `k` best.

        A word is left out unless it and one of its translations have vectors.
        """
        pairs = parallel_text.word_pairs(dictionary)
        right = defaultdict(set)
        for word, translation in self._known(pairs).tolist():
            right[word].add(translation)
        queries = unit_rows(self.source.matrix[list(right)])
        found = self._best(queries, k)[0].tolist()
        correct = sum(bool(r.intersection(f)) for r, f in zip(right.values(), found, strict=True))
        distinct = {row if (row := row_of(self.source, w)) >= 0 else w for w, _ in pairs}
        return TranslationResult(correct, len(right), len(distinct))

    @functools.cached_property
    def _crowded_targets(self) -> Candidates:
        """Each target word's direction, and then its mean cosine with the nearest source words."""
        unit = unit_rows(self.target.matrix)
        extended = np.column_stack([unit, self._crowding(unit, self.source)])
        return Candidates(extended, np.ones(len(unit), np.float32))

    def _crowding(self, unit: Floats, others: WordVectors) -> Floats:
        cosines = self._nearest(unit, others._candidates(None), _NEIGHBOURS)[1]
        means: Floats = cosines.mean(axis=1)
        return means

    def _best(self, unit: Floats, k: int) -> tuple[Ids, Floats]:
        """The rows of the best translations, and their scores but for the queries' own crowding."""
        queries = np.column_stack([2 * unit, np.full(len(unit), -1, np.float32)])
        return self._nearest(queries, self._crowded_targets, k)

    def _nearest(self, queries: Floats, among: Candidates, k: int) -> tuple[Ids, Floats]:
        each = np.arange(len(queries))[:, np.newaxis]
        return among.nearest(queries, each, np.full_like(each, NO_ROW), k, threads=self._threads)

    def info(self) -> dict[str, Any]:
        sizes = {"source_words": len(self.source), "target_words": len(self.target)}
        return {"kind": self.kind, **sizes, "dim": self.source.dim}

    def _to_state(self) -> State:
        return {"source": self.source._to_state(), "target": self.target._to_state()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(*(WordVectors._from_state(state[side]) for side in ("source", "target")))
