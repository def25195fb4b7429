"""A vector for a sentence, from those of its words."""

import contextlib
import dataclasses
from typing import Any, Self

import numpy as np

from nextword import kernels
from nextword._core import text as text_core
from nextword.arrays import Floats, Ids
from nextword.estimator import Estimator, setting
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State, checked
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Text, Tokenizer
from nextword.text.corpus import as_corpus
from nextword.vectors.cooccurrence import places_among
from nextword.vectors.sparse_matrix import SparseMatrix, principal_axes
from nextword.vectors.subwords import SubwordVectors, vectors_from_state
from nextword.vectors.text_model import (
    TextModel,
    require_vectors,
    rows_for,
    some_rows_for,
    word_shares,
)
from nextword.vectors.word_vectors import WordVectors


def mean_vectors(vectors: WordVectors, text: Text, *, threads: int | None = None) -> Floats:
    """For each line, the mean vector of those of its words that have one; or else zeros."""
    Estimator(threads=threads)  # checks it
    weights = np.ones(len(require_vectors(vectors)), np.float32)
    return _means(as_corpus(text, None, threads, None), vectors, weights, threads)


def _means(corpus: Corpus, vectors: WordVectors, weights: Floats, threads: int | None) -> Floats:
    """Each line's weighted sum of vectors, over their number. `weights` has one for each vector."""
    rows = rows_for(corpus, vectors)
    trained, unseen = np.flatnonzero(rows >= 0), _from_subwords(corpus, rows, vectors)
    weighted = vectors.matrix[rows[trained]] * weights[rows[trained], np.newaxis]
    table = np.vstack([np.zeros(vectors.dim, np.float32), weighted, *unseen.values()])
    places = places_among(np.append(trained, np.fromiter(unseen, np.int64)), corpus) + 1
    columns = text_core.map_ids(corpus.ids, places, threads or 0)
    ones = (columns > 0).astype(np.float32)
    sums = SparseMatrix(corpus.offsets, columns, ones, len(table)).times(table, threads)
    known = text_core.sum_lines(ones, corpus.offsets, threads or 0)
    sums /= np.fmax(known, 1, dtype=np.float32)[:, np.newaxis]
    return sums


def _from_subwords(corpus: Corpus, rows: Ids, vectors: WordVectors) -> dict[int, Floats]:
    """The vectors of those ids that have no row, but have subwords."""
    found: dict[int, Floats] = {}
    if isinstance(vectors, SubwordVectors):
        lacking = np.flatnonzero((rows < 0) & (corpus.counts > 0))
        for unseen in np.setdiff1d(lacking, [BOUNDARY, UNKNOWN]).tolist():
            with contextlib.suppress(KeyError):
                found[unseen] = vectors[corpus.vocabulary[unseen]]
    return found


@dataclasses.dataclass(eq=False, repr=False)
class SentenceVectors(TextModel):
    """Smooth inverse frequency weighting (Arora et al. 2017).

    A word with probability p has the weight `smoothing / (smoothing + p)` in its sentence's mean.
    An unseen word that has subwords has the weight 1. The directions that most sentences share are
    then removed.
    """

    kind = "sentence-vectors"

    vectors: WordVectors
    _: dataclasses.KW_ONLY
    smoothing: float = setting(1e-3, "A word this probable has half the weight.", above=0)
    components: int = setting(1, "Common directions to remove.", at_least=0)

    def __post_init__(self) -> None:
        self._vectors = require_vectors(self.vectors)

    @all_at_once
    def fit(self, text: Text, *, frequencies: Text | None = None) -> Self:
        """Finds the common directions of the lines of `text`, and returns the model.

        Words are counted in `frequencies`, such as the vectors' training text, or else in `text`.
        """
        vectors = require_vectors(self.vectors)
        corpus = counted = as_corpus(text, None, self.threads, self.progress)
        counted_rows = some_rows_for(corpus, vectors)
        if frequencies is not None:
            settings = None if isinstance(frequencies, Corpus) else corpus.settings
            counted = as_corpus(frequencies, settings, self.threads, self.progress)
            counted_rows = some_rows_for(counted, vectors)
        shares = word_shares(counted, counted_rows, vectors)
        weights = (self.smoothing / (self.smoothing + shares)).astype(np.float32)

        means = _means(corpus, vectors, weights, self.threads)
        spreads, axes = principal_axes(means, self.threads)
        if self.components and self.components >= np.count_nonzero(spreads):
            raise ValueError(
                f"the sentences span {np.count_nonzero(spreads)} directions, so removing "
                f"components={self.components} would leave nothing; lower it, or give more text"
            )
        self._common = np.ascontiguousarray(axes.T[: self.components], np.float32)
        self._vectors, self._weights, self._tokenizer = vectors, weights, corpus.settings
        return self

    @undisturbed
    def transform(self, text: Text) -> Floats:
        """A row for each line; zeros if none of its words has a vector."""
        means = _means(self._read(text), self._vectors, self._weights, self.threads)
        shared = kernels.matmul(means, self._common.T, threads=self.threads)
        means -= kernels.matmul(shared, self._common, threads=self.threads)
        return means

    def _saved_params(self) -> dict[str, Any]:
        return {"smoothing": self.smoothing, "components": self.components}

    def info(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "words": len(self._vectors),
            "dim": self._vectors.dim,
            **self._saved_params(),
        }

    def _to_state(self) -> State:
        return {
            "params": self._saved_params(),
            "text": self._fitted_tokenizer().to_state(),
            "vectors": self._vectors._to_state(),
            "weights": self._weights,
            "common": self._common,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(vectors_from_state(state["vectors"]), **state["params"])
        model._weights = checked(state, "weights", np.float32, len(model.vectors))
        model._common = checked(state, "common", np.float32, None, model.vectors.dim)
        model._tokenizer = Tokenizer.from_state(state["text"])
        return model
