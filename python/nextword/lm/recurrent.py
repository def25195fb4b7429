"""The LSTM language model (Sundermeyer et al. 2012; Zaremba et al. 2014)."""

import dataclasses
import itertools
import math
import time
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np

from nextword._core import nn as core
from nextword._core.nn import Tensor
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import not_fitted, setting
from nextword.lm import rare_words, streams
from nextword.lm.evaluation import Evaluation
from nextword.lm.recurrent_network import Memory, RecurrentNetwork
from nextword.lm.trainable import TrainableLM
from nextword.nn.context import running
from nextword.nn.training import BestWeights, Losses, diverged, require_finite, train_epoch
from nextword.progress import Bar
from nextword.storage import State
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Text
from nextword.text.corpus import as_corpus, require_words

_DEFAULT_RATES = {"adamw": 0.004, "sgd": 10.0}
_WARM_UP_STEPS = 100
_HOPELESS = 10  # times the loss of guessing
_SCORING_STREAMS = 64
_SCORING_TOKENS = 2048


class _State:
    """The network after some words. Its distribution is worked out when first asked for."""

    def __init__(self, network: RecurrentNetwork, vector: Floats, memory: Memory) -> None:
        self.network, self.vector, self.memory = network, vector, memory
        self.log_distribution: Floats | None = None


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class RecurrentLM(TrainableLM):
    """A recurrent language model, trained by truncated backpropagation through time.

    The learning rate rises over the first 100 steps and then falls linearly to 0.

    Attributes:
        history: For each epoch, its `loss` and `seconds`, and `valid_perplexity` if measured.
    """

    kind: ClassVar[str] = "recurrent"

    cell: Literal["lstm"] = setting("lstm", "The recurrent cell.")
    embedding: int = setting(256, "The width of a word's vector.", at_least=1, at_most=65536)
    hidden: int = setting(256, "The width of each layer.", at_least=1, at_most=16384)
    layers: int = setting(1, "The number of recurrent layers.", at_least=1, at_most=1024)
    tied: bool = setting(True, "Use the embeddings as the output layer's weights.")
    dropout: float = setting(
        0.2, "The share of the embeddings and of each layer's output to drop.", at_least=0, below=1
    )
    continuous: bool = setting(False, "Carry the state from line to line, up to a blank line.")
    max_vocab: int | None = setting(
        20_000, "Keep only this many of the commonest words, <unk> and </s> included.", at_least=3
    )
    epochs: int = setting(5, "Passes over the text.", at_least=1)
    batch_size: int | None = setting(
        None, "Streams of text in a step; by default 32, or fewer for a short text.", at_least=1
    )
    bptt: int = setting(32, "Tokens of each stream in a step: how far gradients reach.", at_least=1)
    optimizer: Literal["adamw", "sgd"] = setting("adamw", "The update rule.")
    learning_rate: float | None = setting(
        None, "The peak rate; by default 0.004 for adamw and 10 for sgd.", above=0
    )
    weight_decay: float | None = setting(
        None, "Decoupled decay, not of biases; by default 0.1 for adamw and 0 for sgd.", at_least=0
    )
    clip: float | None = setting(1.0, "The gradient's largest norm.", above=0)
    seed: int = setting(
        0, "Fixes the first weights, the dropout and the order of lines.", at_least=0
    )

    def __post_init__(self) -> None:
        self.history: list[dict[str, float]] = []
        self._network: RecurrentNetwork | None = None
        self._start: _State | None = None

    def fit(self, text: Text, valid: Text | None = None) -> Self:
        """Trains from new weights. With `valid`, the epoch that does best on it is kept."""
        corpus = self._training_corpus(text)
        counts = corpus.counts.copy()
        counts[UNKNOWN] += rare_words.stand_ins(counts)
        random = np.random.default_rng(self.seed)
        network = RecurrentNetwork.initialised(
            counts, self.embedding, self.hidden, self.layers, self.tied, random
        )
        return self._train(network, corpus, valid, random, [])

    def partial_fit(self, text: Text, valid: Text | None = None) -> Self:
        """Trains for `epochs` more from the present weights, over the present vocabulary."""
        if self._network is None:
            return self.fit(text, valid)
        corpus = require_words(self._encode(text), "training text")
        random = np.random.default_rng([self.seed, len(self.history)])
        network = RecurrentNetwork(self._network.arrays())
        return self._train(network, corpus, valid, random, list(self.history))

    def _train(
        self,
        network: RecurrentNetwork,
        corpus: Corpus,
        valid: Text | None,
        random: "np.random.Generator",
        history: list[dict[str, float]],
    ) -> Self:
        """Trains `network`, and adopts it only if that succeeds."""
        held_out = None
        if valid is not None:
            held_out = as_corpus(valid, corpus.settings, self.threads, self.progress)
            held_out = require_words(held_out, "validation text").over(corpus.vocabulary)
        optimizer = self._make_optimizer(network)
        width = self._stream_count(len(corpus.ids))
        rates = self._rates(self.epochs * streams.training_steps(len(corpus.ids), width, self.bptt))
        best = BestWeights(list(network.weights.values()))
        total = self.epochs * width * -(-len(corpus.ids) // width)
        try:
            with (
                running(threads=self.threads, gradients=True),
                Bar("lstm", total, self.progress) as bar,
            ):
                for _ in range(self.epochs):
                    began = time.perf_counter()
                    losses = self._losses(network, corpus, width, random)
                    record = {"loss": train_epoch(losses, optimizer, rates, bar)}
                    require_finite(network.arrays().values())
                    if record["loss"] > _HOPELESS * math.log(len(corpus.vocabulary)):
                        raise diverged(f"the loss rose to {record['loss']:.3g}")
                    if held_out is not None:
                        scores, _ = self._score_with(network, held_out.ids, held_out.offsets, False)
                        record["valid_perplexity"] = Evaluation.of(held_out, scores).perplexity
                        best.offer(record["valid_perplexity"])
                        bar.note(valid_perplexity=record["valid_perplexity"])
                    history.append({**record, "seconds": time.perf_counter() - began})
        finally:
            core.release_memory()
        best.restore()
        self._vocabulary, self._settings, self.history = corpus.vocabulary, corpus.settings, history
        self._adopt(network)
        return self

    def _stream_count(self, tokens: int) -> int:
        """Fewer streams give a short text enough steps to learn from."""
        return min(self.batch_size or min(max(tokens // (200 * self.bptt), 4), 32), tokens)

    def _make_optimizer(self, network: RecurrentNetwork) -> core.Optimizer:
        adam = self.optimizer == "adamw"
        decay = (0.1 if adam else 0.0) if self.weight_decay is None else self.weight_decay
        return core.Optimizer(
            list(network.weights.values()),
            [0.0 if name.endswith("bias") else decay for name in network.weights],
            "adam" if adam else "sgd",
            momentum=0.9 if adam else 0.0,
            memory=0.99,
            epsilon=1e-8,
            max_total_norm=self.clip or 0.0,
        )

    def _rates(self, steps: int) -> Iterator[float]:
        peak = self.learning_rate or _DEFAULT_RATES[self.optimizer]
        warm_up = min(_WARM_UP_STEPS, math.ceil(steps / 10))
        return (peak * min((step + 1) / warm_up, 1) * (1 - step / steps) for step in range(steps))

    def _losses(
        self, network: RecurrentNetwork, corpus: Corpus, width: int, random: "np.random.Generator"
    ) -> Losses:
        if not self.continuous:
            corpus = corpus.lines(random.permutation(len(corpus)))
        ids = rare_words.hide_rare_words(corpus.ids, corpus.counts, random)
        starts = streams.passage_starts(corpus.offsets, self.continuous)
        seeds = itertools.count(int(random.integers(1 << 62)))
        memory: Memory = ()
        for window in streams.training_windows(ids, starts, width, self.bptt):
            vectors, memory = network.read(
                window.inputs, window.restarts, memory, self.dropout, seeds
            )
            yield network.loss(vectors, window.targets)[0], window.targets.size

    def _adopt(self, network: RecurrentNetwork) -> None:
        self._network = network
        self._start = self._run(network, np.array([BOUNDARY], np.int32), ())

    def _score(self, ids: Ids, offsets: Integers) -> Floats:
        return self._score_part(ids, offsets, None)[0]

    def _score_part(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Floats, Any]:
        show = self.progress if len(ids) > _SCORING_TOKENS else False
        blank = np.diff(offsets) == 0
        before = carried if carried and not blank[:1].any() else ()
        scores, after = self._score_with(self.start().network, ids, offsets, show, before)
        return scores, after if self.continuous and not blank[-1:].any() else None

    def _score_with(
        self,
        network: RecurrentNetwork,
        ids: Ids,
        offsets: Integers,
        show: bool | None,
        before: Memory = (),
    ) -> tuple[Floats, Memory]:
        """The scores, going on from the memory `before`; and the memory at the text's end."""
        scores = np.empty(len(ids), np.float32)
        starts = streams.passage_starts(offsets, self.continuous)
        # Every stream starts from `before`, and all but the text's first clear it at once.
        copies = [0] * _SCORING_STREAMS
        memory = tuple((h[copies], c[copies]) for h, c in before)
        after = before
        with running(threads=self.threads, gradients=False), Bar("scoring", len(ids), show) as bar:
            for window in streams.scoring_windows(ids, starts, _SCORING_STREAMS, _SCORING_TOKENS):
                width = window.inputs.shape[1]
                memory = tuple((h[:width], c[:width]) for h, c in memory)
                window.restarts[window.positions == 0] = not before
                vectors, memory = network.read(window.inputs, window.restarts, memory)
                if (ended := window.positions[-1] == len(ids) - 1).any():
                    after = tuple((h[ended], c[ended]) for h, c in memory)
                scores[window.positions.ravel()] = network.loss(vectors, window.targets)[1].numpy()
                bar.update(window.targets.size)
        return scores, after

    def _run(self, network: RecurrentNetwork, ids: Ids, memory: Memory) -> _State:
        restarts = None if self.continuous else ids[:, None] == BOUNDARY
        with running(threads=self.threads, gradients=False):
            vectors, memory = network.read(ids[:, None], restarts, memory)
        return _State(network, vectors.numpy()[-1].copy(), memory)

    def start(self) -> _State:
        if self._start is None:
            raise not_fitted(self)
        return self._start

    def _read(self, state: _State, ids: Ids) -> _State:
        return self._run(state.network, ids, state.memory) if len(ids) else state

    def _log_distribution(self, state: _State) -> Floats:
        if not isinstance(state, _State) or state.network is not self.start().network:
            raise TypeError("this state did not come from this model's start() or step()")
        if state.log_distribution is None:
            with running(threads=self.threads, gradients=False):
                state.log_distribution = state.network.log_distribution(Tensor(state.vector))[0]
        return state.log_distribution

    def _advance(self, state: _State, word: int) -> tuple[float, _State]:
        log_prob = float(self._log_distribution(state)[word])
        return log_prob, self._read(state, np.array([word], np.int32))

    def _distribution(self, state: _State) -> Doubles:
        probabilities = np.exp(self._log_distribution(state)).astype(np.float64)
        probabilities /= probabilities.sum()
        return probabilities

    def get_weights(self) -> dict[str, Floats]:
        """Copies of the weights, under the names that the model file gives them."""
        return {name: array.copy() for name, array in self.start().network.arrays().items()}

    def info(self) -> dict[str, Any]:
        parameters = sum(array.size for array in self.start().network.arrays().values())
        return {**super().info(), "parameters": parameters, "history": self.history}

    def _to_state(self) -> State:
        weights = self.start().network.arrays()
        return {**super()._to_state(), "weights": weights, "history": self.history}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._restore(state)
        model.history = state["history"]
        model._adopt(RecurrentNetwork(state["weights"]))
        predicted = len(model._log_distribution(model.start()))  # has every op check its shapes
        if {predicted, len(state["weights"]["embedding"])} != {len(model.vocabulary)}:
            raise ValueError(f"the weights do not fit a vocabulary of {len(model.vocabulary)}")
        return model
