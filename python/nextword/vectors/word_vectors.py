"""Trained vectors, apart from their trainer."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword import distributed
from nextword.arrays import Floats
from nextword.estimator import Estimator, check_value
from nextword.files import FilePath, display_name
from nextword.model import Model
from nextword.storage import State
from nextword.text.tokenizer import Token, Tokenizer, spelling
from nextword.vectors import evaluation, formats
from nextword.vectors.evaluation import AnalogyResult, SimilarityResult
from nextword.vectors.ratings import Columns
from nextword.vectors.search import (
    NO_ROW,
    Candidates,
    Method,
    Neighbours,
    check_method,
    directions,
)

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

    def first(self, count: int) -> "WordVectors":
        """The first words' vectors alone, without any subwords. They share this matrix."""
        check_value("count", count, int, {"at least": 1})
        lowercase = self._tokenizer.lowercase
        return WordVectors(self._words[:count], self._matrix[:count], lowercase=lowercase)

    def _find(self, word: Token) -> int | None:
        row = self._rows.get(spelling(word))
        if row is None:
            return self._rows.get(self._tokenizer.normalise(spelling(word)))
        return row

    def _unit(self, rows: Any) -> Floats:
        """Some rows at unit length; a zero vector stays zero."""
        unit: Floats = self._matrix[rows] * self._inverse_lengths[rows, np.newaxis]
        return unit

    def _term(self, term: Token | Floats) -> tuple[Floats, int]:
        """A word at unit length, and its row; or a vector as it is, and `NO_ROW`."""
        if isinstance(term, np.ndarray):
            if term.shape != (self.dim,):
                raise ValueError(f"a vector here has shape {(self.dim,)}, not {term.shape}")
            return term, NO_ROW
        if (row := self._find(term)) is not None:
            return self._unit(row), row
        vector = self[term]  # raises, unless a subclass can make vectors for unseen words
        return vector / (np.linalg.norm(vector) or 1), NO_ROW

    def _terms(self, query: Query) -> tuple[Floats, list[int]]:
        """`_term` for each word or vector of a query."""
        is_vector = isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind == "f"
        is_one = is_vector or isinstance(query, str | bytes) or not isinstance(query, Iterable)
        given: Any = [query] if is_one else query
        terms = [self._term(term) for term in given]
        vectors = np.array([vector for vector, _ in terms], np.float32).reshape(-1, self.dim)
        return vectors, [row for _, row in terms]

    def _first(self, restrict_vocab: int | None) -> slice:
        check_value("restrict_vocab", restrict_vocab, int | None, {"at least": 1})
        return slice(restrict_vocab)

    def _candidates(self, restrict_vocab: int | None) -> Candidates:
        rows = self._first(restrict_vocab)
        return Candidates(self._matrix[rows], self._inverse_lengths[rows])

    def similarity(self, first: Token, second: Token) -> float:
        """The cosine of the angle between two words' vectors."""
        return float(self._term(spelling(first))[0] @ self._term(spelling(second))[0])

    def most_similar(
        self,
        positive: Query = (),
        negative: Query = (),
        k: int = 10,
        *,
        restrict_vocab: int | None = None,
        method: Method = "3cosadd",
    ) -> list[tuple[str, float]]:
        """The `k` words nearest to the sum of `positive` less that of `negative`, with cosines.

        Words count at unit length, and are left out of the answer; vectors count as they are.

        Args:
            restrict_vocab: Search only this many of the first words.
            method: "3cosmul" ranks by the product of the cosines with `positive` over that with
                `negative`, each moved into [0, 1], so that no one term decides.
        """
        check_method(method)
        (added, added_rows), (taken, taken_rows) = self._terms(positive), self._terms(negative)
        if method == "3cosmul" and len(added) + len(taken):
            terms, positives = directions(np.concatenate([added, taken])), len(added)
        else:
            terms, positives = directions([added.sum(axis=0) - taken.sum(axis=0)]), 1
        members, asked = [range(len(terms))], [added_rows + taken_rows]
        rows, scores = self._candidates(restrict_vocab).nearest(
            terms, members, asked, k, positives=positives, method=method
        )
        ranking = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return [(self._words[row], score) for row, score in ranking if row != NO_ROW]

    def neighbours(
        self,
        queries: Query,
        k: int = 10,
        *,
        restrict_vocab: int | None = None,
        threads: int | None = None,
    ) -> Neighbours:
        """`most_similar` for each of many words, or each row of a matrix, in one pass.

        The arrays have `k` columns, or as many as every query has answers for.
        """
        Estimator(threads=threads)  # checks it
        vectors, asked = self._terms(queries)
        each = np.arange(len(asked))[:, np.newaxis]
        rows, cosines = self._candidates(restrict_vocab).nearest(
            directions(vectors), each, np.reshape(asked, each.shape), k, threads=threads
        )
        filled = slice(np.count_nonzero((rows != NO_ROW).all(axis=0)))
        return Neighbours(self._word_array[rows[:, filled]], rows[:, filled], cosines[:, filled])

    @functools.cached_property
    def _word_array(self) -> NDArray[np.object_]:
        return np.array(self._words, object)

    def odd_one_out(self, words: Iterable[Token]) -> str:
        """Of three words or more, the one that is farthest from their mean direction."""
        if isinstance(words, str):
            raise TypeError("odd_one_out takes a list of words, not one string")
        spellings = list(map(spelling, words))
        if len(spellings) < 3:
            raise ValueError(f"an odd one out needs three words or more, not {len(spellings)}")
        unit, _ = self._terms(spellings)
        return spellings[int((unit @ unit.sum(axis=0)).argmin())]

    def evaluate_analogies(
        self,
        path: FilePath,
        restrict_vocab: int | None = None,
        *,
        method: Method = "3cosadd",
        encoding: str = "utf-8",
    ) -> AnalogyResult:
        """Answers "a is to b as c is to ?" for each line `a b c d`; `: name` starts a section.

        Case is ignored. Only the first `restrict_vocab` words take part, and a question that
        needs any other is left out of the accuracy. `method` is as for `most_similar`.
        """
        check_method(method)
        candidates = self._candidates(restrict_vocab)
        words = self._words[: len(candidates)]
        return evaluation.analogies(words, self._unit, candidates, path, method, encoding)

    def evaluate_similarity(
        self,
        path: FilePath,
        restrict_vocab: int | None = None,
        *,
        columns: Columns | None = None,
        encoding: str = "utf-8",
    ) -> SimilarityResult:
        """Correlates cosines with the ratings in a table of two words and a number.

        Case is ignored, and a pair with a word that has no vector is left out.

        Args:
            columns: Those of the two words and of the rating, as names in the header or as places
                from 0. Three columns in that order need none, nor do the usual names.
        """
        words = self._words[self._first(restrict_vocab)]
        return evaluation.similarity(words, self._unit, path, columns, encoding)

    @classmethod
    def from_word2vec(
        cls,
        path: FilePath,
        *,
        binary: bool | None = None,
        limit: int | None = None,
        encoding: str = "utf-8",
    ) -> "WordVectors":
        """Reads word2vec text or binary, GloVe or fastText `.vec`; compressed or not.

        Args:
            binary: Which word2vec format it is; by default, the contents decide.
            limit: Read only this many of the first vectors.
        """
        check_value("limit", limit, int | None, {"at least": 1, "below": 2**63})
        words, matrix = formats.read(path, binary, limit, encoding)
        try:
            return WordVectors(words, matrix)
        except ValueError as error:
            raise ValueError(f"{display_name(path)}: {error}") from None

    @distributed.once
    def to_word2vec(self, path: FilePath, *, binary: bool = False) -> None:
        """Writes word2vec's binary format, or its text, which is fastText's `.vec` too.

        The file is compressed if its suffix says so.
        """
        formats.write(path, self._words, self._matrix, binary=binary)

    def to_glove(self, path: FilePath) -> None:
        """Writes GloVe's format: word2vec's text without its first line."""
        formats.write(path, self._words, self._matrix, header=False)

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
