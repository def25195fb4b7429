"""What the models share that apply word vectors to new text."""

from typing import Any

import numpy as np

from nextword.arrays import Doubles, Ids
from nextword.estimator import Estimator, not_fitted
from nextword.model import Model
from nextword.text import BOUNDARY, Corpus, Text, Tokenizer
from nextword.text.corpus import as_corpus
from nextword.text.tokenizer import Splitter
from nextword.vectors.word_vectors import WordVectors


class TextModel(Estimator, Model):
    """Keeps the settings of the text that it was fitted on, and reads later text with them."""

    _tokenizer: Tokenizer | None = None

    def _fitted_tokenizer(self) -> Tokenizer:
        if self._tokenizer is None:
            raise not_fitted(self)
        return self._tokenizer

    def _read(self, text: Text) -> Corpus:
        return as_corpus(text, self._fitted_tokenizer(), self.threads, self.progress)

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        """Takes the settings that `nextword.load` was given."""
        self._tokenizer = self._fitted_tokenizer().overridden(splitter, lowercase)


def require_vectors(vectors: Any) -> WordVectors:
    if not isinstance(vectors, WordVectors):
        raise TypeError(
            f"expected WordVectors, such as a trained model's .vectors, "
            f"not {type(vectors).__name__}"
        )
    return vectors


def row_of(vectors: WordVectors, word: str) -> int:
    """A word's row, or -1."""
    try:
        return vectors.index(word)
    except KeyError:
        return -1


def rows_for(corpus: Corpus, vectors: WordVectors) -> Ids:
    """For each of the corpus's ids, its row among the vectors, or -1."""
    rows = np.array([row_of(vectors, word) for word in corpus.vocabulary], np.int32)
    rows[BOUNDARY] = -1
    return rows


def some_rows_for(corpus: Corpus, vectors: WordVectors) -> Ids:
    """`rows_for`, for a text to fit on."""
    rows = rows_for(corpus, vectors)
    if not corpus.counts[rows >= 0].any():
        raise ValueError("no word of the text has a vector; check its language and letter case")
    return rows


def word_shares(corpus: Corpus, rows: Ids, vectors: WordVectors) -> Doubles:
    """For each vector, its word's share of the corpus's words."""
    counts = np.bincount(rows + 1, corpus.counts, len(vectors) + 1)[1:]
    return counts / float(len(corpus.ids) - corpus.counts[BOUNDARY])
