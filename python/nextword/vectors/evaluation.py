"""The two usual tests of word vectors: analogies, and agreement with people's ratings."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from nextword.arrays import Doubles, Floats, Integers
from nextword.files import FilePath, display_name
from nextword.vectors.questions import caseless, read_analogies, read_rated_pairs

# A tile of scores is searched while it is still in the cache.
_QUESTIONS_PER_TILE, _WORDS_PER_TILE = 512, 4096


@dataclasses.dataclass(frozen=True)
class AnalogyResult:
    """`correct` of the `answered` questions were right; `total` includes those left out."""

    correct: int
    answered: int
    total: int
    sections: dict[str, "AnalogyResult"] = dataclasses.field(default_factory=dict, repr=False)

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
    """Correlations between cosines and ratings, over the `answered` of `total` pairs."""

    spearman: float
    pearson: float
    answered: int
    total: int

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


def analogies(words: Sequence[str], unit: Floats, path: FilePath) -> AnalogyResult:
    """3CosAdd: the answer is the word nearest to b - a + c, other than those three."""
    questions = read_analogies(path)
    row_of, firsts = _caseless_rows(words)
    rows = np.array([[row_of.get(word, -1) for word in q.words] for q in questions]).reshape(-1, 4)
    answered = rows.min(axis=1) >= 0
    if not answered.any():
        raise ValueError(
            f"none of the {len(questions):,} questions in {display_name(path)} has all its words "
            f"among these {len(words):,}"
        )
    known = rows[answered]
    tiles = np.split(known[:, :3], range(_QUESTIONS_PER_TILE, len(known), _QUESTIONS_PER_TILE))
    correct = np.zeros_like(answered)
    correct[answered] = np.concatenate([_answer(t, unit, firsts) for t in tiles]) == known[:, 3]

    def result(chosen: Integers | slice) -> AnalogyResult:
        right = correct[chosen]
        return AnalogyResult(int(right.sum()), int(answered[chosen].sum()), len(right))

    names = np.array([question.section for question in questions])
    sections = {n: result(np.flatnonzero(names == n)) for n in dict.fromkeys(names.tolist())}
    return dataclasses.replace(result(slice(None)), sections=sections)


def _answer(given: Integers, unit: Floats, firsts: Integers) -> Integers:
    """The answer to each row (a, b, c), as the first row of its caseless form."""
    targets = unit[given[:, 1]] - unit[given[:, 0]] + unit[given[:, 2]]
    each = np.arange(len(given))
    answers, best = np.full(len(given), -1), np.full(len(given), -np.inf, np.float32)
    for start in range(0, len(unit), _WORDS_PER_TILE):
        scores = targets @ unit[start : start + _WORDS_PER_TILE].T
        forms = firsts[start : start + _WORDS_PER_TILE]
        suspects = np.flatnonzero(np.isin(forms, given))
        question, _, suspect = np.nonzero(given[:, :, np.newaxis] == forms[suspects])
        scores[question, suspects[suspect]] = -np.inf
        nearest = scores.argmax(axis=1)
        better = scores[each, nearest] > best
        answers[better], best[better] = forms[nearest[better]], scores[each, nearest][better]
    return answers


def similarity(
    words: Sequence[str], unit: Callable[[Integers], Floats], path: FilePath
) -> SimilarityResult:
    """`unit` gives rows at unit length."""
    pairs = read_rated_pairs(path)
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
    return SimilarityResult(spearman, _correlation(cosines, ratings), len(known), len(pairs))


def _ranks(values: Doubles) -> Doubles:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Doubles = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return ranks


def _correlation(x: Doubles, y: Doubles) -> float:
    """Pearson's; NaN if either side is constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(x, y)[0, 1])
