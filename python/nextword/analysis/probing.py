"""What a linear classifier can read from hidden states (Alain and Bengio 2016)."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.analysis.activity import states_of
from nextword.analysis.opened import Opened
from nextword.arrays import Floats, Ids
from nextword.estimator import check_value, seeded
from nextword.lm import RecurrentLM
from nextword.lm.neural.parts import Random
from nextword.nn.course import Course, Lesson
from nextword.nn.settings import CourseSettings
from nextword.sequence.batches import Sequences, offsets_of
from nextword.sequence.inputs import Frames
from nextword.sequence.tagging.examples import Examples, TaggedData
from nextword.text import UNKNOWN
from nextword.text.tokenizer import spelling

_BATCH, _STEPS, _RATE = 256, 3000, 0.01


@dataclasses.dataclass(frozen=True)
class Probe:
    """Accuracies on the test data. Only the margin over the controls says what training added.

    Attributes:
        accuracy: Of a linear classifier from the model's state after a word to that word's label.
        untrained: Of the same classifier on the same network with its first, random weights.
        majority: Of always giving the commonest label.
    """

    accuracy: float
    untrained: float
    majority: float


def probe(
    model: RecurrentLM, train: TaggedData, test: TaggedData, *, layer: int = -1, seed: int = 0
) -> Probe:
    """Finds how well a layer's states tell the words' labels. The model does not change.

    Args:
        model: The language model.
        train: Labelled words to fit the classifier on, in any form that `Tagger.fit` takes.
        test: Others, to measure it on.
        layer: By default, the last.
        seed: Fixes the untrained weights and the classifiers' training.
    """
    opened, random = Opened.of(model, layer), seeded(seed)
    parts = Examples.of(train, "training data"), Examples.of(test, "test data")
    labels, names = parts[0].tag_ids([])
    answers, _ = parts[1].known_tag_ids(names)
    normalise = model._settings.normalise
    texts = [[[normalise(spelling(w)) for w in words] for words in p.sequences] for p in parts]
    ids = model.vocabulary.encode([word for words in texts[0] for word in words])
    if np.mean(ids == UNKNOWN) > 0.5:
        raise ValueError(
            f"most of these words are unknown to the model, which has {model._settings}; "
            "label the tokens that it reads"
        )
    settings = CourseSettings(weight_decay=0, threads=model.threads, progress=model.progress)

    def accuracy(network: Opened) -> float:
        classifier = _Linear(states_of(network, texts[0]), labels, len(names))
        epochs = max(round(_STEPS / classifier.steps), 1)
        regimen = settings._regimen(weights=0, epochs=epochs, learning_rate=_RATE)
        Course(classifier, settings, regimen, random).run()
        with network.running():
            guesses = classifier.logits(states_of(network, texts[1])).numpy().argmax(1)
        return float(np.mean(guesses == answers))

    majority = float(np.mean(answers == np.bincount(labels).argmax()))
    return Probe(accuracy(opened), accuracy(opened.untrained(random)), majority)


class _Linear(Lesson[Ids]):
    """Logistic regression on standardised states."""

    def __init__(self, states: Floats, labels: Ids, classes: int) -> None:
        shapes = {"weights": (states.shape[1], classes), "bias": (classes,)}
        weights = {name: Tensor(np.zeros(s), requires_grad=True) for name, s in shapes.items()}
        super().__init__("probe", weights, data=[labels], size=len(labels))
        self._states, self._labels, self.steps = states, labels, -(-len(labels) // _BATCH)
        sample = states[:: 1 + len(states) // 20_000]
        self._scaling = Frames.fitted(Sequences(sample, offsets_of([len(sample)])))

    def logits(self, states: Floats) -> Tensor:
        x = Tensor((states - self._scaling.mean) * self._scaling.scale)
        return ops.dense(x, self.weights["weights"], self.weights["bias"])

    def batches(self, random: Random) -> Sequence[Ids]:
        return np.array_split(random.permutation(self.size).astype(np.int32), self.steps)

    def loss(self, batch: Ids, random: Random) -> tuple[Tensor, int]:
        return ops.cross_entropy(self.logits(self._states[batch]), self._labels[batch]), len(batch)


def correlated_units(states: ArrayLike, values: ArrayLike, k: int = 10) -> list[tuple[int, float]]:
    """The k units that follow a property most closely, either way, each with Pearson's r.

    Args:
        states: A row for each word, as `hidden_states` or `trace` gives.
        values: For each word, a number or a flag, such as whether it is inside quotes.
        k: How many units to return.
    """
    check_value("k", k, int, {"at least": 1})
    x, y = np.asarray(states, np.float32), np.asarray(values)
    if x.ndim != 2 or y.shape != x.shape[:1] or y.dtype.kind not in "biuf":
        raise ValueError(
            f"states of shape {x.shape} need a number or a flag for each row, "
            f"not {y.shape} of {y.dtype}"
        )
    if not np.isfinite(y).all() or not (y != y[:1]).any():
        raise ValueError("the values must be finite, and not all the same")
    x, y = x - x.mean(0, np.float64).astype(np.float32), y - y.mean(dtype=np.float64)
    lengths = np.sqrt(np.einsum("ij,ij->j", x, x, dtype=np.float64)) * np.linalg.norm(y)
    r = y.astype(np.float32) @ x / np.where(lengths > 0, lengths, np.inf)
    return [(int(unit), float(r[unit])) for unit in np.argsort(-np.abs(r), kind="stable")[:k]]
