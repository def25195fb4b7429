"""A vector for a sentence, from those of its words."""

import dataclasses
from typing import Any, Self

import numpy as np

from nextword import kernels
from nextword._core import text as text_core
from nextword.arrays import Floats, Ids
from nextword.estimator import Estimator, setting
from nextword.storage import State
from nextword.text import Corpus, Text, Tokenizer
from nextword.text.corpus import as_corpus
from nextword.vectors.sparse_matrix import SparseMatrix, principal_axes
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
    corpus = as_corpus(text, None, threads, None)
    return _means(corpus, rows_for(corpus, vectors), vectors, weights, threads)


def _means(
    corpus: Corpus, rows: Ids, vectors: WordVectors, weights: Floats, threads: int | None
) -> Floats:
    """Each line's weighted sum of vectors, over their number. `weights` has one for each vector."""
    columns = text_core.map_ids(corpus.ids, rows, threads or 0)
    known = text_core.sum_lines((columns >= 0).astype(np.float32), corpus.offsets, threads or 0)
    values = np.where(rows >= 0, weights[rows], np.float32(0))[corpus.ids]
    lines = SparseMatrix(corpus.offsets, np.maximum(columns, 0, out=columns), values, len(vectors))
    sums = lines.times(vectors.matrix, threads)
    sums /= np.fmax(known, 1, dtype=np.float32)[:, np.newaxis]
    return sums


@dataclasses.dataclass(eq=False, repr=False)
class SentenceVectors(TextModel):
    """Smooth inverse frequency weighting (Arora et al. 2017).

    A word with probability p has the weight `smoothing / (smoothing + p)` in its sentence's mean.
    The directions that most sentences share are then removed.
    """

    kind = "sentence-vectors"

    vectors: WordVectors
    _: dataclasses.KW_ONLY
    smoothing: float = setting(1e-3, "A word this probable has half the weight.", above=0)
    components: int = setting(1, "Common directions to remove.", at_least=0)

    def __post_init__(self) -> None:
        self._vectors = require_vectors(self.vectors)

    def fit(self, text: Text, *, frequencies: Text | None = None) -> Self:
        """Finds the common directions of the lines of `text`, and returns the model.

        Words are counted in `frequencies`, such as the vectors' training text, or else in `text`.
        """
        vectors = require_vectors(self.vectors)
        corpus = counted = as_corpus(text, None, self.threads, self.progress)
        rows = counted_rows = some_rows_for(corpus, vectors)
        if frequencies is not None:
            settings = None if isinstance(frequencies, Corpus) else corpus.settings
            counted = as_corpus(frequencies, settings, self.threads, self.progress)
            counted_rows = some_rows_for(counted, vectors)
        shares = word_shares(counted, counted_rows, vectors)
        weights = (self.smoothing / (self.smoothing + shares)).astype(np.float32)

        means = _means(corpus, rows, vectors, weights, self.threads)
        spreads, axes = principal_axes(means, self.threads)
        if self.components and self.components >= np.count_nonzero(spreads):
            raise ValueError(
                f"the sentences span {np.count_nonzero(spreads)} directions, so removing "
                f"components={self.components} would leave nothing; lower it, or give more text"
            )
        self._common = np.ascontiguousarray(axes.T[: self.components], np.float32)
        self._vectors, self._weights, self._tokenizer = vectors, weights, corpus.settings
        return self

    def transform(self, text: Text) -> Floats:
        """A row for each line; zeros if none of its words has a vector."""
        corpus, vectors = self._read(text), self._vectors
        means = _means(corpus, rows_for(corpus, vectors), vectors, self._weights, self.threads)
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
            "vectors": WordVectors._to_state(self._vectors),  # without any subwords
            "weights": self._weights,
            "common": self._common,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(WordVectors._from_state(state["vectors"]), **state["params"])
        model._weights = state["weights"].reshape(len(model.vectors))
        model._common = state["common"].reshape(len(state["common"]), model.vectors.dim)
        model._tokenizer = Tokenizer.from_state(state["text"])
        return model
