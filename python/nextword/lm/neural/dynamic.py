"""Dynamic evaluation (Mikolov et al. 2010; Krause et al. 2018)."""

import dataclasses
import itertools
import math
from typing import Any, ClassVar, Self

import numpy as np

from nextword._core import nn as core
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import setting
from nextword.lm.interface import foreign_state
from nextword.lm.neural.adapting import Adapting, best_between
from nextword.lm.neural.model import ends_document
from nextword.lm.neural.network import Network
from nextword.lm.neural.parts import Arrays, Memory
from nextword.lm.neural.predictor import Position, Predictor
from nextword.lm.neural.tokens import Tokens, passage_starts
from nextword.progress import Bar
from nextword.sharing import all_at_once
from nextword.storage import State
from nextword.text import BOUNDARY, Text
from nextword.text.corpus import require_words

_MEASURING_SHAPE = 32, 32  # streams and steps
_MOST_MEASURED_TOKENS, _MOST_TUNING_TOKENS = 250_000, 10_000
_EPSILON = 1.0  # keeps the steps of the rarest words' weights in bounds


@dataclasses.dataclass(frozen=True)
class _State:
    """The network and its memory after the last whole segment, and the tokens since then."""

    origin: Network
    predictor: Predictor
    memory: Memory = ()
    pending: Tokens | None = None
    word: int = BOUNDARY

    def position(self) -> Position:
        memory = self.predictor.read(self.pending, self.memory)[1] if self.pending else self.memory
        return Position(self.predictor, self.word, memory)


class _Learner:
    """A copy of a network that learns, and is drawn back towards the trained weights."""

    def __init__(self, owner: "Dynamic", start: Predictor) -> None:
        trained, self._rate = owner._base._trained.arrays(), owner.learning_rate
        self.network = Network.of(trained, start.network.layout)
        self.predictor = dataclasses.replace(start, network=self.network)
        weights = list(self.network.weights.values())
        self._optimizer = core.Optimizer(
            weights,
            [0.0] * len(weights),
            "anchored",
            momentum=owner.decay,
            epsilon=_EPSILON,
            first_square=1,
            max_total_norm=owner.clip or 0.0,
        )
        for i, (name, values) in enumerate(trained.items()):
            anchor, sizes, _ = self._optimizer.moments(i)
            np.copyto(anchor, values.ravel())
            if owner._gradient_sizes:
                np.copyto(sizes, owner._gradient_sizes[name].ravel())

    def resume(self, network: Network) -> None:
        if network is not self.network:
            for own, given in zip(
                self.network.weights.values(), network.arrays().values(), strict=True
            ):
                np.copyto(own.numpy(), given)

    def learn(self, segment: Tokens, memory: Memory) -> tuple[Floats, Memory]:
        """Scores a segment, and only then learns from it."""
        with self.predictor.running(gradients=True):
            vectors, memory = self.network.read(
                segment[:, None], memory, self.predictor.line_vectors
            )
            loss, scores = self.network.output.loss(vectors, segment.targets)
            if not math.isfinite(loss.item()):
                raise FloatingPointError("dynamic evaluation diverged; lower its learning_rate")
            loss.backward()
            self._optimizer.step(self._rate)
        return scores, memory


@dataclasses.dataclass(eq=False, repr=False)
class Dynamic(Adapting):
    """A neural model that goes on learning from each document as it scores it.

    After every `segment` tokens a copy of the weights takes one step, and is drawn back by `decay`.
    Each document starts from the trained weights. It is usable at once, and better after `fit`.
    """

    kind: ClassVar[str] = "dynamic"
    fitted: ClassVar[tuple[str, ...]] = ("learning_rate",)

    _: dataclasses.KW_ONLY
    segment: int = setting(10, "Tokens between steps.", at_least=1)
    learning_rate: float = setting(0.15, "The size of a step.", at_least=0, at_most=1000)
    decay: float = setting(
        0.004, "The share of what was learned that a step forgets.", at_least=0, at_most=1
    )
    clip: float | None = setting(5.0, "The gradient's largest norm.", above=0)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "model":
            self._gradient_sizes: Arrays = {}

    @all_at_once
    def fit(self, text: Text, train: Text | None = None) -> Self:
        """Scales each weight's step by its usual gradient, and then tunes `learning_rate`.

        Args:
            text: Text that the model was not trained on. Its first 10,000 tokens tune the rate.
            train: Text to measure the gradients on, best the training text; by default `text`.
                Its first 250,000 tokens are used.
        """
        corpus = require_words(self._encode(text), "held-out text")
        measured = corpus if train is None else require_words(self._encode(train), "training text")
        predictor = self.start().predictor
        trial = dataclasses.replace(self, model=self._base)
        trial._gradient_sizes = self._measure(predictor.tokens(measured.ids, measured.offsets))
        tokens = predictor.tokens(corpus.ids, corpus.offsets)[:_MOST_TUNING_TOKENS]
        documents = np.flatnonzero(passage_starts(corpus.offsets, True)[: len(tokens)])

        def log_prob(rate: float) -> float:
            trial.learning_rate = rate
            try:
                return float(trial._consume(trial.start(), tokens, documents)[0].sum())
            except FloatingPointError:
                return -math.inf

        self.learning_rate = best_between(0.03, 10, 7, log_prob)
        self._gradient_sizes = trial._gradient_sizes
        return self

    def _measure(self, tokens: Tokens) -> Arrays:
        """Each weight's root mean square gradient, over the mean of those."""
        predictor = self.start().predictor
        network = Network.of(predictor.network.arrays(), predictor.network.layout)
        weights = list(network.weights.values())
        squares = core.Optimizer(weights, [0.0] * len(weights), "adagrad", epsilon=1.0)
        memory: Memory = ()
        with predictor.running(gradients=True):
            for window in tokens[:_MOST_MEASURED_TOKENS].training_windows(*_MEASURING_SHAPE):
                vectors, memory = network.read(window, memory, predictor.line_vectors)
                network.output.loss(vectors, window.targets)[0].backward()
                squares.step(0.0)
        sizes = [
            np.sqrt(np.asarray(squares.moments(i)[1], np.float32)) for i in range(len(weights))
        ]
        mean = float(np.concatenate(sizes).mean()) or 1.0
        return {
            name: np.divide(size, mean, out=size).reshape(weight.shape)
            for (name, weight), size in zip(network.weights.items(), sizes, strict=True)
        }

    def _consume(self, state: _State, tokens: Tokens, documents: Integers) -> tuple[Floats, _State]:
        """Scores tokens, among which new documents start at the given places."""
        scores, learner = [np.empty(0, np.float32)], None
        bounds = [0, *documents.tolist(), len(tokens)]
        show = self.progress if len(tokens) > 100 * self.segment else False
        with Bar("scoring", len(tokens), show) as bar:
            for number, (begin, end) in enumerate(itertools.pairwise(bounds)):
                state = self.start() if number else state
                if begin == end:
                    continue
                predictor, memory, old = state.predictor, state.memory, len(state.pending or ())
                text = state.pending + tokens[begin:end] if state.pending else tokens[begin:end]
                whole, own = len(text) // self.segment * self.segment, []
                if whole:
                    learner = learner or _Learner(self, predictor)
                    learner.resume(predictor.network)
                    predictor = learner.predictor
                    for first in range(0, whole, self.segment):
                        learned, memory = learner.learn(text[first : first + self.segment], memory)
                        own.append(learned.copy())
                        bar.update(self.segment)
                own.append(predictor.score_text(text[whole:], memory, progress=False)[0])
                scores.append(np.concatenate(own)[old:])
                state = _State(state.origin, predictor, memory, text[whole:], int(text.targets[-1]))
        return np.concatenate(scores), state

    def _score_part(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Floats, Any]:
        state = carried or self.start()
        documents = np.flatnonzero(passage_starts(offsets, continuous=True))
        scores, state = self._consume(state, state.predictor.tokens(ids, offsets), documents)
        return scores, None if ends_document(offsets) else state

    def start(self) -> _State:
        # A step on a few tokens waits on memory, so bfloat16 would gain nothing.
        predictor, trained = self._beginning().predictor, self._base._trained
        return _State(trained, dataclasses.replace(predictor, network=trained, bfloat16=False))

    def _follow(self, state: _State, ids: Ids) -> tuple[Floats, _State]:
        return self._consume(state, state.predictor.following(state.word, ids), np.empty(0, int))

    def _read(self, state: _State, ids: Ids) -> _State:
        return self._follow(state, ids)[1]

    def _advance(self, state: _State, word: int) -> tuple[float, _State]:
        if not (isinstance(state, _State) and state.origin is self._base._trained):
            raise foreign_state()
        scores, state = self._follow(state, np.array([word], np.int32))
        return float(scores[0]), state

    def _distribution(self, state: _State) -> Doubles:
        return state.position().distribution()

    def _to_state(self) -> State:
        return {**super()._to_state(), "gradient_sizes": self._gradient_sizes}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = super()._from_state(state)
        sizes, weights = state["gradient_sizes"], model._base._trained.weights
        if sizes and any(sizes[name].shape != weight.shape for name, weight in weights.items()):
            raise ValueError("the gradients' sizes do not fit the weights")
        model._gradient_sizes = sizes
        return model
