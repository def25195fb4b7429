"""What a language model's network learns from, by a plan."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextword import distributed
from nextword._core.nn import Tensor
from nextword.arrays import Integers
from nextword.distributed import World
from nextword.lm.neural.loads import Excerpts, Windows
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
    """Predicting each token of a text, a window at a time.

    On several ranks, each has its share of the texts and of the streams, and the whole's `counts`.
    """

    predictor: Predictor
    plan: Plan
    text: Excerpts
    counts: Integers
    rare: RareWords
    held_out: tuple[Predictor, Tokens] | None
    random: Random

    def __post_init__(self) -> None:
        network, plan = self.predictor.network, self.plan
        world = distributed.world()
        self._streams = max(min(-(-plan.streams // world.size), len(self.text)), 1)
        super().__init__(
            network.layout["body"],
            network.weights,
            data=list(self._data()),
            size=sum(world.gather(self._streams * -(-len(self.text) // self._streams))),
            fixed=["embedding"] if plan.freeze else [],
            lazy=plan.output == "sampled",
            hopeless=_HOPELESS * math.log(len(self.counts)),
        )
        self._output: Softmax | Sampled = network.output
        if plan.output == "sampled":
            self._output = Sampled(network.output, self.counts, plan.samples, self.random)

    def _data(self) -> Iterator[NDArray[Any]]:
        corpus, predictor = self.text.corpus, self.predictor
        parts = [corpus.ids, corpus.offsets, *corpus.vocabulary._to_state().values()]
        parts += [predictor.line_vectors, *predictor.network.layout.values()]
        if self.held_out is not None:
            parts += [self.held_out[0].line_vectors, *vars(self.held_out[1]).values()]
        return (part for part in parts if isinstance(part, np.ndarray))

    def batches(self, random: Random) -> Sequence[Tokens]:
        names = self.rare.hiding_some(random)

        def prepare(load: Tokens, own_random: Random) -> Tokens:
            return load.shuffled(own_random).renamed(names)

        # Each rank's text takes its own number of draws, and the ranks must stay alike.
        own = np.random.default_rng([int(random.integers(1 << 62)), distributed.world().rank])
        return Windows(self.text, self._streams, self.plan.steps, prepare, own)

    def share(self, batches: Sequence[Tokens], world: World) -> Sequence[Tokens]:
        return batches

    def loss(self, batch: Tokens, random: Random) -> tuple[Tensor, int]:
        plan, network, seed = self.plan, self.predictor.network, int(random.integers(1 << 62))
        noise = Noise(plan.dropout, plan.word_dropout, plan.weight_dropout, seed)
        vectors, self.carried = network.read(
            batch, self.carried, self.predictor.line_vectors, noise
        )
        return self._output.loss(vectors, batch.targets)[0], batch.targets.size

    def judge(self) -> Record:
        if self.held_out is None:
            return {}
        predictor, tokens = self.held_out
        scores, _ = predictor.score_text(tokens, (), progress=False)
        total, count = distributed.world().add_up(np.array([scores.sum(dtype=float), len(scores)]))
        return {"valid_perplexity": math.exp(min(-total / count, 700))}
