"""From words, seen or unseen, to the ids of their features and to pretrained vectors."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nextword.arrays import Floats, Ids, Integers
from nextword.model import pack, unpack
from nextword.sequence.batches import Sequences, offsets_of
from nextword.sequence.inputs import is_frames
from nextword.storage import State
from nextword.text import BOUNDARY, Tokenizer, Vocabulary
from nextword.text.features import Feature, functions
from nextword.text.tokenizer import spelling
from nextword.vectors import WordVectors

_MARKERS = BOUNDARY + 1  # that every vocabulary starts with
_normalise = Tokenizer().normalise


@dataclasses.dataclass(frozen=True)
class Reading:
    """Sequences as a network takes them.

    Attributes:
        sequences: For each step, a frame; or a word's feature ids, negative where unknown.
        unseen: For each step, whether it is a word that the training data lacked.
        pretrained: A matrix of vectors, and each step's row in it.
    """

    sequences: Sequences
    unseen: NDArray[np.bool_]
    pretrained: tuple[Floats, Integers] | None = None


class Lexicon:
    """The training data's words, and the values that their features take.

    Attributes:
        words: The words, as they were written.
        values: Each value, after the number of its feature. The first is the lower-cased word.
        table: Each word's feature ids, so that only an unseen word costs any Python.
    """

    def __init__(
        self,
        words: Vocabulary,
        features: Sequence[Feature],
        vectors: WordVectors | None,
        known: tuple[Vocabulary, Ids] | None = None,
    ) -> None:
        self.words, self.features, self.vectors = words, list(features), vectors
        if known is None:
            described = self._describe(list(words))
            self.values = Vocabulary(itertools.chain.from_iterable(described))
            self.table = self._ids(described)
        else:
            self.values, self.table = known

    @classmethod
    def fitted(
        cls, sentences: Sequence[Any], features: Sequence[Feature], vectors: WordVectors | None
    ) -> Self:
        written = Vocabulary(_tokens(sentences))
        return cls(Vocabulary(map(_normalise, written)), features, vectors)

    def __len__(self) -> int:
        """The number of feature ids."""
        return len(self.values) - _MARKERS

    def _describe(self, words: list[str]) -> list[list[str]]:
        each = enumerate([str.lower, *functions(self.features)])
        return [[f"{i} {value}" for value in map(function, words)] for i, function in each]

    def _ids(self, described: list[list[str]]) -> Ids:
        return np.stack([self.values.encode(values) for values in described], 1) - _MARKERS

    def read(self, sentences: Sequence[Any]) -> Reading:
        tokens = _tokens(sentences)
        ids = self.words.encode(tokens)
        features, unseen = self.table.take(ids, axis=0), ids < _MARKERS
        if len(places := np.flatnonzero(unseen)):
            words, rows = _distinct([tokens[i] for i in places.tolist()])
            features[places] = self._ids(self._describe(words))[rows]
            unseen[places] = self.words.encode(words)[rows] < _MARKERS
        sequences = Sequences(features, offsets_of(list(map(len, sentences))))
        if self.vectors is None:
            return Reading(sequences, unseen)
        words, rows = _distinct(tokens)
        return Reading(sequences, unseen, (_directions(self.vectors, words), rows))

    def to_state(self) -> State:
        if any(map(callable, self.features)):
            raise ValueError(
                "a model file cannot hold a function, and this tagger needs its own features for "
                "unseen words; use pickle, or only the built-in features"
            )
        return {
            "words": self.words._to_state(),
            "features": self.features,
            "values": self.values._to_state(),
            "table": self.table,
            "vectors": None if self.vectors is None else pack(self.vectors),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        words, values = (Vocabulary._from_state(state[name]) for name in ("words", "values"))
        table = state["table"].reshape(len(words), 1 + len(functions(state["features"])))
        vectors: Any = state["vectors"] and unpack(state["vectors"])
        return cls(words, state["features"], vectors, (values, table))


def _tokens(sentences: Sequence[Any]) -> list[Any]:
    if sentences and is_frames(sentences[0]):
        raise ValueError("this tagger reads words, and was given frames of feature vectors")
    return list(itertools.chain.from_iterable(sentences))


def _distinct(tokens: list[Any]) -> tuple[list[str], Integers]:
    """The distinct tokens, normalised, and each token's place among them."""
    places = dict(zip(dict.fromkeys(tokens), itertools.count()))
    rows = np.fromiter(map(places.__getitem__, tokens), np.int64, len(tokens))
    return [_normalise(spelling(token)) for token in places], rows


def _directions(vectors: WordVectors, words: list[str]) -> Floats:
    """Each word's vector, or that of its lower case, at unit length; zeros if it has none."""
    matrix = np.zeros((len(words), vectors.dim), np.float32)
    for row, word in zip(matrix, words, strict=True):
        try:
            row[:] = vectors._term(word if word in vectors else word.lower())[0]
        except KeyError:
            continue
    return matrix
