"""From a neural model's settings and a text to a trained network."""

import dataclasses
from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword import distributed
from nextword._core import text as core
from nextword.arrays import Floats
from nextword.lm.neural import bodies, inputs, outputs, plan
from nextword.lm.neural.loads import Excerpts
from nextword.lm.neural.network import Network
from nextword.lm.neural.parts import Layout, Random, uniform
from nextword.lm.neural.predictor import Predictor
from nextword.lm.neural.rare_words import RareWords
from nextword.lm.neural.settings import NeuralSettings
from nextword.lm.neural.tokens import Flags
from nextword.lm.neural.training import NextWords
from nextword.nn.course import Course, OnEpoch, Record
from nextword.sharing import all_at_once
from nextword.text import UNKNOWN, Corpus, Text, Tokenizer, Vocabulary
from nextword.text.corpus import require_words
from nextword.text.shares import as_share

_MOST_HELD_OUT, _LEAST_HELD_OUT = 10_000, 200
_RATES = {  # by optimiser and body
    "adamw": {"lstm": 0.004, "elman": 0.002, "feed-forward": 0.003},
    "sgd": {"lstm": 10.0, "elman": 1.0, "feed-forward": 1.0},
}


def as_line_vectors(vectors: ArrayLike | None, layout: Layout | None = None) -> Floats | None:
    """A checked matrix with a row for each line, or one row for all."""
    if vectors is None:
        return None
    matrix = np.array(vectors, np.float32, ndmin=2)
    if matrix.ndim != 2 or matrix.size == 0 or not np.isfinite(matrix).all():
        raise ValueError(f"line vectors must be rows of finite numbers; these are {matrix.shape}")
    size = matrix.shape[1] if layout is None else len(layout.get("line_mean", ()))
    if matrix.shape[1] != size:
        trained = f"line vectors of size {size}" if size else "no line vectors"
        raise ValueError(f"the model was trained with {trained}; these have {matrix.shape[1]}")
    return matrix


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Fitting(NeuralSettings):
    """The training half of a neural model."""

    _EMBEDDING: ClassVar[int]
    _BODY_SETTINGS: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        self.history: list[Record] = []
        self._network: Network | None = None
        self._chosen: dict[str, Any] = {}
        self._familiar: Flags = np.empty(0, np.bool_)

    @abstractmethod
    def _body(self) -> Layout:
        """The layout's entries that describe the body."""

    @abstractmethod
    def _stepping(self, tokens: int) -> dict[str, Any]:
        """A plan's `streams`, `steps` and `weight_dropout`."""

    @abstractmethod
    def _adopt(self, network: Network) -> None:
        """Makes this the model's network."""

    @all_at_once
    @distributed.together("fit")
    def fit(
        self,
        text: Text,
        valid: Text | None = None,
        *,
        line_vectors: ArrayLike | None = None,
        valid_line_vectors: ArrayLike | None = None,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """Trains from new weights, and keeps the epoch that does best on held-out text.

        Args:
            text: The training text.
            valid: The held-out text. Without it, the share `holdout` of `text` serves.
            line_vectors: One more input for each line of `text`, such as its topic.
            valid_line_vectors: The same for `valid`.
            on_epoch: Called with each epoch's number, from 1, and its entry in `history`. If it
                raises, as to prune a trial, so does `fit`, and the model stays as it was.
        """
        corpus = self._training_corpus(as_share(text, None, self.threads, self.progress))
        random = np.random.default_rng(self.seed)
        network = self._new_network(corpus, as_line_vectors(line_vectors), random)
        vectors = line_vectors, valid_line_vectors
        return self._train(network, corpus, valid, vectors, random, on_epoch, afresh=True)

    @all_at_once
    @distributed.together("partial_fit")
    def partial_fit(
        self,
        text: Text,
        valid: Text | None = None,
        *,
        line_vectors: ArrayLike | None = None,
        valid_line_vectors: ArrayLike | None = None,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """As `fit`, but from the present weights and over the present vocabulary."""
        if self._network is None:
            return self.fit(
                text,
                valid,
                line_vectors=line_vectors,
                valid_line_vectors=valid_line_vectors,
                on_epoch=on_epoch,
            )
        self._require_same_network()
        corpus = self._share(text, self._settings, self.vocabulary, "training text")
        random = np.random.default_rng([self.seed, len(self.history)])
        network = Network.of(self._network.arrays(), self._network.layout)
        vectors = line_vectors, valid_line_vectors
        return self._train(network, corpus, valid, vectors, random, on_epoch, afresh=False)

    def _share(self, text: Text, settings: Tokenizer, words: Vocabulary, role: str) -> Corpus:
        share = as_share(text, settings, self.threads, self.progress)
        return require_words(share, role).over(words, self.threads)

    def _network_settings(self) -> dict[str, Any]:
        """The settings that decide which weights there are."""
        params = self._saved_params()
        names = *self._BODY_SETTINGS, "embedding", "hidden", "tied", "features"
        return {name: params[name] for name in names}

    def _require_same_network(self) -> None:
        wanted = self._network_settings()
        if self.output != "auto" and "hierarchical" in (self.output, self._chosen["output"]):
            wanted["output"] = self.output
        for name, value in wanted.items():
            if value not in (None, self._chosen[name]):
                raise ValueError(
                    f"{name} is {value!r}, but the network has {self._chosen[name]!r}; "
                    "set it back for partial_fit, or call fit for a new network"
                )

    def _new_network(self, corpus: Corpus, line_vectors: Floats | None, random: Random) -> Network:
        if self.freeze and self.pretrained is None:
            raise ValueError("freeze=True needs pretrained vectors")
        given = self._EMBEDDING if self.pretrained is None else self.pretrained.dim
        if self.pretrained is not None and self.embedding not in (None, given):
            raise ValueError(f"embedding is {self.embedding}, but the vectors have {given} numbers")
        embedding = self.embedding or given
        tied = not self.freeze if self.tied is None else self.tied
        tables = len(corpus.vocabulary) * (embedding if tied else embedding + self.hidden)
        self._require_room(tables + bodies.size(self._body(), embedding, self.hidden))
        arrays, layout = inputs.initialise(
            corpus.vocabulary, embedding, self.pretrained, self.features, line_vectors, random
        )
        layout = {**self._body(), **layout}
        middle, width = bodies.initialise(layout, embedding, self.hidden, random)
        if tied and width != embedding:
            middle["projection"], width = uniform(random, width**-0.5, width, embedding), embedding
        counts = corpus.counts.copy()
        counts[UNKNOWN] += RareWords(counts).stand_ins
        top, classes = outputs.initialise(
            counts, width, tied, self.output == "hierarchical", random
        )
        return Network.of(arrays | middle | top, {**layout, **classes})

    def _plan(self, network: Network, tokens: int, words: int) -> plan.Plan:
        size = network.size()
        output = "hierarchical" if "classes" in network.weights else self.output
        rate = _RATES[self.optimizer][network.layout["body"]]
        regimen = self._regimen(weights=size, epochs=plan.epochs_for(tokens), learning_rate=rate)
        dropout = plan.dropout_for(size, tokens, regimen.epochs)
        return plan.Plan(
            **self._stepping(tokens),
            **dataclasses.asdict(regimen),
            dropout=dropout if self.dropout is None else self.dropout,
            word_dropout=self.word_dropout,
            output=plan.output_for(output, words),
            samples=self.samples,
            freeze=self.freeze,
        )

    def _train(
        self,
        network: Network,
        corpus: Corpus,
        valid: Text | None,
        line_vectors: tuple[ArrayLike | None, ArrayLike | None],
        random: Random,
        on_epoch: OnEpoch | None,
        afresh: bool,
    ) -> Self:
        """Trains `network`, and adopts it only if that succeeds."""
        if (line_vectors[1] is None) != (line_vectors[0] is None or valid is None):
            raise ValueError(
                "give valid_line_vectors with both valid and line_vectors, and only then"
            )
        world, words, total = distributed.world(), len(corpus.vocabulary), int(corpus.counts.sum())
        history, familiar = ([], False) if afresh else (self.history, self._familiar)
        chosen = self._plan(network, total, words)

        def prepare(text: Corpus, vectors: ArrayLike | None) -> tuple[Predictor, Excerpts]:
            matrix, lines = as_line_vectors(vectors, network.layout), world.gather(len(text))
            if matrix is not None and len(matrix) != sum(lines):
                raise ValueError(
                    f"line vectors of shape {matrix.shape} for a text of {sum(lines)} lines; "
                    "give a row for each line, blank ones too"
                )
            bfloat16 = chosen.precision == "bfloat16"
            predictor = Predictor(network, self.continuous, bfloat16, self.threads, matrix)
            first_line = None if matrix is None else sum(lines[: world.rank])
            return predictor, Excerpts.whole(text, self.continuous, first_line)

        predictor, text = prepare(corpus, line_vectors[0])
        spare = min(int(self.holdout * total), _MOST_HELD_OUT)
        counts, held, held_out = corpus.counts, None, None
        if valid is None and spare >= _LEAST_HELD_OUT and chosen.epochs > 1:
            text, rest = text.split(spare * len(text) // total)
            held = rest.tokens()
            counts = counts - world.add_up(core.count_ids(held.targets, words))
        rare = RareWords(counts, familiar)
        if held is not None and counts.sum() < total:
            held_out = predictor, rare.hide_unseen(held)
        elif valid is not None:
            other = self._share(valid, corpus.settings, corpus.vocabulary, "validation text")
            judge, rest = prepare(other, line_vectors[1])
            held_out = judge, rest.tokens()

        lesson = NextWords(predictor, chosen, text, counts, rare, held_out, random)
        self.history = history + Course(lesson, self, chosen, random).run(on_epoch)
        self._vocabulary, self._settings = corpus.vocabulary, corpus.settings
        self._familiar = rare.familiar
        self._chosen = {
            **self._network_settings(),
            "embedding": network.weights["embedding"].shape[1],
            "tied": "output" not in network.weights,
            **dataclasses.asdict(chosen),
            "held_out_tokens": total - int(counts.sum()),
        }
        self._adopt(network)
        return self
