"""A whole training: the optimiser, the rate's schedule, the epochs and the best weights.

It keeps the checkpoint, and on several ranks it averages their gradients.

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

import dataclasses
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from nextword import distributed
from nextword._core import nn as core
from nextword.checkpoint import Checkpoint
from nextword.nn.averaging import add_up_gradients
from nextword.nn.context import running
from nextword.nn.lesson import Batch, Lesson, Record
from nextword.nn.settings import CourseSettings, Regimen
from nextword.nn.training import (
    STEPS_PER_NOTE,
    BestWeights,
    diverged,
    finite_loss,
    frozen,
    require_finite,
)
from nextword.progress import Bar
from nextword.storage import State

__all__ = ["Course", "Lesson", "OnEpoch", "Record"]

OnEpoch = Callable[[int, Record], object]
"""Gets each epoch's number, from 1, and its record. What it raises, `fit` raises."""

_WARM_UP_STEPS = 100


@dataclasses.dataclass
class _Place:
    """How far a course has come: the same on every rank."""

    history: list[Record] = dataclasses.field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    # Within the epoch:
    step: int = 0
    began: float = 0.0
    loss: float = 0.0
    seen: int = 0
    order: Any = None  # the generator's state when it ordered the batches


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
        self._best = BestWeights(self._trained)
        self._place, self._world = _Place(), distributed.world()

    @distributed.together("training")
    def run(self, on_epoch: OnEpoch | None = None) -> list[Record]:
        """Returns each epoch's `loss`, `seconds` and held-out figures."""
        if on_epoch is not None and not callable(on_epoch):
            raise TypeError(f"on_epoch must take an epoch's number and record, not be {on_epoch!r}")
        lesson, weights = self._lesson, list(self._lesson.weights.values())
        self._checkpoint = Checkpoint(
            self._model, {"data": lesson.data, "starting weights": (w.numpy() for w in weights)}
        )
        self._resume(self._checkpoint.read())
        self._origin = time.perf_counter() - self._place.seconds
        history = self._place.history
        left = (self._regimen.epochs - len(history)) * lesson.size - self._place.seen
        try:
            with (
                frozen(weights, self._trained),
                Bar(lesson.title, left, self._model.progress) as bar,
            ):
                while self._goes_on():
                    self._epoch(bar)
                    self._report(on_epoch)
        finally:
            core.release_memory()
        self._best.restore()
        return history

    def _time_used(self) -> float:
        limit = self._regimen.time_limit
        return 0 if limit is None else min(self._place.seconds / limit, 1)

    def _goes_on(self) -> bool:
        place = self._place
        return place.step > 0 or (
            len(place.history) < self._regimen.epochs and self._time_used() < 1
        )

    def _rate(self, steps: int) -> float:
        """It rises over the first steps, and falls linearly to 0 as the steps or time run out."""
        place, total = self._place, self._regimen.epochs * steps
        done = max((len(place.history) * steps + place.step) / total, self._time_used())
        warm_up = min(_WARM_UP_STEPS, math.ceil(total / 10))
        warmth = min(max((place.steps + 1) / warm_up, 10 * done), 1)
        return self._regimen.learning_rate * warmth * (1 - done)

    def _epoch(self, bar: Bar) -> None:
        lesson, place, world = self._lesson, self._place, self._world
        batches = self._batches() if world.size == 1 else lesson.share(self._batches(), world)
        steps = max(world.gather(len(batches)))
        threads, bfloat16 = self._model.threads or 0, self._regimen.precision == "bfloat16"
        with running(threads=threads, gradients=True, bfloat16=bfloat16):
            while place.step < steps and self._time_used() < 1:
                batch = batches[place.step] if place.step < len(batches) else None
                self._step(batch, self._rate(steps), bar)
        require_finite(weight.numpy() for weight in self._trained)
        if (loss := place.loss / place.seen) > lesson.hopeless:
            raise diverged(f"the loss rose to {loss:.3g}")
        with running(threads=threads, gradients=False, bfloat16=bfloat16):
            figures = lesson.judge()
        figures, place.seconds = world.broadcast((figures, time.perf_counter() - self._origin))
        if figures:
            self._best.offer(next(iter(figures.values())))
            bar.note(**figures)
        place.history.append({"loss": loss, **figures, "seconds": place.seconds - place.began})
        place.step, place.began, place.loss, place.seen = 0, place.seconds, 0.0, 0
        lesson.carried = ()

    def _batches(self) -> Sequence[Batch]:
        """The epoch's batches: those that it had before, if it is resumed in the middle."""
        place, generator = self._place, self._random.bit_generator
        now = generator.state
        if place.step == 0:
            place.order = self._world.broadcast(now)
        generator.state = place.order
        batches = self._lesson.batches(self._random)
        if place.step > 0:
            generator.state = now
        return batches

    def _step(self, batch: Batch | None, rate: float, bar: Bar) -> None:
        """A rank that has no batch still takes the step of the others."""
        place, world, random = self._place, self._world, self._random
        if world.size > 1:
            random = np.random.default_rng([self._model.seed, world.rank, place.steps])
        loss, size = (None, 0) if batch is None else self._lesson.loss(batch, random)
        seconds = time.perf_counter() - self._origin if world.rank == 0 else 0
        own = [0.0 if loss is None else loss.item() * size, size, seconds, self._checkpoint.due()]
        total, seen, place.seconds, due = world.add_up(np.array(own)).tolist()
        place.loss += finite_loss(total)
        if loss is not None:
            (loss if size == seen else loss * (size / seen)).backward()
        if world.size > 1:
            add_up_gradients(self._trained, world)
        self._optimizer.step(rate)
        place.seen += int(seen)
        if place.step % STEPS_PER_NOTE == 0:
            bar.note(loss=place.loss / place.seen)
        bar.update(int(seen))
        place.step += 1
        place.steps += 1
        if due:
            self._checkpoint.write(self._state())

    def _report(self, on_epoch: OnEpoch | None) -> None:
        """Ends an epoch. A training that the listener stops can be resumed from here."""
        history, stopped = self._place.history, True
        try:
            if on_epoch is not None:
                on_epoch(len(history), dict(history[-1]))
            stopped = False
        finally:
            last = any(self._world.gather(stopped)) or not self._goes_on()
            if last and self._checkpoint.wants_last():
                self._checkpoint.write(self._state())

    def _arrays(self) -> list[NDArray[Any]]:
        """Views of the weights, and of what the optimiser remembers."""
        moments = (self._optimizer.moments(i) for i in range(len(self._trained)))
        return [*(w.numpy() for w in self._trained), *(part for m in moments for part in m)]

    def _state(self) -> State:
        own = {"random": self._random.bit_generator.state, "carried": self._lesson.carried}
        return {
            "place": vars(self._place),
            "arrays": self._arrays(),
            "best": {"score": self._best.score, "weights": self._best.copies},
            "ranks": self._world.gather(own),
        }

    def _resume(self, state: State | None) -> None:
        if state is None:
            return
        self._place = _Place(**state["place"])
        for array, saved in zip(self._arrays(), state["arrays"], strict=True):
            array[...] = saved
        self._best.score = state["best"]["score"]
        self._best.copies = [array.copy() for array in state["best"]["weights"]]
        own = state["ranks"][self._world.rank]
        self._random.bit_generator.state = own["random"]
        self._lesson.carried = tuple(array.copy() for array in own["carried"])
