"""The neural cache (Grave, Joulin and Usunier 2017)."""

import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from nextword import kernels
from nextword._core import nn as core
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import setting
from nextword.lm.interface import foreign_state
from nextword.lm.mixture import fit_weights
from nextword.lm.neural.adapting import Adapting, best_between
from nextword.lm.neural.model import ends_document
from nextword.lm.neural.parts import Memory
from nextword.lm.neural.predictor import Position
from nextword.lm.neural.tokens import passage_starts
from nextword.sharing import all_at_once
from nextword.text import Text
from nextword.text.corpus import require_words

_MOST_FITTING_TOKENS = 200_000


class _Recent(NamedTuple):
    """The document's last words, and the vectors that predicted them."""

    vectors: Floats
    words: Ids

    def plus(self, vectors: Floats, words: Ids) -> "_Recent":
        return _Recent(np.concatenate([self.vectors, vectors]), np.concatenate([self.words, words]))

    def after(self, first: int) -> "_Recent":
        return _Recent(self.vectors[first:], self.words[first:])


class _State(NamedTuple):
    position: Position
    recent: _Recent


class _Piece(NamedTuple):
    """Some tokens, at the end of `recent`. Token t looks back as far as earliest[t]."""

    recent: _Recent
    earliest: Integers
    log_probs: Floats
    memory: Memory


@dataclasses.dataclass(eq=False, repr=False)
class Cached(Adapting):
    """A neural model, mixed with a vote among the document's last words.

    Each of them votes for itself with the softmax of `sharpness` times the dot product of the
    vector that predicted it and the vector that predicts now. So a word that came in a like
    context is likely again. It is usable at once; `fit` learns `sharpness` and `weight`.
    """

    kind: ClassVar[str] = "cached"
    fitted: ClassVar[tuple[str, ...]] = ("sharpness", "weight")

    _: dataclasses.KW_ONLY
    size: int = setting(1000, "The words that it remembers.", at_least=1, at_most=100_000)
    sharpness: float = setting(0.25, "How much a like context counts.", at_least=0, at_most=1000)
    weight: float = setting(0.1, "The cache's share of the probability.", at_least=0, below=1)

    @all_at_once
    def fit(self, text: Text) -> Self:
        """Learns from the first 200,000 tokens of a text that the model was not trained on."""
        corpus = require_words(self._encode(text), "held-out text")
        pieces: list[_Piece] = []
        for piece in self._pieces(corpus.ids, corpus.offsets, None):
            pieces.append(piece)
            if sum(len(p.log_probs) for p in pieces) >= _MOST_FITTING_TOKENS:
                break

        def mixed(sharpness: float) -> tuple[float, Doubles]:
            both = np.concatenate([self._probabilities(p, sharpness) for p in pieces], axis=1)
            weights = fit_weights(both, np.array([0.9, 0.1]), tolerance=1e-7)
            return float(np.log(weights @ both).sum()), weights

        best = best_between(0.01, 10, 9, lambda sharpness: mixed(sharpness)[0])
        return self.set_params(sharpness=best, weight=min(float(mixed(best)[1][1]), 0.99))

    def _pieces(self, ids: Ids, offsets: Integers, carried: Any) -> Iterator[_Piece]:
        predictor = self._beginning().predictor
        memory, recent = carried or ((), self.start().recent)
        documents = passage_starts(offsets, continuous=True)
        for place, vectors, log_probs, after in predictor.pieces(
            predictor.tokens(ids, offsets), memory, self.progress
        ):
            at = len(recent.words) + np.arange(len(vectors))
            earliest = np.maximum.accumulate(np.where(documents[place], at, 0))
            earliest = np.maximum(earliest, at - self.size)
            piece = _Piece(recent.plus(vectors, ids[place]), earliest, log_probs, after)
            yield piece
            recent = piece.recent.after(earliest[-1])

    def _probabilities(self, piece: _Piece, sharpness: float) -> Doubles:
        """The model's and the cache's. An empty cache stands back."""
        with self._beginning().predictor.running():
            votes = core.cache_probabilities(*piece.recent, piece.earliest, sharpness)
        own = np.exp(piece.log_probs, dtype=np.float64)
        return np.stack([own, np.where(np.isnan(votes), own, votes)])

    def _score_part(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Floats, Any]:
        scores = [np.empty(0)]
        for piece in self._pieces(ids, offsets, carried):
            own, votes = self._probabilities(piece, self.sharpness)
            scores.append(np.log((1 - self.weight) * own + self.weight * votes))
            carried = piece.memory, piece.recent.after(piece.earliest[-1])
        return np.concatenate(scores, dtype=np.float32), None if ends_document(offsets) else carried

    def start(self) -> _State:
        position = self._beginning()
        vectors = np.empty((0, position.predictor.network.width), np.float32)
        return _State(position, _Recent(vectors, np.empty(0, np.int32)))

    def _read(self, state: _State, ids: Ids) -> _State:
        if len(ids) == 0:
            return state
        vectors, position = state.position.read(ids)
        return _State(position, state.recent.plus(vectors, ids).after(-self.size))

    def _advance(self, state: _State, word: int) -> tuple[float, _State]:
        if not (isinstance(state, _State) and self._base._owns(state.position)):
            raise foreign_state()
        log_prob = float(np.log(self._distribution(state)[word]))
        return log_prob, self._read(state, np.array([word], np.int32))

    def _distribution(self, state: _State) -> Doubles:
        probabilities, (vectors, words) = state.position.distribution(), state.recent
        if len(words):
            similarities = kernels.matmul(vectors, state.position.vector()[:, None])[:, 0]
            votes = np.bincount(words, kernels.softmax(self.sharpness * similarities))
            probabilities *= 1 - self.weight
            probabilities[: len(votes)] += self.weight / votes.sum() * votes
        return probabilities
