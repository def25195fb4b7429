"""Word vectors that extend to unseen words."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword._core.vectors import Subwords
from nextword.arrays import Floats
from nextword.storage import State
from nextword.text.tokenizer import Token, spelling
from nextword.vectors.word_vectors import WordVectors


class SubwordVectors(WordVectors):
    """What `Word2Vec(subwords=...)` trains: vectors for words and for their character n-grams.

    An unseen word gets the mean of the vectors of its known n-grams (Bojanowski et al. 2017).
    `words`, `index` and `in` concern only the words that were trained.
    """

    kind = "subword-vectors"

    def __init__(
        self,
        words: Iterable[Token],
        matrix: ArrayLike,
        subwords: Subwords,
        subword_matrix: Floats,
        *,
        lowercase: bool = False,
    ):
        super().__init__(words, matrix, lowercase=lowercase)
        self._subwords = subwords
        self._subword_matrix: Floats = np.ascontiguousarray(subword_matrix, np.float32)
        if self._subword_matrix.shape != (len(subwords), self.dim):
            raise ValueError(
                f"{len(subwords)} subwords of {self.dim} dimensions cannot have a matrix of "
                f"shape {self._subword_matrix.shape}"
            )

    def __getitem__(self, word: Token | Iterable[Token]) -> Floats:
        """A word's vector, whether it was seen or not; or, for a list of words, a matrix."""
        if isinstance(word, str) or not isinstance(word, Iterable):
            return super().__getitem__(word) if word in self else self._compose(spelling(word))
        return np.array([self[each] for each in word], np.float32).reshape(-1, self.dim)

    def _compose(self, word: str) -> Floats:
        rows = self._subwords.rows_in(self._tokenizer.normalise(word))
        if len(rows) == 0:
            raise KeyError(f"neither {word!r} nor any of its subwords has a vector")
        vector: Floats = self._subword_matrix[rows].mean(axis=0)
        return vector

    def __repr__(self) -> str:
        sizes = f"{len(self):,} words, {len(self._subwords):,} subwords and {self.dim} dimensions"
        return f"<SubwordVectors of {sizes}>"

    def info(self) -> dict[str, Any]:
        return super().info() | {"subwords": len(self._subwords)}

    def _to_state(self) -> State:
        subwords = {
            "lengths": [self._subwords.shortest, self._subwords.longest],
            "spellings": np.frombuffer(self._subwords.spellings(), np.uint8),
            "offsets": self._subwords.offsets(),
            "matrix": self._subword_matrix,
        }
        return super()._to_state() | {"subwords": subwords}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        whole, saved = WordVectors._from_state(state), state["subwords"]
        shortest, longest = saved["lengths"]
        table = Subwords.from_arrays(
            shortest, longest, saved["spellings"].tobytes(), saved["offsets"]
        )
        return cls(whole, whole.matrix, table, saved["matrix"], lowercase=state["lowercase"])


def vectors_from_state(state: State) -> WordVectors:
    """The vectors inside another model's file, with their subwords if they have any."""
    return (SubwordVectors if "subwords" in state else WordVectors)._from_state(state)
