"""A whole training: the optimiser, the rate's schedule, the epochs and the best weights.

A model derives its settings from `CourseSettings`, and says what is to be learned in a `Lesson`:

    class Tagging(Lesson[Integers]):
        def batches(self, random):
            return np.array_split(random.permutation(len(self.sentences)), self.steps)

        def loss(self, batch, random):
            words, tags = self.padded(batch)
            return cross_entropy(self.logits(words, random), tags), tags.size

        def judge(self):
            return {"valid_error": ...}

    def fit(self, train, valid=None, *, on_epoch=None):
        ...
        regimen = self._regimen(weights=size, epochs=10, learning_rate=0.002)
        lesson = Tagging("tagger", weights, data=[ids, offsets, tags], size=len(ids))
        self.history = Course(lesson, self, regimen, random).run(on_epoch)
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as core
from nextword._core.nn import Tensor
from nextword.nn.context import running
from nextword.nn.settings import CourseSettings, Regimen
from nextword.nn.training import BestWeights, Losses, diverged, frozen, require_finite, train_epoch
from nextword.progress import Bar

Batch = TypeVar("Batch")
Record = dict[str, float]
OnEpoch = Callable[[int, Record], object]
"""Gets each epoch's number, from 1, and its record. What it raises, `fit` raises."""

_WARM_UP_STEPS = 100


class Lesson(ABC, Generic[Batch]):
    """What a course needs of a model and its data.

    A course may begin at any batch of an epoch, or take only some. So a lesson draws only from
    the generators that it is given, and keeps nothing between batches except in `carried`.

    Attributes:
        title: The progress bar's.
        weights: All of them, by name. Those whose names end in "bias" do not decay.
        data: Arrays that tell this training's data from any other.
        size: The sum of the batches' sizes in an epoch, for the progress bar.
        fixed: The names of the weights that are not to change.
        lazy: Whether a step leaves alone the rows of a table that its batch did not look up.
        hopeless: An epoch's loss above which the training has diverged.
        carried: What one batch leaves for the next. It is emptied before each epoch.
    """

    def __init__(
        self,
        title: str,
        weights: Mapping[str, Tensor],
        *,
        data: Sequence[NDArray[Any]],
        size: int,
        fixed: Collection[str] = (),
        lazy: bool = False,
        hopeless: float = math.inf,
    ) -> None:
        self.title, self.weights, self.data, self.size = title, weights, data, size
        self.fixed, self.lazy, self.hopeless = fixed, lazy, hopeless
        self.carried: tuple[NDArray[Any], ...] = ()

    @abstractmethod
    def batches(self, random: "np.random.Generator") -> Sequence[Batch]:
        """An epoch's batches, about as many each time. Light ones, such as lists of indices."""

    @abstractmethod
    def loss(self, batch: Batch, random: "np.random.Generator") -> tuple[Tensor, int]:
        """A batch's mean loss, and its size."""

    def judge(self) -> Record:
        """Figures on held-out data, if any. The epoch with the lowest first figure is kept."""
        return {}


class _Schedule:
    """The rate rises over the first steps, and falls linearly to 0 as the steps or time run out."""

    def __init__(self, regimen: Regimen) -> None:
        self._regimen, self._step = regimen, 0
        self._began = time.perf_counter()

    def time_used(self) -> float:
        """As a share of the limit."""
        limit = self._regimen.time_limit if self._step else None
        return 0 if limit is None else min((time.perf_counter() - self._began) / limit, 1)

    def rates(self, epoch: int, batches: int) -> Iterator[float]:
        steps = self._regimen.epochs * batches
        warm_up = min(_WARM_UP_STEPS, math.ceil(steps / 10))
        for step in range(epoch * batches, (epoch + 1) * batches):
            done = max(step / steps, self.time_used())
            self._step += 1
            warmth = min(max(self._step / warm_up, 10 * done), 1)
            yield self._regimen.learning_rate * warmth * (1 - done)


class Course(Generic[Batch]):
    """Changes a lesson's weights. With held-out data, it ends at the best epoch's."""

    def __init__(
        self,
        lesson: Lesson[Batch],
        model: CourseSettings,
        regimen: Regimen,
        random: "np.random.Generator",
    ) -> None:
        self._lesson, self._model, self._regimen, self._random = lesson, model, regimen, random
        trained = {name: w for name, w in lesson.weights.items() if name not in lesson.fixed}
        self._trained = list(trained.values())
        adam = regimen.optimizer == "adamw"
        self._optimizer = core.Optimizer(
            self._trained,
            [0.0 if name.endswith("bias") else regimen.weight_decay for name in trained],
            "adam" if adam else "sgd",
            momentum=0.9 if adam else 0.0,
            memory=0.99,
            epsilon=1e-8,
            lazy=lesson.lazy,
            max_total_norm=regimen.clip or 0.0,
        )
        self._schedule = _Schedule(regimen)
        self._best = BestWeights(self._trained)

    def run(self, on_epoch: OnEpoch | None = None) -> list[Record]:
        """Returns each epoch's `loss`, `seconds` and held-out figures."""
        if on_epoch is not None and not callable(on_epoch):
            raise TypeError(f"on_epoch must take an epoch's number and record, not be {on_epoch!r}")
        lesson, regimen = self._lesson, self._regimen
        history: list[Record] = []
        try:
            with (
                frozen(list(lesson.weights.values()), self._trained),
                Bar(lesson.title, regimen.epochs * lesson.size, self._model.progress) as bar,
            ):
                while len(history) < regimen.epochs and self._schedule.time_used() < 1:
                    history.append(self._epoch(len(history), bar))
                    if on_epoch is not None:
                        on_epoch(len(history), dict(history[-1]))
        finally:
            core.release_memory()
        self._best.restore()
        return history

    def _epoch(self, epoch: int, bar: Bar) -> Record:
        lesson, began = self._lesson, time.perf_counter()
        batches = lesson.batches(self._random)
        rates = self._schedule.rates(epoch, len(batches))
        threads, bfloat16 = self._model.threads or 0, self._regimen.precision == "bfloat16"
        with running(threads=threads, gradients=True, bfloat16=bfloat16):
            loss = train_epoch(self._losses(batches), self._optimizer, rates, bar)
        require_finite(weight.numpy() for weight in self._trained)
        if loss > lesson.hopeless:
            raise diverged(f"the loss rose to {loss:.3g}")
        with running(threads=threads, gradients=False, bfloat16=bfloat16):
            figures = lesson.judge()
        if figures:
            self._best.offer(next(iter(figures.values())))
            bar.note(**figures)
        return {"loss": loss, **figures, "seconds": time.perf_counter() - began}

    def _losses(self, batches: Sequence[Batch]) -> Losses:
        self._lesson.carried = ()
        for batch in batches:
            yield self._lesson.loss(batch, self._random)
            if self._schedule.time_used() == 1:
                return
