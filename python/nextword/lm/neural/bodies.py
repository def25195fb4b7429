"""The middle of a network: from the words so far to the vector that predicts the next one."""

from collections.abc import Callable

import numpy as np

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Ids
from nextword.lm.neural.parts import Arrays, Layout, Memory, Noise, Random, Weights, uniform
from nextword.lm.neural.tokens import Tokens
from nextword.text import BOUNDARY

Embed = Callable[[Ids], Tensor]

_GATES = {"lstm": 4, "elman": 1}


def size(layout: Layout, embedding: int, hidden: int) -> int:
    """The number of weights in the matrices that `initialise` would make."""
    if layout["body"] not in _GATES:
        return int(layout["context"] * embedding * hidden)
    return int(_GATES[layout["body"]] * hidden * (embedding + (2 * layout["layers"] - 1) * hidden))


def initialise(layout: Layout, embedding: int, hidden: int, random: Random) -> tuple[Arrays, int]:
    """The first weights, and the width of the body's vector."""
    if layout["body"] not in _GATES:
        inputs = layout["context"] * embedding
        arrays = {"hidden": uniform(random, inputs**-0.5, inputs, hidden)}
        arrays["hidden.bias"] = np.zeros(hidden, np.float32)
        return arrays, hidden + inputs * layout["direct"]
    arrays, limit, width = {}, hidden**-0.5, _GATES[layout["body"]] * hidden
    for i in range(layout["layers"]):
        arrays[f"layer{i}.input"] = uniform(random, limit, hidden if i else embedding, width)
        arrays[f"layer{i}.recurrent"] = uniform(random, limit, hidden, width)
        arrays[f"layer{i}.bias"] = np.zeros(width, np.float32)
    return arrays, hidden


def feed_forward(
    weights: Weights, layout: Layout, embed: Embed, window: Tokens, memory: Memory, noise: Noise
) -> tuple[Tensor, Memory]:
    """tanh(x @ hidden + bias), where x joins the vectors of the last words, the latest first.

    Direct connections put x beside that (Bengio et al. 2003). The memory is the last context.
    """
    steps, streams = window.inputs.shape
    contexts = np.empty((steps + 1, streams, layout["context"]), np.int32)
    contexts[0], contexts[1:, :, 0] = memory[0] if memory else BOUNDARY, window.inputs
    for age in range(1, layout["context"]):
        contexts[1:, :, age] = np.where(window.restarts, BOUNDARY, contexts[:-1, :, age - 1])
    x = noise.drop(embed(contexts[1:]).reshape(steps, streams, -1), noise.dropout)
    y = noise.drop(ops.dense(x, weights["hidden"], weights["hidden.bias"], "tanh"), noise.dropout)
    return ops.concatenate([y, x], -1) if layout["direct"] else y, (contexts[-1].copy(),)


def recurrent(
    weights: Weights, layout: Layout, embed: Embed, window: Tokens, memory: Memory, noise: Noise
) -> tuple[Tensor, Memory]:
    """Layers of LSTM or Elman cells. The memory is each layer's hidden state, and its cell if any.

    No gradient flows through the memory, which is what truncates backpropagation.
    """
    kinds, before, after = window.restarts.view(np.uint8), map(Tensor, memory), []
    x = noise.drop(embed(window.inputs), noise.dropout, all_steps_alike=True)
    for i in range(layout["layers"]):
        inputs = ops.dense(x, weights[f"layer{i}.input"], weights[f"layer{i}.bias"])
        feedback = noise.drop(weights[f"layer{i}.recurrent"], noise.weight_dropout)
        states: tuple[Tensor, ...]
        if layout["body"] == "lstm":
            states = ops.lstm(inputs, feedback, next(before, None), next(before, None), kinds)
        else:
            states = (ops.elman(inputs, feedback, next(before, None), kinds),)
        after += [state.numpy()[-1].copy() for state in states]
        x = noise.drop(states[0], noise.dropout, all_steps_alike=True)
    return x, tuple(after)


BY_NAME = {"feed-forward": feed_forward, "elman": recurrent, "lstm": recurrent}
