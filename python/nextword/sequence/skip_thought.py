"""Sentence vectors that are trained to predict the sentences around them (Kiros et al. 2015)."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np

from nextword import kernels
from nextword.arrays import Doubles, Floats, Integers
from nextword.estimator import check_value, not_fitted, seeded, setting
from nextword.lm.neural import outputs
from nextword.lm.neural.parts import Random
from nextword.nn.course import OnEpoch, Record
from nextword.sequence import encoder_decoder, inputs
from nextword.sequence.batches import Sequences, by_length
from nextword.sequence.encoder_decoder import EncoderDecoder, Pairs, shown
from nextword.sequence.words import Words
from nextword.sequence.writer import Writer
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State
from nextword.text import BOUNDARY, Text
from nextword.text.corpus import as_documents, require_words
from nextword.text.tokenizer import Sentence, Splitter

_NEXT, _PREVIOUS = "next", "previous"
_ENCODED_TOKENS = 4096  # at once
_CENTRE_SENTENCES = 10_000


@dataclasses.dataclass(frozen=True)
class NextSentenceScores:
    """How often the true next sentence is picked: by the vectors' cosine, and by the decoder."""

    accuracy: float
    decoder_accuracy: float
    questions: int


def neighbours(sentences: Sequences, role: str) -> list[Pairs]:
    """Each decoder's pairs. A blank line is in none, so none crosses a document's end."""
    filled = sentences.lengths > 0
    first = np.flatnonzero(filled[:-1] & filled[1:])
    if not len(first):
        raise ValueError(
            f"no sentence of the {role} follows another; give a sentence a line, in order, "
            "with blank lines only between documents"
        )
    return [
        Pairs(_NEXT, sentences, sentences, first, first + 1),
        Pairs(_PREVIOUS, sentences, sentences, first + 1, first),
    ]


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class SkipThought(Writer):
    """Encodes a sentence as the mean of a BiLSTM's states, from which two decoders learn to write
    the sentence before it and the one after it."""

    kind: ClassVar[str] = "skip-thought"

    dropout: float = setting(
        0.1, "The share of the embeddings and of the last layer to drop.", at_least=0, below=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted_words: Words | None = None
        self._centre: Floats = np.empty(0, np.float32)

    @property
    def _words(self) -> Words:
        if self._fitted_words is None:
            raise not_fitted(self)
        return self._fitted_words

    @all_at_once
    def fit(
        self, text: Text, valid: Text | None = None, *, on_epoch: OnEpoch | None = None
    ) -> Self:
        """Trains from new weights.

        Args:
            text: A sentence a line, in order. A blank line ends a document, as does a file's end.
            valid: Held-out text. The epoch that does best on it is kept.
            on_epoch: Gets each epoch's number and its record.
        """
        corpus = as_documents(text, None, self.threads, self.progress)
        words = Words.fitted(require_words(corpus, "training text"), self.min_count, self.max_vocab)
        corpus, random = corpus.over(words.vocabulary), np.random.default_rng(self.seed)
        self._require_room(
            encoder_decoder.size(2, len(words.vocabulary), self.embedding, self.hidden)
        )
        arrays = {
            **inputs.for_words(len(words.vocabulary), self.embedding, random),
            **encoder_decoder.initialise((_NEXT, _PREVIOUS), self.embedding, self.hidden, random),
            **outputs.initialise(corpus.counts, self.embedding, True, False, random)[0],
        }
        network = EncoderDecoder.of(arrays, "mean")
        return self._learn(network, words, corpus, valid, [], random, on_epoch)

    @all_at_once
    def partial_fit(
        self, text: Text, valid: Text | None = None, *, on_epoch: OnEpoch | None = None
    ) -> Self:
        """As `fit`, but from the present weights and over the present vocabulary."""
        if self._network is None:
            return self.fit(text, valid, on_epoch=on_epoch)
        network, random = self._continued(), np.random.default_rng([self.seed, len(self.history)])
        return self._learn(network, self._words, text, valid, self.history, random, on_epoch)

    def _learn(
        self,
        network: EncoderDecoder,
        words: Words,
        text: Text,
        valid: Text | None,
        history: list[Record],
        random: Random,
        on_epoch: OnEpoch | None,
    ) -> Self:
        sentences, held_out = self._documents(words, text, "training text"), []
        if valid is not None:
            held_out = neighbours(
                self._documents(words, valid, "validation text"), "validation text"
            )
        tasks = neighbours(sentences, "training text")
        self._train(network, tasks, held_out, history, random, on_epoch)
        filled = np.flatnonzero(sentences.lengths)
        sample = filled[:: -(-len(filled) // _CENTRE_SENTENCES)]
        self._fitted_words, self._centre = words, self._thoughts(sentences, sample).mean(0)
        return self

    @undisturbed
    def encode(self, text: Text) -> Floats:
        """A unit vector for each line, so that a dot product is a cosine; zeros for a blank one."""
        return self._vectors(self._read(self._words, text))

    @undisturbed
    def nearest(
        self, sentence: Sentence, among: Text | Floats, k: int = 10
    ) -> list[tuple[int, float]]:
        """The lines most like a sentence: each one's number, from 0, and its cosine.

        `among` is a text or, to search one text many times, what `encode` gave for it.
        """
        check_value("k", k, int, {"at least": 1})
        query = self._vectors(self._one(sentence))[0]
        is_encoded = isinstance(among, np.ndarray) and among.dtype.kind == "f"
        vectors = np.asarray(among if is_encoded else self.encode(among), np.float32)
        if vectors.shape[1:] != query.shape:
            raise ValueError(
                f"vectors of shape {vectors.shape}, where encode gives {len(query)} wide"
            )
        cosines = kernels.matmul(vectors, query[:, None], threads=self.threads)[:, 0]
        lines = np.flatnonzero(vectors.any(1))  # not the blank ones
        best, places = kernels.top_k(cosines[lines], min(k, len(lines)))
        return list(zip(lines[places].tolist(), best.tolist(), strict=True))

    @undisturbed
    def follows(self, sentence: Sentence, candidates: Text) -> Doubles:
        """For each candidate, the probability that it is the one that follows the sentence.

        By Bayes' rule, that is in proportion to p(sentence | candidate) for the sentence before a
        candidate, so a short or common candidate has no advantage.
        """
        sources, target = self._read(self._words, candidates), self._one(sentence)
        rows = np.flatnonzero(sources.lengths)
        if not len(rows):
            raise ValueError("there are no candidates")
        with self._running() as network:
            scores = network.log_probs(Pairs(_PREVIOUS, sources, target, rows, 0 * rows))
        shares = np.zeros(len(sources))
        shares[rows] = kernels.softmax(scores)
        return shares

    @undisturbed
    def evaluate(
        self, text: Text, choices: int = 10, questions: int = 1000, seed: int = 0
    ) -> NextSentenceScores:
        """Picks the next sentence of up to `questions` sentences, among others from the text."""
        check_value("choices", choices, int, {"at least": 2, "at most": 1000})
        check_value("questions", questions, int, {"at least": 1})
        sentences, random = self._documents(self._words, text), seeded(seed)
        asked = random.permutation(neighbours(sentences, "text")[0].source_rows)[:questions]
        filled = np.flatnonzero(sentences.lengths)
        if len(filled) <= choices:
            raise ValueError(f"{len(filled)} sentences are too few for choices={choices}")
        drawn = np.array(
            [random.choice(len(filled) - 2, choices - 1, replace=False) for _ in asked]
        )
        drawn += 2 * (drawn >= np.searchsorted(filled, asked)[:, None])  # past the true pair
        offered = np.column_stack([asked + 1, filled[drawn]])

        used, places = np.unique(np.column_stack([asked, offered]), return_inverse=True)
        vectors = self._unit(self._thoughts(sentences, used))[places.reshape(len(asked), -1)]
        cosines = np.einsum("qd,qcd->qc", vectors[:, 0], vectors[:, 1:])
        pairs = Pairs(_PREVIOUS, sentences, sentences, offered.ravel(), asked.repeat(choices))
        with self._running() as network:
            scores = network.log_probs(pairs, self.progress).reshape(offered.shape)
        by_cosine, by_decoder = (
            float(np.mean(s[:, 0] > s[:, 1:].max(1))) for s in (cosines, scores)
        )
        return NextSentenceScores(by_cosine, by_decoder, len(asked))

    def _read(self, words: Words, text: Text, role: str = "text") -> Sequences:
        return self._limited(words.read(text, self.threads, self.progress), role)

    def _documents(self, words: Words, text: Text, role: str = "text") -> Sequences:
        corpus = as_documents(text, words.tokenizer, self.threads, self.progress)
        return self._read(words, corpus, role)

    def _one(self, sentence: Sentence) -> Sequences:
        if not (words := self._words.ended(sentence)):
            raise ValueError("the sentence is empty")
        return self._limited(self._words.encode(words), "text")

    def _thoughts(self, sentences: Sequences, rows: Integers) -> Floats:
        """What the decoders get of these sentences, of which none is blank."""
        groups = by_length(sentences.lengths[rows], tokens=_ENCODED_TOKENS)
        with self._running() as network:
            thoughts = np.empty((len(rows), self._chosen["hidden"]), np.float32)
            for group in shown(groups, "encoding", self.progress):
                thoughts[group] = network.encode(sentences.batch(rows[group])).hidden.numpy()
        return thoughts

    def _unit(self, thoughts: Floats) -> Floats:
        """Without what all sentences share, cosines tell them apart better."""
        thoughts -= self._centre
        thoughts /= np.linalg.norm(thoughts, axis=1, keepdims=True).clip(min=1e-30)
        return thoughts

    def _vectors(self, sentences: Sequences) -> Floats:
        vectors = np.zeros((len(sentences), len(self._centre)), np.float32)
        rows = np.flatnonzero(sentences.lengths)
        vectors[rows] = self._unit(self._thoughts(sentences, rows))
        return vectors

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        """Takes the settings that `nextword.load` was given."""
        self._fitted_words = self._words.overridden(splitter, lowercase)

    def info(self) -> dict[str, Any]:
        return {"kind": self.kind, **self._words.info(), **self._facts()}

    def _to_state(self) -> State:
        return {**super()._to_state(), **self._words.to_state(), "centre": self._centre}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, words = cls(**state["params"]), Words.from_state(state)
        network = EncoderDecoder.of(state["weights"], "mean")
        words.require_table(network.output.table)
        trial = Sequences.of([np.array([BOUNDARY], np.int32)] * 2)
        model._restore(state, network, neighbours(trial, "text"))
        model._fitted_words = words
        model._centre = np.array(state["centre"], np.float32).reshape(model._chosen["hidden"])
        return model
