"""Learning rates that change with the step. Any function from the step to a rate serves too."""

import bisect
import dataclasses
import math
from collections.abc import Sequence

from nextword.estimator import check_value
from nextword.nn.configurable import Configurable


class LearningRateSchedule(Configurable):
    """Subclass this for a schedule that can be saved with its model."""

    def __call__(self, step: int) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(step)")


@dataclasses.dataclass
class _Decay(LearningRateSchedule):
    initial_learning_rate: float
    decay_steps: int

    def __post_init__(self) -> None:
        check_value("initial_learning_rate", self.initial_learning_rate, float, {"at least": 0})
        check_value("decay_steps", self.decay_steps, float, {"above": 0})


@dataclasses.dataclass
class ExponentialDecay(_Decay):
    """initial_learning_rate * decay_rate ** (step / decay_steps)"""

    decay_rate: float
    staircase: bool = False

    def __call__(self, step: int) -> float:
        periods = step // self.decay_steps if self.staircase else step / self.decay_steps
        return self.initial_learning_rate * math.pow(self.decay_rate, periods)


@dataclasses.dataclass
class PolynomialDecay(_Decay):
    """From the initial rate to the end rate over `decay_steps`; by default in a straight line."""

    end_learning_rate: float = 0.0001
    power: float = 1.0

    def __call__(self, step: int) -> float:
        left = math.pow(1 - min(step / self.decay_steps, 1), self.power)
        return left * self.initial_learning_rate + (1 - left) * self.end_learning_rate


@dataclasses.dataclass
class CosineDecay(_Decay):
    """Half a cosine down to `alpha` times the peak, after a linear rise to `warmup_target`."""

    alpha: float = 0.0
    warmup_target: float | None = None
    warmup_steps: int = 0

    def __call__(self, step: int) -> float:
        peak = self.initial_learning_rate
        if self.warmup_target is not None:
            if step < self.warmup_steps:
                return peak + (self.warmup_target - peak) * step / self.warmup_steps
            peak, step = self.warmup_target, step - self.warmup_steps
        left = (1 + math.cos(math.pi * min(step / self.decay_steps, 1))) / 2
        return peak * (self.alpha + (1 - self.alpha) * left)


@dataclasses.dataclass
class PiecewiseConstantDecay(LearningRateSchedule):
    """values[i] up to and including the step boundaries[i], and the last value after them all."""

    boundaries: Sequence[int]
    values: Sequence[float]

    def __post_init__(self) -> None:
        if len(self.values) != len(self.boundaries) + 1:
            raise ValueError(
                f"{len(self.boundaries)} boundaries need {len(self.boundaries) + 1} values, "
                f"not {len(self.values)}"
            )

    def __call__(self, step: int) -> float:
        return self.values[bisect.bisect_left(self.boundaries, step)]
