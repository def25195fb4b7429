"""A tagger's network: inputs, an encoder, and a score for each tag at each step."""

import re
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core import worker_count
from nextword._core.nn import Tensor
from nextword.arrays import Integers
from nextword.lm.neural.parts import Arrays, Noise, Random, Weights, uniform
from nextword.nn.context import running
from nextword.sequence import inputs, recurrent
from nextword.sequence.batches import Sequences, by_length
from nextword.sequence.inputs import Frames
from nextword.sequence.tagging.lexicon import Lexicon, Reading

Encoder = Literal["cnn", "rnn", "lstm", "bilstm"]

_TAGGING_TOKENS = 768  # in a batch, so that its activations stay in cache
_NO_NOISE = Noise()
_PACKED = (".input", ".recurrent", "output")
_LAYER = re.compile(r"layer\d+\.bias")

_Embed = Callable[[Integers], Tensor]
_Encoded = tuple[Tensor, NDArray[np.bool_], Integers]
"""The last layer's vectors, which of them are not padding, and the places of those."""


def size(
    reader: Lexicon | Frames,
    *,
    encoder: Encoder,
    embedding: int,
    hidden: int,
    layers: int,
    window: int,
) -> int:
    """The number of weights in the largest matrices that `initialise` would make."""
    rows = len(reader.mean if isinstance(reader, Frames) else reader)
    ways = 1 + (encoder == "bilstm")
    read = embedding + (layers - 1) * ways * hidden
    if encoder == "cnn":
        return rows * embedding + window * read * hidden
    return rows * embedding + ways * (1 if encoder == "rnn" else 4) * hidden * (
        read + layers * hidden
    )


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


def logits(
    weights: Weights,
    reading: Reading,
    rows: Integers,
    noise: Noise = _NO_NOISE,
    random: "Random | None" = None,
) -> tuple[Tensor, Integers]:
    """A row of scores for each step of some sequences, and each step's place in the reading."""

    def embed(places: Integers) -> Tensor:
        return noise.drop(_embed(weights, reading, places, noise, random), noise.dropout)

    layers = [name.removesuffix(".bias") for name in weights if _LAYER.fullmatch(name)]
    body = _convolutions if "layer0.filters" in weights else _recurrences
    x, real, places = body(weights, layers, reading.sequences, rows, embed, noise)
    scores = ops.dense(x, weights["output"], weights["output.bias"]).reshape(real.size, -1)
    if len(places) < real.size:
        scores = ops.embedding(scores, np.flatnonzero(real).astype(np.int32))
    return scores, places


def packed(weights: Weights, bfloat16: bool) -> Weights:
    """The same weights, laid out once for all their products. They must not change afterwards."""
    with running(bfloat16=bfloat16):
        return {
            name: ops.packed(weight) if name.endswith(_PACKED) else weight
            for name, weight in weights.items()
        }


def score_all(
    weights: Weights, reading: Reading, threads: int | None, bfloat16: bool
) -> Generator[tuple[Tensor, Integers], None, None]:
    """`logits` for all the sequences. With batches enough, each thread takes whole ones."""
    batches = by_length(reading.sequences.lengths, tokens=_TAGGING_TOKENS)
    workers = worker_count(threads or 0)
    apart = 1 < workers <= len(batches)

    def score(rows: Integers) -> tuple[Tensor, Integers]:
        with running(threads=1 if apart else workers, gradients=False, bfloat16=bfloat16):
            return logits(weights, reading, rows)

    if not apart:
        yield from map(score, batches)
        return
    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(score, batches)


def _embed(
    weights: Weights, reading: Reading, places: Integers, noise: Noise, random: "Random | None"
) -> Tensor:
    """The sum of the embeddings of a word's features, plus its pretrained vector @ pretrained."""
    values = reading.sequences.values.take(places, axis=0)
    if "frames" in weights:
        return inputs.embed(weights, values)
    if random is not None:
        values[random.random(values.shape, np.float32) < noise.word_dropout] = -1
    x = ops.embedding_sum(weights["embedding"], values)
    if reading.pretrained is None:
        return x
    matrix, rows = reading.pretrained
    return x + ops.dense(Tensor(matrix[rows[places]]), weights["pretrained"])


def _recurrences(
    weights: Weights,
    layers: list[str],
    sequences: Sequences,
    rows: Integers,
    embed: _Embed,
    noise: Noise,
) -> _Encoded:
    """The sequences stand side by side."""
    batch = sequences.batch(rows)
    x = embed(batch.places)
    for name in layers:
        x = noise.drop(recurrent.encode(weights, name, x, batch.real).states(), noise.dropout)
    return x, batch.real, batch.places[batch.real]


def _convolutions(
    weights: Weights,
    layers: list[str],
    sequences: Sequences,
    rows: Integers,
    embed: _Embed,
    noise: Noise,
) -> _Encoded:
    """The sequences stand end to end, with zeros between them that no window reaches across."""
    starts = sequences.offsets[rows]
    lengths = sequences.offsets[rows + 1] - starts
    steps = np.arange(lengths.sum(), dtype=np.int32)
    places = steps + (starts + lengths - lengths.cumsum()).repeat(lengths)
    x = embed(places)
    gap = weights["layer0.filters"].shape[0] // x.shape[1] // 2
    sources = np.full(len(steps) + gap * (len(rows) + 1), -1, np.int32)
    sources[steps + gap * np.arange(1, len(rows) + 1).repeat(lengths)] = steps
    x, gaps = ops.embedding_sum(x, sources[:, None]), np.flatnonzero(sources < 0).astype(np.int32)
    for name in layers:
        x = ops.convolve(x, weights[f"{name}.filters"], weights[f"{name}.bias"], gaps)
        x = noise.drop(x, noise.dropout)
    return x, sources >= 0, places
