"""The two usual tests of word vectors: analogies, and agreement with people's ratings."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from nextword.arrays import Doubles, Floats, Integers
from nextword.files import FilePath, display_name
from nextword.vectors.questions import caseless, read_analogies
from nextword.vectors.ratings import Columns, read_rated_pairs
from nextword.vectors.search import NO_ROW, Candidates, Method

_Unit = Callable[[Integers], Floats]  # gives rows at unit length


@dataclasses.dataclass(frozen=True)
class AnalogyResult:
    """`correct` of the `answered` questions were right; `total` includes those left out.

    The whole test's result also has `sections`, and the words that were `missing`.
    """

    correct: int
    answered: int
    total: int
    sections: dict[str, "AnalogyResult"] = dataclasses.field(default_factory=dict, repr=False)
    missing: tuple[str, ...] = dataclasses.field(default=(), repr=False)

    @property
    def accuracy(self) -> float:
        """The share of answers that were right; NaN for a section with none."""
        return self.correct / self.answered if self.answered else float("nan")

    @property
    def coverage(self) -> float:
        """The share of questions whose four words have vectors."""
        return self.answered / self.total

    def __str__(self) -> str:
        return f"accuracy {self.accuracy:.1%} on {self.answered:,} of {self.total:,} questions"


@dataclasses.dataclass(frozen=True)
class SimilarityResult:
    """Correlations between cosines and ratings, over the `answered` of `total` pairs.

    The other pairs have a word that is `missing`.
    """

    spearman: float
    pearson: float
    answered: int
    total: int
    missing: tuple[str, ...] = dataclasses.field(default=(), repr=False)

    @property
    def coverage(self) -> float:
        """The share of pairs whose two words have vectors."""
        return self.answered / self.total

    def __str__(self) -> str:
        return f"Spearman {self.spearman:.3f} on {self.answered:,} of {self.total:,} pairs"


def _caseless_rows(words: Sequence[str]) -> tuple[dict[str, int], Integers]:
    """The first row of each caseless form, and that row for each word."""
    rows: dict[str, int] = {}
    firsts = [rows.setdefault(caseless(word), row) for row, word in enumerate(words)]
    return rows, np.array(firsts)


def _missing(words: Iterable[str], row_of: dict[str, int]) -> tuple[str, ...]:
    return tuple(word for word in dict.fromkeys(words) if word not in row_of)


def analogies(
    words: Sequence[str],
    unit: _Unit,
    candidates: Candidates,
    path: FilePath,
    method: Method,
    encoding: str,
) -> AnalogyResult:
    """The answer is the word that is most like b and c and unlike a, other than those three."""
    questions = read_analogies(path, encoding)
    row_of, firsts = _caseless_rows(words)
    asked = [word for question in questions for word in question.words]
    rows = np.array([row_of.get(word, -1) for word in asked], np.int64).reshape(-1, 4)
    answered = rows.min(axis=1) >= 0
    if not answered.any():
        raise ValueError(
            f"none of the {len(questions):,} questions in {display_name(path)} has all its words "
            f"among these {len(words):,}"
        )
    given = rows[answered][:, [1, 2, 0]]
    terms, members = np.unique(given, return_inverse=True)
    best, _ = dataclasses.replace(candidates, forms=firsts).nearest(
        unit(terms), members.reshape(given.shape), given, k=1, positives=2, method=method
    )
    correct = np.zeros_like(answered)
    correct[answered] = (best[:, 0] != NO_ROW) & (firsts[best[:, 0]] == rows[answered, 3])

    def result(chosen: Integers | slice) -> AnalogyResult:
        right = correct[chosen]
        return AnalogyResult(int(right.sum()), int(answered[chosen].sum()), len(right))

    names = np.array([question.section for question in questions])
    sections = {n: result(np.flatnonzero(names == n)) for n in dict.fromkeys(names.tolist())}
    missing = _missing(asked, row_of)
    return dataclasses.replace(result(slice(None)), sections=sections, missing=missing)


def similarity(
    words: Sequence[str], unit: _Unit, path: FilePath, columns: Columns | None, encoding: str
) -> SimilarityResult:
    """Correlates each pair's cosine with its rating."""
    pairs = read_rated_pairs(path, columns, encoding)
    row_of, _ = _caseless_rows(words)
    known = [pair for pair in pairs if pair.first in row_of and pair.second in row_of]
    if len(known) < 2:
        raise ValueError(
            f"a correlation needs two pairs with vectors, and {display_name(path)} has "
            f"{len(known)} among its {len(pairs):,} lines of two words and a rating"
        )
    first, second = np.array([(row_of[pair.first], row_of[pair.second]) for pair in known]).T
    cosines = np.einsum("ij,ij->i", unit(first), unit(second), dtype=np.float64)
    ratings = np.array([pair.rating for pair in known])
    spearman = _correlation(_ranks(cosines), _ranks(ratings))
    missing = _missing((word for pair in pairs for word in (pair.first, pair.second)), row_of)
    pearson = _correlation(cosines, ratings)
    return SimilarityResult(spearman, pearson, len(known), len(pairs), missing)


def _ranks(values: Doubles) -> Doubles:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Doubles = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return ranks


def _correlation(x: Doubles, y: Doubles) -> float:
    """Pearson's; NaN if either side is constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(x, y)[0, 1])
