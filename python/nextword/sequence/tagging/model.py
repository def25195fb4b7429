"""The tagger (Collobert et al. 2011; Plank et al. 2016)."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids
from nextword.estimator import not_fitted
from nextword.lm.neural.parts import Arrays, Random, Weights
from nextword.model import Model
from nextword.nn.context import running
from nextword.nn.course import Course, OnEpoch, Record
from nextword.nn.settings import precision_for
from nextword.progress import Bar
from nextword.sequence.inputs import Frames, as_frames
from nextword.sequence.tagging import network, scores
from nextword.sequence.tagging.examples import Examples, Tag, TaggedData, Untagged, split
from nextword.sequence.tagging.lesson import Tags
from nextword.sequence.tagging.lexicon import Lexicon, Reading
from nextword.sequence.tagging.settings import TaggerSettings
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State

_TOKENS_FOR_A_BAR = 4096


class _Learned(NamedTuple):
    reader: Lexicon | Frames
    tags: list[Tag]
    weights: Weights

    def size(self) -> int:
        return sum(weight.numpy().size for weight in self.weights.values())

    def read(self, sequences: list[Any]) -> Reading:
        if isinstance(self.reader, Lexicon):
            return self.reader.read(sequences)
        frames = self.reader.read(sequences)
        return Reading(frames, np.zeros(len(frames.values), np.bool_))


def _trainable(arrays: Arrays) -> Weights:
    return {name: Tensor(array, requires_grad=True) for name, array in arrays.items()}


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Tagger(TaggerSettings, Model):
    """Gives each word of a sentence a tag, or each frame of a sequence of feature vectors.

    A word is read as the sum of embeddings of its form, its shape and its affixes, so a word that
    training never saw is still tagged well. `info()["chosen"]` shows the settings in use.

    Attributes:
        history: For each epoch, its `loss` and `seconds`, and `valid_error` if measured.
    """

    kind: ClassVar[str] = "tagger"

    def __post_init__(self) -> None:
        self.history: list[Record] = []
        self._learned: _Learned | None = None
        self._chosen: dict[str, Any] = {}
        self._packed: dict[bool, Weights] = {}  # by whether products are in bfloat16

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_packed": {}}

    @property
    def _trained(self) -> _Learned:
        if self._learned is None:
            raise not_fitted(self)
        return self._learned

    @property
    def tags(self) -> list[Tag]:
        """The training data's tags, sorted."""
        return list(self._trained.tags)

    @all_at_once
    def fit(
        self, train: TaggedData, valid: TaggedData | None = None, *, on_epoch: OnEpoch | None = None
    ) -> Self:
        """Trains from new weights.

        Args:
            train: A CoNLL file; or pairs of a sequence and its tags, as `read_conll` gives. A
                sequence is a string, a list of words, or a matrix with a row for each frame.
            valid: Held-out data. With it, the epoch that makes the fewest mistakes is kept.
            on_epoch: Called with each epoch's number, from 1, and its entry in `history`. If it
                raises, as to prune a trial, so does `fit`, and the model stays as it was.
        """
        examples, random = Examples.of(train, "training data"), np.random.default_rng(self.seed)
        reader: Lexicon | Frames
        if not examples.are_frames:
            reader = Lexicon.fitted(examples.sequences, self.features, self.pretrained)
            vectors = self.pretrained
            if vectors is not None and not any(
                word in vectors or word.lower() in vectors for word in reader.words[2:]
            ):
                raise ValueError("the pretrained vectors have none of the training data's words")
        elif self.pretrained is not None:
            raise ValueError("pretrained vectors are for words, and the training data has frames")
        else:
            reader = Frames.fitted(as_frames(examples.sequences))
        tags = sorted(set(examples.tags), key=lambda tag: (isinstance(tag, str), tag))
        self._require_room(network.size(reader, **self._shape()))
        arrays = network.initialise(reader, len(tags), random, **self._shape())
        learned = _Learned(reader, tags, _trainable(arrays))
        self.history = self._train(learned, examples, valid, random, on_epoch)
        return self

    @all_at_once
    def partial_fit(
        self, train: TaggedData, valid: TaggedData | None = None, *, on_epoch: OnEpoch | None = None
    ) -> Self:
        """As `fit`, but from the present weights, and over the present features and tags."""
        if self._learned is None:
            return self.fit(train, valid, on_epoch=on_epoch)
        for name, value in self._shape().items():
            if value != self._chosen[name]:
                raise ValueError(
                    f"{name} is {value!r}, but the network has {self._chosen[name]!r}; "
                    "set it back for partial_fit, or call fit for a new network"
                )
        learned = self._learned._replace(weights=_trainable(self.get_weights()))
        random = np.random.default_rng([self.seed, len(self.history)])
        examples = Examples.of(train, "training data")
        self.history = self.history + self._train(learned, examples, valid, random, on_epoch)
        return self

    def _train(
        self,
        learned: _Learned,
        examples: Examples,
        valid: TaggedData | None,
        random: Random,
        on_epoch: OnEpoch | None,
    ) -> list[Record]:
        """Trains the weights, and adopts them only if that succeeds."""
        tags, names = examples.tag_ids(learned.tags)
        if new := names[len(learned.tags) :]:
            raise ValueError(f"the tag {new[0]!r} is new; call fit for a network that has it")
        held_out = None
        if valid is not None:
            held = Examples.of(valid, "validation data")
            held_out = learned.read(held.sequences), held.known_tag_ids(learned.tags)[0]
        plan, reading = self._plan(learned.size(), len(tags)), learned.read(examples.sequences)
        lesson = Tags(learned.weights, reading, tags, held_out, plan, self.threads)
        history = Course(lesson, self, plan, random).run(on_epoch)
        self._learned, self._chosen = learned, self._shape() | dataclasses.asdict(plan)
        self._packed = {}
        return history

    def tag(self, sentence: Untagged) -> list[Tag]:
        """A tag for each word or frame. A string is split at white space."""
        return self.tag_many([sentence])[0]

    @undisturbed
    def tag_many(self, sentences: Iterable[Untagged]) -> list[list[Tag]]:
        """`tag` for each sequence, in batches: the same tags, many times faster."""
        reading = self._read(sentences)
        tags = np.array(self._trained.tags, object)[self._best(reading)].tolist()
        return [tags[a:b] for a, b in itertools.pairwise(reading.sequences.offsets.tolist())]

    @undisturbed
    def probabilities(self, sentence: Untagged) -> Floats:
        """A row for each word or frame, with a column for each of `tags`."""
        reading = self._read([sentence])
        out = np.empty((len(reading.unseen), len(self._trained.tags)), np.float32)
        return self._run(reading, out, lambda logits: logits.softmax().numpy())

    @undisturbed
    def evaluate(self, data: TaggedData) -> scores.TagEvaluation:
        """Accuracy, overall and on unseen words, and span F1 if the tags mark spans."""
        examples = Examples.of(data, "data")
        true, names = examples.known_tag_ids(self._trained.tags)
        reading = self._read(examples.sequences)
        offsets = reading.sequences.offsets
        return scores.compare(self._best(reading), true, names, offsets, reading.unseen)

    def _read(self, sentences: Iterable[Untagged]) -> Reading:
        if isinstance(sentences, str):
            raise TypeError("this takes a list of sentences, not a string; `tag` takes one")
        return self._trained.read(list(map(split, sentences)))

    def _best(self, reading: Reading) -> Ids:
        out = np.empty(len(reading.unseen), np.int32)
        return self._run(reading, out, lambda logits: logits.numpy().argmax(1))

    def _run(
        self, reading: Reading, out: NDArray[Any], finish: Callable[[Tensor], NDArray[Any]]
    ) -> NDArray[Any]:
        """Fills `out` with what `finish` makes of each step's scores."""
        bfloat16 = precision_for(self.precision, self._trained.size()) == "bfloat16"
        show = self.progress if len(out) > _TOKENS_FOR_A_BAR else False
        if bfloat16 not in self._packed:
            self._packed[bfloat16] = network.packed(self._trained.weights, bfloat16)
        batches = network.score_all(self._packed[bfloat16], reading, self.threads, bfloat16)
        with running(threads=1), Bar("tagging", len(out), show) as bar, closing(batches):
            for logits, places in batches:
                out[places] = finish(logits)
                bar.update(len(places))
        return out

    def get_weights(self) -> dict[str, Floats]:
        """Copies of the weights, under the names that the model file gives them."""
        return {name: weight.numpy().copy() for name, weight in self._trained.weights.items()}

    def info(self) -> dict[str, Any]:
        reader = self._trained.reader
        inputs = (
            {"frame_width": len(reader.mean)}
            if isinstance(reader, Frames)
            else {"vocabulary_size": len(reader.words), "pretrained": len(reader.vectors or ())}
        )
        facts = {"parameters": self._trained.size(), "chosen": self._chosen}
        own = {"kind": self.kind, "tags": self.tags, **inputs}
        return {**own, **self._saved_params(), **facts, "history": self.history}

    def _to_state(self) -> State:
        reader, tags, weights = self._trained
        return {
            "frames" if isinstance(reader, Frames) else "lexicon": reader.to_state(),
            "params": self._saved_params(),
            "tags": tags,
            "weights": {name: weight.numpy() for name, weight in weights.items()},
            "chosen": self._chosen,
            "history": self.history,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model.history, model._chosen = state["history"], state["chosen"]
        reader: Lexicon | Frames
        trial: Untagged
        if "frames" in state:
            reader = Frames.from_state(state["frames"])
            trial = reader.mean[None]
        else:
            reader, trial = Lexicon.from_state(state["lexicon"]), "word"
            model.pretrained = reader.vectors
        model._learned = _Learned(reader, list(state["tags"]), _trainable(state["weights"]))
        model.probabilities(trial)  # has every op check its shapes
        return model
