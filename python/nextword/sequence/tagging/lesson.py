"""What a tagger's network learns from."""

import dataclasses
import math
from collections.abc import Sequence

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Ids, Integers
from nextword.lm.neural.parts import Noise, Random, Weights
from nextword.nn.course import Lesson, Record
from nextword.sequence.batches import by_length
from nextword.sequence.tagging import network
from nextword.sequence.tagging.lexicon import Reading
from nextword.sequence.tagging.settings import Plan

_HOPELESS = 10  # times the loss of guessing


@dataclasses.dataclass
class Tags(Lesson[Integers]):
    """Predicting each step's tag, for sequences of about one length at a time."""

    weights: Weights
    reading: Reading
    tags: Ids
    held_out: tuple[Reading, Ids] | None
    plan: Plan
    threads: int | None

    def __post_init__(self) -> None:
        sequences = self.reading.sequences
        super().__init__(
            "tagger",
            self.weights,
            data=[sequences.values, sequences.offsets, self.tags, *(self.reading.pretrained or ())],
            size=len(self.tags),
            lazy=True,
            hopeless=_HOPELESS * math.log(len(self.weights["output.bias"]) + 1),
        )

    def batches(self, random: Random) -> Sequence[Integers]:
        return by_length(
            self.reading.sequences.lengths, tokens=self.plan.batch_tokens, random=random
        )

    def loss(self, batch: Integers, random: Random) -> tuple[Tensor, int]:
        noise = Noise(
            self.plan.dropout, self.plan.feature_dropout, seed=int(random.integers(1 << 62))
        )
        logits, places = network.logits(self.weights, self.reading, batch, noise, random)
        return ops.cross_entropy(logits, self.tags[places]), len(places)

    def judge(self) -> Record:
        if self.held_out is None:
            return {}
        reading, tags = self.held_out
        bfloat16 = self.plan.precision == "bfloat16"
        mistakes = sum(
            int((logits.numpy().argmax(1) != tags[places]).sum())
            for logits, places in network.score_all(self.weights, reading, self.threads, bfloat16)
        )
        return {"valid_error": mistakes / len(tags)}
