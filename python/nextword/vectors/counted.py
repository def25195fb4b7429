"""Vectors from counts and a truncated SVD: of words near words, and of words in documents."""

import dataclasses
from typing import Any, Self

import numpy as np

from nextword._core import derived as core
from nextword._core import text as text_core
from nextword.arrays import Floats, Ids
from nextword.estimator import Estimator, not_fitted, setting
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State, checked
from nextword.text import Corpus, Text, Tokenizer
from nextword.text.corpus import as_corpus
from nextword.vectors import cooccurrence
from nextword.vectors.cooccurrence import Weighting
from nextword.vectors.sparse_matrix import SparseMatrix, truncated_svd
from nextword.vectors.text_model import TextModel, rows_for
from nextword.vectors.word_vectors import WordVectors
from nextword.workspace import require_room


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class _Factorising(Estimator):
    """Gives each word its row of `U * S**power`, from the SVD of a matrix with a row for each."""

    dim: int = setting(100, "Numbers in each vector.", at_least=1, at_most=4096)
    min_count: int = setting(5, "Keep only the words seen this often.", at_least=1)
    max_vocab: int | None = setting(None, "Keep only this many words.", at_least=1)
    power: float = setting(
        0.5, "Scale dimensions by their singular values to this power.", at_least=0, at_most=1
    )
    iterations: int = setting(5, "More of them make the SVD more exact.", at_least=0)
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __post_init__(self) -> None:
        self._factors: tuple[WordVectors, Floats] | None = None

    @property
    def vectors(self) -> WordVectors:
        """The words' vectors, commonest first."""
        return self._require_factors()[0]

    @property
    def singular_values(self) -> Floats:
        """One for each dimension, largest first."""
        return self._require_factors()[1]

    def _require_factors(self) -> tuple[WordVectors, Floats]:
        if self._factors is None:
            raise not_fitted(self)
        return self._factors

    def _factorise(self, words: list[str], matrix: SparseMatrix, lowercase: bool) -> None:
        what = f"factorising {len(words):,} words in {self.dim:,} dimensions"
        require_room(
            4 * (len(words) + matrix.width) * min(self.dim, len(words)),
            what,
            "lower dim or max_vocab",
        )
        left, values = truncated_svd(
            matrix,
            self.dim,
            iterations=self.iterations,
            seed=self.seed,
            threads=self.threads,
            progress=self.progress,
        )
        self._factors = WordVectors(words, left * values**self.power, lowercase=lowercase), values


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class PPMI(_Factorising):
    """Word vectors from shifted positive pointwise mutual information (Levy and Goldberg 2014)."""

    window: int = setting(
        5, "Neighbours on each side of a word.", at_least=1, at_most=cooccurrence.WINDOW_LIMIT
    )
    weighting: Weighting = setting("flat", "How a neighbour's weight falls with distance.")
    sample: float = setting(
        0.0, "Thin out words above this share of the text; 0 keeps all.", at_least=0, below=1
    )
    shift: float = setting(1.0, "Subtract the logarithm of this from each PMI.", above=0)
    context_exponent: float = setting(
        0.75, "Contexts' counts are raised to this power.", at_least=0, at_most=1
    )

    @all_at_once
    def fit(self, text: Text) -> Self:
        """Counts and factorises, and returns the model."""
        corpus = as_corpus(text, None, self.threads, self.progress)
        names = ("weighting", "min_count", "max_vocab", "sample", "seed", "threads", "progress")
        options = {name: getattr(self, name) for name in names}
        counts = cooccurrence.count_cooccurrences(corpus, self.window, **options)
        words, matrix = counts.words, counts.ppmi(self.shift, self.context_exponent, self.threads)
        del counts
        if len(matrix.values) == 0:
            raise ValueError(
                f"no two words on a line have a PMI above log(shift={self.shift}); "
                "give a sentence a line, or lower shift, min_count or sample"
            )
        self._factorise(words, matrix, corpus.settings.lowercase)
        return self


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class LSA(_Factorising, TextModel):
    """Latent semantic analysis (Deerwester et al. 1990), in which each line is a document.

    A word that occurs n times in a document, and in m of all N, has the weight
    `(1 + ln n) * (1 + ln((1 + N) / (1 + m)))`. Each document is then scaled to unit length.
    """

    kind = "lsa"

    @all_at_once
    def fit(self, text: Text) -> Self:
        """Counts and factorises, and returns the model."""
        corpus = as_corpus(text, None, self.threads, self.progress)
        chosen = cooccurrence.commonest(corpus, self.min_count, self.max_vocab)
        counts = self._count(corpus, cooccurrence.places_among(chosen, corpus), len(chosen))
        documents = np.count_nonzero(np.diff(corpus.offsets))
        containing = text_core.count_ids(counts.columns, counts.width)
        rarities = (1 + np.log((1 + documents) / (1 + containing))).astype(np.float32)
        words = [corpus.vocabulary[i] for i in chosen.tolist()]
        by_word = _weighted(counts, rarities).transposed(self.threads)
        del counts
        self._factorise(words, by_word, corpus.settings.lowercase)
        scales = self.singular_values**self.power
        self._scales = np.reciprocal(scales, out=scales, where=scales > 0)
        self._rarities, self._tokenizer = rarities, corpus.settings
        return self

    @undisturbed
    def transform(self, text: Text) -> Floats:
        """A row for each line: its weighted words, projected on the singular vectors."""
        corpus, vectors = self._read(text), self.vectors
        counts = self._count(corpus, rows_for(corpus, vectors), len(vectors))
        documents = _weighted(counts, self._rarities).times(vectors.matrix, self.threads)
        documents *= self._scales
        return documents

    def _count(self, corpus: Corpus, rows: Ids, width: int) -> SparseMatrix:
        """How often each word that has a row occurs on each line."""
        columns = text_core.map_ids(corpus.ids, rows, self.threads or 0)
        ones = (columns >= 0).astype(np.float32)
        tokens = corpus.offsets, np.maximum(columns, 0, out=columns), ones
        return SparseMatrix(*core.merge_entries(tokens, width, self.threads or 0), width)

    def info(self) -> dict[str, Any]:
        return {"kind": self.kind, "words": len(self.vectors), **self._saved_params()}

    def _to_state(self) -> State:
        return {
            "params": self._saved_params(),
            "text": self._fitted_tokenizer().to_state(),
            "vectors": self.vectors._to_state(),
            "singular_values": self.singular_values,
            "scales": self._scales,
            "rarities": self._rarities,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, vectors = cls(**state["params"]), WordVectors._from_state(state["vectors"])
        model._factors = vectors, checked(state, "singular_values", np.float32, vectors.dim)
        model._scales = checked(state, "scales", np.float32, vectors.dim)
        model._rarities = checked(state, "rarities", np.float32, len(vectors))
        model._tokenizer = Tokenizer.from_state(state["text"])
        return model


def _weighted(counts: SparseMatrix, rarities: Floats) -> SparseMatrix:
    weights = (1 + np.log(counts.values)) * rarities[counts.columns]
    lengths = np.sqrt(dataclasses.replace(counts, values=weights**2).row_sums(), dtype=np.float32)
    weights /= np.repeat(lengths, np.diff(counts.offsets))
    return dataclasses.replace(counts, values=weights)
