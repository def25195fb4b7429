"""The experiment that shows what gates are for (Hochreiter and Schmidhuber 1997)."""

import dataclasses
from typing import Literal

import numpy as np

from nextword.analysis.gradients import gradient_by_distance
from nextword.arrays import Doubles, Ids
from nextword.estimator import check_value, seeded
from nextword.nn import Input, Sequential, layers, losses, optimizers

_SYMBOLS, _UNITS, _BATCH = 8, 32, 32
_TEST_SEQUENCES = 1000


@dataclasses.dataclass(frozen=True)
class Recall:
    """What `recall` found.

    Attributes:
        accuracy: On new sequences. Guessing gives `chance`.
        before: `gradient_by_distance` of the untrained network.
        after: The same once it is trained.
        model: The trained network.
    """

    accuracy: float
    chance: float
    before: Doubles = dataclasses.field(repr=False)
    after: Doubles = dataclasses.field(repr=False)
    model: Sequential = dataclasses.field(repr=False)


def recall(
    cell: Literal["lstm", "elman"],
    distance: int = 100,
    *,
    gain: float = 0.5,
    steps: int = 2000,
    seed: int = 0,
    threads: int | None = None,
) -> Recall:
    """Trains a network to name the first of a row of random symbols, once it has read them all.

    Args:
        cell: The recurrent cell, of 32 units. An LSTM's gates start with time scales from 1 to
            `distance` (Tallec and Ollivier 2018).
        distance: How many symbols follow the first. All come from the same eight.
        gain: The deviation of the first recurrent weights, times the root of the units. In an
            Elman net, gradients vanish below 1 and explode well above it.
        steps: Training steps, each on 32 new sequences.
        seed: Fixes the weights and the sequences.
        threads: Threads to use; by default, all the cores allowed.
    """
    check_value("cell", cell, Literal["lstm", "elman"], {})
    check_value("distance", distance, int, {"at least": 1, "at most": 10_000})
    check_value("gain", gain, float, {"at least": 0})
    check_value("steps", steps, int, {"at least": 1, "at most": 100_000})
    random = seeded(seed)

    def sequences(count: int) -> tuple[Ids, Ids]:
        x = random.integers(_SYMBOLS, size=(count, distance + 1), dtype=np.int32)
        return x, x[:, 0]

    middle = (layers.LSTM if cell == "lstm" else layers.SimpleRNN)(_UNITS)
    first = layers.Embedding(_SYMBOLS, _SYMBOLS, weights=[np.eye(_SYMBOLS)], trainable=False)
    stack = Input((None,)), first, middle, layers.Dense(_SYMBOLS)
    model = Sequential(stack, seed=seed, threads=threads)
    kernel, feedback, bias = middle.get_weights()
    if cell == "lstm":
        forget = np.log(random.uniform(1, distance, _UNITS))
        bias[: 2 * _UNITS] = np.concatenate([-forget, forget])
    middle.set_weights([kernel, random.normal(0, gain * _UNITS**-0.5, feedback.shape), bias])

    test, answers = sequences(_TEST_SEQUENCES)
    before = gradient_by_distance(model, test, distance=distance)
    loss = losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(optimizers.Adam(0.01, global_clipnorm=1.0), loss)
    model.fit(*sequences(steps * _BATCH), batch_size=_BATCH, verbose=0)
    accuracy = float(np.mean(model.predict(test, verbose=0).argmax(1) == answers))
    after = gradient_by_distance(model, test, distance=distance)
    return Recall(accuracy, 1 / _SYMBOLS, before, after, model)
