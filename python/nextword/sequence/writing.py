"""What an encoder-decoder learns from: writing each target, given its source."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from nextword._core.nn import Tensor
from nextword.arrays import Integers
from nextword.distributed import World
from nextword.lm.neural.outputs import Sampled, Softmax
from nextword.lm.neural.parts import Noise, Random
from nextword.nn.course import Lesson, Record
from nextword.nn.lesson import part_of
from nextword.sequence.encoder_decoder import EncoderDecoder, Pairs

_HOPELESS = 10  # times the loss of guessing


def perplexity(network: EncoderDecoder, tasks: Sequence[Pairs], progress: bool | None) -> float:
    """Of all the targets' tokens, given their sources."""
    total = sum(network.log_probs(pairs, progress).sum() for pairs in tasks)
    return math.exp(min(-total / sum(pairs.tokens() for pairs in tasks), 700))


@dataclasses.dataclass
class Writing(Lesson[tuple[Pairs, Integers]]):
    """A step takes pairs of about one length, for one decoder. `samples` is None for all words."""

    title: str
    network: EncoderDecoder
    tasks: Sequence[Pairs]
    held_out: Sequence[Pairs]
    batch_size: int
    dropout: float
    samples: int | None
    random: Random

    def __post_init__(self) -> None:
        texts = [side for p in (*self.tasks, *self.held_out) for side in (p.sources, p.targets)]
        words = len(self.network.output.bias)
        super().__init__(
            self.title,
            self.network.weights,
            data=[array for text in texts for array in (text.values, text.offsets)],
            size=sum(pairs.tokens() for pairs in self.tasks),
            lazy=self.samples is not None,
            hopeless=_HOPELESS * math.log(words),
        )
        self._output: Softmax | Sampled = self.network.output
        if self.samples is not None:
            counts = np.bincount(self.tasks[0].targets.values, minlength=words)
            self._output = Sampled(self.network.output, counts, self.samples, self.random)

    def batches(self, random: Random) -> Sequence[tuple[Pairs, Integers]]:
        steps = [(t, group) for t in self.tasks for group in t.groups(self.batch_size, random)]
        return [steps[i] for i in random.permutation(len(steps))]

    def share(
        self, batches: Sequence[tuple[Pairs, Integers]], world: World
    ) -> Sequence[tuple[Pairs, Integers] | None]:
        parts = ((pairs, part_of(group, world)) for pairs, group in batches)
        return [None if part is None else (pairs, part) for pairs, part in parts]

    def loss(self, batch: tuple[Pairs, Integers], random: Random) -> tuple[Tensor, int]:
        pairs, group = batch
        sources, targets = pairs.batch(group)
        noise = Noise(self.dropout, seed=int(random.integers(1 << 62)))
        vectors, _ = self.network.read(pairs.decoder, sources, targets, noise)
        return self._output.loss(vectors, targets.values[targets.real])[0], len(vectors)

    def judge(self) -> Record:
        if not self.held_out:
            return {}
        return {"valid_perplexity": perplexity(self.network, self.held_out, progress=False)}
