"""Trained vectors, apart from their trainer."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Floats
from nextword.estimator import check_value
from nextword.files import FilePath
from nextword.model import Model
from nextword.storage import State
from nextword.text.tokenizer import Token, Tokenizer, spelling
from nextword.vectors import evaluation, formats
from nextword.vectors.evaluation import AnalogyResult, SimilarityResult

Query = Token | Floats | Iterable[Token | Floats]
"""A word, a vector, or several of either."""


class WordVectors(Model):
    """A vector for each word. An integer stands for its decimal spelling.

    Args:
        words: Distinct words, commonest first if `restrict_vocab` is to mean the commonest.
        matrix: A row for each word. An array of float32 is not copied, and must not change.
        lowercase: Whether a word that is not found is tried again in lower case.
    """

    kind = "vectors"

    def __init__(self, words: Iterable[Token], matrix: ArrayLike, *, lowercase: bool = False):
        self._words = tuple(map(spelling, words))
        self._matrix: Floats = np.ascontiguousarray(matrix, np.float32).view()
        self._matrix.flags.writeable = False
        self._tokenizer = Tokenizer(lowercase=lowercase)
        if self._matrix.ndim != 2 or len(self._matrix) != len(self) or self._matrix.size == 0:
            raise ValueError(
                f"{len(self)} words need a matrix with a row each, and not an empty one; "
                f"this has shape {self._matrix.shape}"
            )
        self._rows = dict(zip(self._words, itertools.count()))
        if len(self._rows) < len(self):
            [(word, times)] = Counter(self._words).most_common(1)
            raise ValueError(f"words must be distinct, but {word!r} occurs {times} times")
        lengths = np.sqrt(np.einsum("ij,ij->i", self._matrix, self._matrix))
        if not np.isfinite(lengths).all():
            word = self._words[np.isfinite(lengths).argmin()]
            raise ValueError(f"the vector of {word!r} holds NaN, infinity or huge numbers")
        self._inverse_lengths = np.reciprocal(lengths, out=lengths, where=lengths > 0)

    @functools.cached_property
    def words(self) -> list[str]:
        """The words, in the order of the rows."""
        return list(self._words)

    @property
    def matrix(self) -> Floats:
        """The vectors, one a row; read-only."""
        return self._matrix

    @property
    def dim(self) -> int:
        """The numbers in each vector."""
        return int(self._matrix.shape[1])

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, Token) and self._find(word) is not None

    def __getitem__(self, word: Token | Iterable[Token]) -> Floats:
        """A word's vector; or, for a list of words, a matrix."""
        if isinstance(word, str) or not isinstance(word, Iterable):
            vector: Floats = self._matrix[self.index(word)]
            return vector
        return self._matrix[[self.index(each) for each in word]]

    def __repr__(self) -> str:
        return f"<WordVectors of {len(self):,} words and {self.dim} dimensions>"

    def index(self, word: Token) -> int:
        """A word's row. Raises `KeyError` for a word that has no vector."""
        row = self._find(word)
        if row is None:
            raise KeyError(f"{spelling(word)!r} has no vector")
        return row

    def _find(self, word: Token) -> int | None:
        row = self._rows.get(spelling(word))
        if row is None:
            return self._rows.get(self._tokenizer.normalise(spelling(word)))
        return row

    def _unit(self, rows: Any) -> Floats:
        """Some rows at unit length; a zero vector stays zero."""
        unit: Floats = self._matrix[rows] * self._inverse_lengths[rows, np.newaxis]
        return unit

    def similarity(self, first: Token, second: Token) -> float:
        """The cosine of the angle between two words' vectors."""
        return float(self._unit(self.index(first)) @ self._unit(self.index(second)))

    def most_similar(
        self,
        positive: Query = (),
        negative: Query = (),
        k: int = 10,
        *,
        restrict_vocab: int | None = None,
    ) -> list[tuple[str, float]]:
        """The `k` words nearest to the sum of `positive` less that of `negative`, with cosines.

        Words count at unit length, and are left out of the answer; vectors count as they are.
        `restrict_vocab` searches only that many of the first words.
        """
        check_value("k", k, int, {"at least": 1})
        candidates = self._first(restrict_vocab)
        added, added_rows = self._sum(positive)
        subtracted, subtracted_rows = self._sum(negative)
        length = np.linalg.norm(added - subtracted)
        if not 0 < length < np.inf:
            raise ValueError("the query has no direction: give words that do not cancel out")
        cosines = self._matrix[candidates] @ ((added - subtracted) / length)
        cosines *= self._inverse_lengths[candidates]

        asked = {*added_rows, *subtracted_rows}
        count = min(k + len(asked), len(cosines))
        best = np.argpartition(cosines, -count)[-count:]
        ranked = best[np.lexsort((best, -cosines[best]))].tolist()
        return [(self._words[row], float(cosines[row])) for row in ranked if row not in asked][:k]

    def _sum(self, query: Query) -> tuple[Floats, list[int]]:
        """The sum of a query's terms, and the rows of those that are words."""
        is_vector = isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind == "f"
        is_one = is_vector or isinstance(query, str | bytes) or not isinstance(query, Iterable)
        terms: Any = [query] if is_one else query
        total, rows = np.zeros(self.dim, np.float32), []
        for term in terms:
            if not isinstance(term, np.ndarray):
                rows.append(self.index(term))
                total += self._unit(rows[-1])
            elif term.shape == total.shape:
                total += term
            else:
                raise ValueError(f"a vector here has shape {total.shape}, not {term.shape}")
        return total, rows

    def _first(self, restrict_vocab: int | None) -> slice:
        check_value("restrict_vocab", restrict_vocab, int | None, {"at least": 1})
        return slice(restrict_vocab)

    def evaluate_analogies(
        self, path: FilePath, restrict_vocab: int | None = None
    ) -> AnalogyResult:
        """Answers "a is to b as c is to ?" for each line `a b c d`; `: name` starts a section.

        Case is ignored. Only the first `restrict_vocab` words take part, and a question that
        needs any other is left out of the accuracy.
        """
        rows = self._first(restrict_vocab)
        return evaluation.analogies(self._words[rows], self._unit(rows), path)

    def evaluate_similarity(
        self, path: FilePath, restrict_vocab: int | None = None
    ) -> SimilarityResult:
        """Correlates cosines with the ratings in lines of two words and a number.

        Case is ignored, and a pair with a word that has no vector is left out.
        """
        return evaluation.similarity(self._words[self._first(restrict_vocab)], self._unit, path)

    @classmethod
    def from_word2vec(
        cls,
        path: FilePath,
        *,
        binary: bool | None = None,
        limit: int | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Reads word2vec text or binary, GloVe or fastText `.vec`; compressed or not.

        Args:
            binary: Which word2vec format it is; by default, the contents decide.
            limit: Read only this many of the first vectors.
        """
        check_value("limit", limit, int | None, {"at least": 1})
        return cls(*formats.read(path, binary, limit, encoding))

    def to_word2vec(self, path: FilePath, *, binary: bool = False) -> None:
        """Writes word2vec's text or binary format, compressed if the suffix says so."""
        formats.write(path, self._words, self._matrix, binary)

    def info(self) -> dict[str, Any]:
        return {"kind": self.kind, "words": len(self), "dim": self.dim}

    def _to_state(self) -> State:
        spellings = [word.encode() for word in self._words]
        return {
            "spellings": np.frombuffer(b"".join(spellings), np.uint8),
            "offsets": np.cumsum([0, *map(len, spellings)], dtype=np.int64),
            "matrix": self._matrix,
            "lowercase": self._tokenizer.lowercase,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        spellings, offsets = state["spellings"].tobytes(), state["offsets"].tolist()
        if offsets[0] != 0 or offsets[-1] != len(spellings) or offsets != sorted(offsets):
            raise ValueError(f"the words' offsets must rise from 0 to {len(spellings)}")
        words = [spellings[begin:end].decode() for begin, end in itertools.pairwise(offsets)]
        return cls(words, state["matrix"], lowercase=state["lowercase"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_state, (self._to_state(),)
