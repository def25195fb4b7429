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
from nextword.storage import State, checked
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
        values: For each feature, its values. The first feature is the lower-cased word.
        table: Each word's feature ids, so that only an unseen word costs any Python.
    """

    def __init__(
        self,
        words: Vocabulary,
        features: Sequence[Feature],
        vectors: WordVectors | None,
        known: tuple[list[Vocabulary], Ids] | None = None,
    ) -> None:
        self.words, self.features, self.vectors = words, list(features), vectors
        if known is None:
            described = self._describe(list(words))
            self.values = list(map(Vocabulary, described))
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
        return sum(len(values) - _MARKERS for values in self.values)

    def _describe(self, words: list[str]) -> list[list[str]]:
        return [list(map(str, map(f, words))) for f in (str.lower, *functions(self.features))]

    def _ids(self, described: list[list[str]]) -> Ids:
        """The features' values are numbered on from one feature to the next."""
        ids = np.stack(list(map(Vocabulary.encode, self.values, described)), 1) - _MARKERS
        firsts = offsets_of([len(values) - _MARKERS for values in self.values])[:-1]
        return np.where(ids < 0, -1, ids + firsts.astype(np.int32))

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
            "values": [values._to_state() for values in self.values],
            "table": self.table,
            "vectors": None if self.vectors is None else pack(self.vectors),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        words, *values = map(Vocabulary._from_state, [state["words"], *state["values"]])
        table = checked(state, "table", np.int32, len(words), len(values))
        if table.max() >= sum(len(each) - _MARKERS for each in values):
            raise ValueError("the lexicon's table points outside its values")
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
    return [t if type(t) is str and t.isascii() else _normalise(spelling(t)) for t in places], rows


def _directions(vectors: WordVectors, words: list[str]) -> Floats:
    """Each word's vector, or that of its lower case, at unit length; zeros if it has none."""
    matrix = np.zeros((len(words), vectors.dim), np.float32)
    for row, word in zip(matrix, words, strict=True):
        try:
            row[:] = vectors._term(word if word in vectors else word.lower())[0]
        except KeyError:
            continue
    return matrix
