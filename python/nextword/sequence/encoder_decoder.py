"""The network of `Translator` and `SkipThought`: a BiLSTM, and decoders that start from it."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Doubles, Integers
from nextword.lm.neural.outputs import Softmax
from nextword.lm.neural.parts import Arrays, Noise, Random, Weights
from nextword.progress import Bar
from nextword.sequence import decoder, inputs, recurrent
from nextword.sequence.batches import Batch, Sequences, by_length
from nextword.sequence.decoder import Encoded

Memory = Literal["all", "last", "mean"]
"""Which of the encoder's states the decoders see. Attention over one vector gives that vector."""

NO_NOISE = Noise()

_SCORING_BATCH = 64


@dataclasses.dataclass(frozen=True)
class Pairs:
    """The named decoder is to write `targets[target_rows[i]]` for `sources[source_rows[i]]`."""

    decoder: str
    sources: Sequences
    targets: Sequences
    source_rows: Integers
    target_rows: Integers

    def __len__(self) -> int:
        return len(self.source_rows)

    def tokens(self) -> int:
        """How many are predicted."""
        return int(self.targets.lengths[self.target_rows].sum())

    def groups(self, size: int, random: "Random | None" = None) -> list[Integers]:
        """Pairs of about one target length and, within that, one source length.

        Each group has the tokens of `size` average targets. So every token counts alike in a
        step's mean loss, and each step can reuse the last one's arrays.
        """
        order = np.arange(len(self)) if random is None else random.permutation(len(self))
        order = order[np.argsort(self.sources.lengths[self.source_rows[order]], kind="stable")]
        lengths = self.targets.lengths[self.target_rows[order]]
        tokens = math.ceil(size * lengths.mean())
        return [order[group] for group in by_length(lengths, tokens=tokens, sequences=4 * size)]

    def batch(self, group: Integers) -> tuple[Batch, Batch]:
        return (
            self.sources.batch(self.source_rows[group]),
            self.targets.batch(self.target_rows[group]),
        )


def size(decoders: int, words: int, width: int, units: int) -> int:
    """The number of weights in a network's matrices, with this many words in its tables."""
    encoder, each = (
        4 * units * (width + units // 2),
        4 * units * (width + units) + 2 * units * width,
    )
    return words * width + encoder + decoders * each


def initialise(decoders: tuple[str, ...], width: int, units: int, random: Random) -> Arrays:
    """The first weights between the inputs and the output."""
    arrays = recurrent.initialise("encoder", "lstm", width, units // 2, random, both_ways=True)
    for name in decoders:
        arrays |= decoder.initialise(name, width, units, random)
    return arrays


@dataclasses.dataclass(frozen=True, eq=False)
class EncoderDecoder:
    """docs/file-format.md lists the weights. Without an `output`, both sides share `embedding`."""

    weights: Weights
    memory: Memory

    @classmethod
    def of(cls, arrays: Mapping[str, ArrayLike], memory: Memory) -> Self:
        """A network with its own, trainable copy of the arrays."""
        return cls({name: Tensor(a, requires_grad=True) for name, a in arrays.items()}, memory)

    @functools.cached_property
    def output(self) -> Softmax:
        """Its table is the decoders' embedding too."""
        table = self.weights["output" if "output" in self.weights else "embedding"]
        return Softmax(table, self.weights["output.bias"])

    def arrays(self) -> Arrays:
        """Views of the weights."""
        return {name: tensor.numpy() for name, tensor in self.weights.items()}

    def size(self) -> int:
        """The number of weights."""
        return sum(array.size for array in self.arrays().values())

    def packed(self) -> Self:
        """The same network, quicker to encode one sentence. The weights must not change."""
        matrices = (n for n, w in self.weights.items() if n.startswith("encoder") and w.shape[1:])
        packed = {name: ops.packed(self.weights[name]) for name in matrices}
        return dataclasses.replace(self, weights={**self.weights, **packed})

    def encode(self, sources: Batch, noise: Noise = NO_NOISE) -> Encoded:
        x = noise.drop(inputs.embed(self.weights, sources.values), noise.dropout)
        encoding = recurrent.encode(self.weights, "encoder", x, sources.real)
        hidden, cells = encoding.final()
        lengths = sources.real.sum(0, np.int32)
        if self.memory == "all":
            return Encoded(encoding.states(), lengths, hidden, cells)
        summary = hidden.reshape(1, *hidden.shape)
        if self.memory == "mean":
            summary, _ = ops.attention(Tensor(np.zeros(summary.shape)), encoding.states(), lengths)
            hidden = cells = summary.reshape(hidden.shape)
        return Encoded(summary, np.ones_like(lengths), hidden, cells)

    def read(
        self, name: str, sources: Batch, targets: Batch, noise: Noise = NO_NOISE
    ) -> tuple[Tensor, Tensor]:
        """What `decoder.decode` gives, for the decoder of this name."""
        encoded = self.encode(sources, noise)
        return decoder.decode(self.weights, name, self.output.table, encoded, targets, noise)

    def log_probs(self, pairs: Pairs, progress: bool | None = False) -> Doubles:
        """Each pair's log p(target | source)."""
        totals = np.empty(len(pairs))
        for group in shown(pairs.groups(_SCORING_BATCH), "scoring", progress):
            sources, targets = pairs.batch(group)
            vectors, _ = self.read(pairs.decoder, sources, targets)
            _, scores = self.output.loss(vectors, targets.values[targets.real])
            totals[group] = np.bincount(np.nonzero(targets.real)[1], scores)
        return totals


def shown(groups: list[Integers], title: str, progress: bool | None) -> Iterator[Integers]:
    """The groups of sentences, under a progress bar if there are several."""
    with Bar(title, sum(map(len, groups)), len(groups) > 1 and progress, " sentences") as bar:
        for group in groups:
            yield group
            bar.update(len(group))
