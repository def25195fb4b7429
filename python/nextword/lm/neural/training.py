"""Training a language model's network by a plan."""

import dataclasses
import math
import time
from collections.abc import Iterator

import numpy as np

from nextword._core import nn as core
from nextword.arrays import Integers
from nextword.lm.neural.outputs import Sampled, Softmax
from nextword.lm.neural.parts import Memory, Noise, Random
from nextword.lm.neural.plan import Plan
from nextword.lm.neural.predictor import Predictor
from nextword.lm.neural.rare_words import RareWords
from nextword.lm.neural.tokens import Tokens
from nextword.nn.training import BestWeights, Losses, diverged, frozen, require_finite, train_epoch
from nextword.progress import Bar

Record = dict[str, float]

_WARM_UP_STEPS = 100
_HOPELESS = 10  # times the loss of guessing


class _Schedule:
    """The rate rises over the first steps, and falls linearly to 0 as the steps or time run out."""

    def __init__(self, plan: Plan, steps: int) -> None:
        self._plan, self._steps, self._step = plan, steps, 0
        self._began = time.perf_counter()

    def done(self) -> float:
        limit = self._plan.time_limit if self._step else None
        by_time = 0 if limit is None else (time.perf_counter() - self._began) / limit
        return min(max(self._step / self._steps, by_time), 1)

    def __iter__(self) -> Iterator[float]:
        warm_up = min(_WARM_UP_STEPS, math.ceil(self._steps / 10))
        while True:
            done = self.done()
            self._step += 1
            warmth = min(max(self._step / warm_up, 10 * done), 1)
            yield self._plan.learning_rate * warmth * (1 - done)


@dataclasses.dataclass
class Training:
    """Changes the predictor's network. With held-out text, it ends at the best epoch's weights."""

    predictor: Predictor
    plan: Plan
    text: Tokens
    counts: Integers
    rare: RareWords
    held_out: tuple[Predictor, Tokens] | None
    random: Random

    def run(self, title: str, progress: bool | None) -> list[Record]:
        """Returns each epoch's figures."""
        plan, weights = self.plan, self.predictor.network.weights
        trained = {n: w for n, w in weights.items() if not (plan.freeze and n == "embedding")}
        optimizer = core.Optimizer(
            list(trained.values()),
            [0.0 if name.endswith("bias") else plan.weight_decay for name in trained],
            "adam" if plan.optimizer == "adamw" else "sgd",
            momentum=0.9 if plan.optimizer == "adamw" else 0.0,
            memory=0.99,
            epsilon=1e-8,
            lazy=plan.output == "sampled",
            max_total_norm=plan.clip or 0.0,
        )
        length = -(-len(self.text) // plan.streams)
        schedule = _Schedule(plan, plan.epochs * -(-length // plan.steps))
        try:
            with (
                self.predictor.running(gradients=True),
                frozen(list(weights.values()), list(trained.values())),
                Bar(title, plan.epochs * plan.streams * length, progress) as bar,
            ):
                return self._epochs(optimizer, schedule, bar)
        finally:
            core.release_memory()

    def _epochs(self, optimizer: core.Optimizer, schedule: _Schedule, bar: Bar) -> list[Record]:
        network, rates = self.predictor.network, iter(schedule)
        best = BestWeights(list(network.weights.values()))
        output: Softmax | Sampled = network.output
        if self.plan.output == "sampled":
            output = Sampled(network.output, self.counts, self.plan.samples, self.random)
        history: list[Record] = []
        while schedule.done() < 1:
            began = time.perf_counter()
            loss = train_epoch(self._losses(output, schedule), optimizer, rates, bar)
            require_finite(network.arrays().values())
            if loss > _HOPELESS * math.log(len(self.counts)):
                raise diverged(f"the loss rose to {loss:.3g}")
            record = {"loss": loss}
            if self.held_out is not None:
                judge, tokens = self.held_out
                scores, _ = judge.score_text(tokens, (), progress=False)
                record["valid_perplexity"] = math.exp(min(-scores.mean(dtype=np.float64), 700))
                best.offer(record["valid_perplexity"])
                bar.note(valid_perplexity=record["valid_perplexity"])
            history.append({**record, "seconds": time.perf_counter() - began})
        best.restore()
        return history

    def _losses(self, output: Softmax | Sampled, schedule: _Schedule) -> Losses:
        plan, network, random = self.plan, self.predictor.network, self.random
        text = self.rare.hide_some(self.text.shuffled(random), random)
        seed = int(random.integers(1 << 62))
        noise = Noise(plan.dropout, plan.word_dropout, plan.weight_dropout, seed)
        memory: Memory = ()
        for window in text.training_windows(plan.streams, plan.steps):
            vectors, memory = network.read(window, memory, self.predictor.line_vectors, noise)
            yield output.loss(vectors, window.targets)[0], window.targets.size
            if schedule.done() == 1:
                return
