"""A tagger's network: inputs, an encoder, and a score for each tag at each step."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats, Integers
from nextword.lm.neural.parts import Arrays, Noise, Random, Weights, uniform
from nextword.sequence import inputs, recurrent
from nextword.sequence.batches import Batch, by_length
from nextword.sequence.inputs import Frames
from nextword.sequence.tagging.lexicon import Lexicon, Reading

Encoder = Literal["cnn", "rnn", "lstm", "bilstm"]

_TAGGING_TOKENS = 1024  # in a batch, so that its activations stay in cache
_NO_NOISE = Noise()


def initialise(
    reader: Lexicon | Frames,
    tags: int,
    random: Random,
    *,
    encoder: Encoder,
    embedding: int,
    hidden: int,
    layers: int,
    window: int,
) -> Arrays:
    """The first weights. docs/file-format.md lists them."""
    if isinstance(reader, Frames):
        arrays = inputs.for_frames(reader, embedding, random)
    else:
        arrays = inputs.for_words(len(reader), embedding, random)
        if reader.vectors is not None:
            arrays["pretrained"] = uniform(random, 0.3, reader.vectors.dim, embedding)
    width, both_ways = embedding, encoder == "bilstm"
    for name in (f"layer{i}" for i in range(layers)):
        if encoder == "cnn":
            arrays[f"{name}.filters"] = uniform(
                random, (window * width) ** -0.5, window * width, hidden
            )
            arrays[f"{name}.bias"] = np.zeros(hidden, np.float32)
        else:
            cell: recurrent.Cell = "elman" if encoder == "rnn" else "lstm"
            arrays |= recurrent.initialise(name, cell, width, hidden, random, both_ways)
        width = hidden * (1 + both_ways)
    arrays["output"] = uniform(random, width**-0.5, width, tags)
    arrays["output.bias"] = np.zeros(tags, np.float32)
    return arrays


def read(
    weights: Weights,
    reading: Reading,
    rows: Integers,
    noise: Noise = _NO_NOISE,
    random: "Random | None" = None,
) -> tuple[Tensor, Integers]:
    """The last layer's vector for each step of some sequences, and each step's place in all."""
    batch = reading.sequences.batch(rows)
    if is_convolutional := "layer0.filters" in weights:  # windows slide along the middle axis
        batch = Batch(batch.values.swapaxes(0, 1), batch.real.T, batch.places.T)
    x, layer = noise.drop(_embed(weights, reading, batch, noise, random), noise.dropout), 0
    while f"layer{layer}.bias" in weights:
        if is_convolutional:
            x = _convolve(weights, f"layer{layer}", x, batch.real)
        else:
            x = recurrent.encode(weights, f"layer{layer}", x, batch.real).states()
        x, layer = noise.drop(x, noise.dropout), layer + 1
    x = x.reshape(-1, x.shape[-1])
    if not batch.real.all():
        x = ops.embedding(x, np.flatnonzero(batch.real).astype(np.int32))
    return x, batch.places[batch.real]


def logits(weights: Weights, states: Tensor) -> Tensor:
    return ops.dense(states, weights["output"], weights["output.bias"])


def read_all(weights: Weights, reading: Reading) -> Iterator[tuple[Tensor, Integers]]:
    """`read`, for one batch after another."""
    for rows in by_length(reading.sequences.lengths, tokens=_TAGGING_TOKENS):
        yield read(weights, reading, rows)


def _embed(
    weights: Weights, reading: Reading, batch: Batch, noise: Noise, random: "Random | None"
) -> Tensor:
    """The sum of the embeddings of a word's features, plus its pretrained vector @ pretrained."""
    if "frames" in weights:
        return inputs.embed(weights, batch.values)
    ids = batch.values
    if random is not None:
        ids = np.where(random.random(ids.shape, np.float32) < noise.word_dropout, -1, ids)
    x = ops.embedding_sum(weights["embedding"], ids)
    if reading.pretrained is None:
        return x
    matrix, rows = reading.pretrained
    vectors: Floats = matrix[rows[batch.places]]
    return x + ops.dense(Tensor(vectors), weights["pretrained"])


def _convolve(weights: Weights, name: str, x: Tensor, real: NDArray[np.bool_]) -> Tensor:
    """relu(window @ filters + bias), where a window has zeros beyond its sequence's ends."""
    filters, (_, steps, width) = weights[f"{name}.filters"], x.shape
    window = filters.shape[0] // width
    if not real.all():
        x = x * real[:, :, None]
    windows = ops.unfold(x, steps, window, padding=(window - 1) // 2)
    return ops.dense(windows, filters, weights[f"{name}.bias"], "relu")
