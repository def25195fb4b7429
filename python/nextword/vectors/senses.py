"""Several vectors for a word."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nextword import kernels
from nextword._core import derived as core
from nextword.arrays import Floats, Ids, Integers
from nextword.estimator import not_fitted, setting
from nextword.progress import Bar
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State, checked
from nextword.text import BOUNDARY, Corpus, Sentence, Text, Token, Tokenizer, Vocabulary
from nextword.text.corpus import as_corpus
from nextword.vectors.geometry import best_rotation, centred, unit_rows, with_matrix
from nextword.vectors.text_model import (
    TextModel,
    require_vectors,
    row_of,
    some_rows_for,
    word_shares,
)
from nextword.vectors.word2vec import Word2Vec
from nextword.vectors.word_vectors import WordVectors

_SMOOTHING = 1e-3  # a context's word with this share of the text has half the weight


@dataclasses.dataclass(frozen=True)
class _Found:
    """The senses of word i are rows `starts[i]` to `starts[i + 1]` of the last three."""

    clues: WordVectors  # what each word adds to a context
    starts: Integers
    centres: Floats
    vectors: WordVectors
    blended: Floats


@dataclasses.dataclass(eq=False, repr=False)
class WordSenses(TextModel):
    """Finds senses by clustering each word's contexts (Huang et al. 2012).

    Every occurrence is labelled with its cluster, and skip-gram is trained on the labelled text.
    A sense has only part of its word's occurrences to learn from, so `in_context` moves its vector
    halfway back to the word's own in `base`.
    """

    kind = "senses"

    base: WordVectors
    _: dataclasses.KW_ONLY
    max_senses: int = setting(3, "Clusters for each word.", at_least=2, at_most=64)
    window: int = setting(5, "Neighbours on each side.", at_least=1, at_most=1024)
    min_count: int = setting(100, "Rarer words keep one sense.", at_least=1)
    max_share: float = setting(1e-3, "So do words above this share of the text.", above=0)
    temperature: float = setting(0.15, "A lower one chooses a sense more firmly.", at_least=1e-6)
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __post_init__(self) -> None:
        require_vectors(self.base)
        self._found: _Found | None = None

    @all_at_once
    def fit(self, text: Text, **settings: Any) -> Self:
        """Clusters and trains, and returns the model. `settings` go to `Word2Vec`."""
        base = require_vectors(self.base)
        if settings.get("dim", base.dim) != base.dim:
            raise ValueError(f"senses have the dim of base, {base.dim}, and not {settings['dim']}")
        shared = {name: getattr(self, name) for name in ("window", "seed", "threads", "progress")}
        trainer = Word2Vec(**shared | settings).set_params(dim=base.dim)
        corpus = as_corpus(text, None, self.threads, self.progress)
        rows = some_rows_for(corpus, base)
        shares = word_shares(corpus, rows, base)
        counts = np.rint(shares * (len(corpus.ids) - corpus.counts[BOUNDARY]))
        is_split = (counts >= self.min_count) & (shares <= self.max_share)
        if not is_split.any():
            raise ValueError(
                f"no word occurs min_count={self.min_count} times and yet is at most "
                f"max_share={self.max_share} of the text; lower the first or raise the second"
            )
        directions = centred(base.matrix)
        weights = _SMOOTHING / (_SMOOTHING + shares)
        usual = np.average(directions, axis=0, weights=weights * shares)
        clues = ((directions - usual) * weights[:, np.newaxis]).astype(np.float32)

        starts, centres, senses = self._cluster(corpus, rows, clues, is_split)
        owners = np.repeat(np.arange(len(base)), np.diff(starts))
        learned = _train(trainer, corpus, senses, len(owners))
        learned = learned @ best_rotation(learned, directions[owners], self.threads)
        numbers = np.arange(len(owners)) - starts[owners]
        names = [f"{base.words[w]}#{n}" for w, n in zip(owners, numbers.tolist(), strict=True)]
        blended = unit_rows(directions[owners] + learned)
        vectors = WordVectors(names, np.where(learned.any(axis=1, keepdims=True), learned, blended))
        self._found = _Found(with_matrix(base, clues), starts, centres, vectors, blended)
        self._tokenizer = corpus.settings
        return self

    def _cluster(
        self, corpus: Corpus, rows: Ids, clues: Floats, is_split: NDArray[np.bool_]
    ) -> tuple[Integers, Floats, Ids]:
        """Where each word's senses start, their centres, and each token's sense or -1."""
        split, k = np.flatnonzero(is_split), self.max_senses
        places = np.full(len(clues) + 1, -1, np.int32)  # the last entry serves row -1
        places[split] = np.arange(len(split))
        table = clues[rows] * (rows >= 0)[:, np.newaxis]
        options = k, self.window, self.seed, self.threads or 0
        with Bar("senses", len(split), self.progress, " words") as bar:
            found, labels = core.find_senses(
                corpus.ids, table, places[rows], len(split), *options, bar.update
            )
        sizes = np.bincount(labels + 1, minlength=len(split) * k + 1)[1:].reshape(-1, k)
        numbers = np.ones(len(clues), np.int64)
        numbers[split] = np.count_nonzero(sizes, axis=1)
        starts = np.concatenate([[0], np.cumsum(numbers)])
        ranks = np.argsort(np.argsort(-sizes, axis=1, kind="stable"), axis=1)
        renamed = (starts[split, np.newaxis] + ranks).astype(np.int32)
        centres = np.zeros((starts[-1], clues.shape[1]), np.float32)
        centres[renamed[sizes > 0]] = found[sizes > 0]
        only = np.where(rows >= 0, starts[rows], -1).astype(np.int32)
        return starts, centres, np.where(labels >= 0, renamed.ravel()[labels], only[corpus.ids])

    @property
    def vectors(self) -> WordVectors:
        """A vector for each sense, with names such as "bank#1"; "bank#0" is the commonest."""
        return self._require_found().vectors

    @undisturbed
    def senses(self, word: Token) -> list[str]:
        """The names of a word's senses."""
        return self.vectors.words[self._rows(word)]

    @undisturbed
    def probabilities(self, word: Token, sentence: Sentence) -> Floats:
        """How well each of a word's senses fits the sentence's other words."""
        found = self._require_found()
        words = self._fitted_tokenizer().words(sentence)
        left_out = -1, found.clues.index(word)
        others = [row for each in words if (row := row_of(found.clues, each)) not in left_out]
        context = unit_rows(found.clues.matrix[others].sum(axis=0))
        return kernels.softmax(found.centres[self._rows(word)] @ context / float(self.temperature))

    @undisturbed
    def sense(self, word: Token, sentence: Sentence) -> str:
        """The name of the sense that fits best; with no clue, of the commonest."""
        return self.senses(word)[self.probabilities(word, sentence).argmax()]

    @undisturbed
    def in_context(self, word: Token, sentence: Sentence) -> Floats:
        """The senses' vectors, each blended with the word's, and averaged by their probabilities.

        The dot product of two of these is the expected cosine, which the paper calls AvgSimC.
        """
        return self.probabilities(word, sentence) @ self._require_found().blended[self._rows(word)]

    def _rows(self, word: Token) -> slice:
        found = self._require_found()
        row = found.clues.index(word)
        return slice(found.starts[row], found.starts[row + 1])

    def _require_found(self) -> _Found:
        if self._found is None:
            raise not_fitted(self)
        return self._found

    def _saved_params(self) -> dict[str, Any]:
        return {name: value for name, value in super()._saved_params().items() if name != "base"}

    def info(self) -> dict[str, Any]:
        sizes = {"words": len(self._require_found().clues), "senses": len(self.vectors)}
        return {"kind": self.kind, **sizes, "dim": self.vectors.dim, **self._saved_params()}

    def _to_state(self) -> State:
        found = self._require_found()
        return {
            "params": self._saved_params(),
            "text": self._fitted_tokenizer().to_state(),
            "base": WordVectors._to_state(self.base),  # without any subwords
            "clues": found.clues._to_state(),
            "starts": found.starts,
            "centres": found.centres,
            "blended": found.blended,
            "vectors": found.vectors._to_state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        base, clues, vectors = (
            WordVectors._from_state(state[name]) for name in ("base", "clues", "vectors")
        )
        starts = checked(state, "starts", np.int64, len(clues) + 1)
        if starts[0] != 0 or starts[-1] != len(vectors) or (starts[1:] <= starts[:-1]).any():
            raise ValueError(f"the senses' starts must rise from 0 to {len(vectors)}")
        model = cls(base, **state["params"])
        centres, blended = (
            checked(state, n, np.float32, len(vectors), clues.dim) for n in ("centres", "blended")
        )
        model._found = _Found(clues, starts, centres, vectors, blended)
        model._tokenizer = Tokenizer.from_state(state["text"])
        return model


def _train(trainer: Word2Vec, corpus: Corpus, senses: Ids, count: int) -> Floats:
    """Each sense's vector at unit length; zeros for one that is too rare to get any."""
    vocabulary = Vocabulary(range(-1, count))
    ids = senses + np.int32(vocabulary.index(0))
    ids[corpus.ids == BOUNDARY] = BOUNDARY
    trained = trainer.fit(Corpus._assemble(vocabulary, ids, corpus.offsets, Tokenizer())).vectors
    learned = np.zeros((count + 1, trained.dim), np.float32)  # the last row takes sense -1
    learned[list(map(int, trained))] = unit_rows(trained.matrix)
    return learned[:count]
