"""What a language model's network learns from, by a plan."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from nextword._core.nn import Tensor
from nextword.arrays import Integers
from nextword.lm.neural.outputs import Sampled, Softmax
from nextword.lm.neural.parts import Noise, Random
from nextword.lm.neural.plan import Plan
from nextword.lm.neural.predictor import Predictor
from nextword.lm.neural.rare_words import RareWords
from nextword.lm.neural.tokens import Tokens
from nextword.nn.course import Lesson, Record

_HOPELESS = 10  # times the loss of guessing


@dataclasses.dataclass
class NextWords(Lesson[Tokens]):
    """Predicting each token of a text, a window at a time."""

    predictor: Predictor
    plan: Plan
    text: Tokens
    counts: Integers
    rare: RareWords
    held_out: tuple[Predictor, Tokens] | None
    random: Random

    def __post_init__(self) -> None:
        network, plan = self.predictor.network, self.plan
        super().__init__(
            network.layout["body"],
            network.weights,
            data=[self.text.targets, self.text.restarts],
            size=plan.streams * -(-len(self.text) // plan.streams),
            fixed=["embedding"] if plan.freeze else [],
            lazy=plan.output == "sampled",
            hopeless=_HOPELESS * math.log(len(self.counts)),
        )
        self._output: Softmax | Sampled = network.output
        if plan.output == "sampled":
            self._output = Sampled(network.output, self.counts, plan.samples, self.random)

    def batches(self, random: Random) -> Sequence[Tokens]:
        text = self.rare.hide_some(self.text.shuffled(random), random)
        plan, seed = self.plan, int(random.integers(1 << 62))
        self._noise = Noise(plan.dropout, plan.word_dropout, plan.weight_dropout, seed)
        return list(text.training_windows(plan.streams, plan.steps))

    def loss(self, batch: Tokens, random: Random) -> tuple[Tensor, int]:
        network, noise = self.predictor.network, self._noise
        vectors, self.carried = network.read(
            batch, self.carried, self.predictor.line_vectors, noise
        )
        return self._output.loss(vectors, batch.targets)[0], batch.targets.size

    def judge(self) -> Record:
        if self.held_out is None:
            return {}
        predictor, tokens = self.held_out
        scores, _ = predictor.score_text(tokens, (), progress=False)
        return {"valid_perplexity": math.exp(min(-scores.mean(dtype=np.float64), 700))}
