"""An LSTM that writes a sentence, and looks at a source's memory after each step.

    state = lstm(table[last word], state)
    context = softmax(state @ memory.T) @ memory
    p(word) = softmax(table @ tanh([state, context] @ combine + bias) + output bias)[word]

The context is not fed back, so a whole sentence trains as one sequence (Luong et al. 2015, without
input feeding). cpp/nn/decoder.cpp is the same network, a step at a time.
"""

from typing import NamedTuple

import numpy as np

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Ids
from nextword.lm.neural.parts import Arrays, Noise, Random, Weights, uniform
from nextword.sequence import recurrent
from nextword.sequence.batches import Batch
from nextword.text import BOUNDARY


class Encoded(NamedTuple):
    """What a decoder gets of a batch of sources.

    Attributes:
        memory: (positions, sequences, units), of which a sequence has its first `lengths`.
        hidden: With `cells`, the first state: (sequences, units).
    """

    memory: Tensor
    lengths: Ids
    hidden: Tensor
    cells: Tensor


def initialise(name: str, width: int, units: int, random: Random) -> Arrays:
    """The first weights, but for the table of `width` and its bias, which decoders may share."""
    return {
        **recurrent.initialise(name, "lstm", width, units, random),
        f"{name}.combine": uniform(random, (2 * units) ** -0.5, 2 * units, width),
        f"{name}.combine.bias": np.zeros(width, np.float32),
    }


def decode(
    weights: Weights, name: str, table: Tensor, source: Encoded, targets: Batch, noise: Noise
) -> tuple[Tensor, Tensor]:
    """The vectors that predict `targets.values[targets.real]`, and the attention weights."""
    before = np.roll(targets.values, 1, 0)
    before[0] = BOUNDARY
    x = noise.drop(ops.embedding(table, before), noise.dropout)
    inputs = ops.dense(x, weights[f"{name}.input"], weights[f"{name}.bias"])
    states, _ = ops.lstm(inputs, weights[f"{name}.recurrent"], source.hidden, source.cells)
    contexts, attention = ops.attention(states, source.memory, source.lengths)
    both = ops.concatenate([states, contexts], -1).reshape(before.size, -1)
    if not targets.real.all():
        both = ops.embedding(both, np.flatnonzero(targets.real).astype(np.int32))
    vectors = ops.dense(both, weights[f"{name}.combine"], weights[f"{name}.combine.bias"], "tanh")
    return noise.drop(vectors, noise.dropout), attention


def for_search(weights: Weights, name: str, table: Tensor, bias: Tensor) -> ops.Decoder:
    """The core's form, at the present precision. The weights must not change afterwards."""
    own = ("input", "recurrent", "bias", "combine", "combine.bias")
    input_, feedback, gate_bias, combine, combine_bias = (weights[f"{name}.{n}"] for n in own)
    return ops.Decoder(table, input_, feedback, gate_bias, combine, combine_bias, bias)
