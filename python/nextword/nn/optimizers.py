"""Update rules, with Keras's names, defaults and formulas."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from nextword._core import nn as core
from nextword._core.nn import Tensor
from nextword.estimator import check_value, setting
from nextword.nn import schedules
from nextword.nn.configurable import Configurable, look_up
from nextword.storage import State

__all__ = ["SGD", "Adagrad", "Adam", "AdamW", "Optimizer", "RMSprop", "schedules"]

Rate = float | Callable[[int], float]


@dataclasses.dataclass(eq=False)
class Optimizer(Configurable):
    """The settings that all rules share. `learning_rate` is a number, or a schedule.

    Attributes:
        iterations: The steps taken so far.
    """

    _RULE: ClassVar[str]

    learning_rate: Rate = 0.001
    _: dataclasses.KW_ONLY
    weight_decay: float | None = setting(None, "Decay that bypasses the gradient.", at_least=0)
    clipnorm: float | None = setting(None, "The largest norm of each gradient.", above=0)
    clipvalue: float | None = setting(None, "The largest size of each element.", above=0)
    global_clipnorm: float | None = setting(None, "The largest norm of all together.", above=0)

    def __post_init__(self) -> None:
        self.iterations = 0
        self._parameters: list[Tensor] = []
        self._engine: core.Optimizer | None = None
        self._engine_settings: dict[str, Any] = {}
        self._saved_moments: list[Any] = []
        self._check()

    def _check(self) -> None:
        if not callable(self.learning_rate):
            check_value("learning_rate", self.learning_rate, float, {"at least": 0})
        for field in dataclasses.fields(self):
            if "limits" in field.metadata:
                check_value(
                    field.name, getattr(self, field.name), field.type, field.metadata["limits"]
                )

    def _rule_settings(self) -> dict[str, Any]:
        raise NotImplementedError("use SGD, Adagrad, RMSprop, Adam or AdamW")

    def get_config(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def step(self, parameters: Sequence[Tensor]) -> None:
        """Updates tensors from the gradients that `backward` left in them, and clears those."""
        self.engine(parameters).step(next(self.rates()))

    def rates(self) -> Iterator[float]:
        """The rate of each step from now on."""
        while True:
            self.iterations += 1
            rate = self.learning_rate
            yield rate(self.iterations - 1) if callable(rate) else rate

    def engine(self, parameters: Sequence[Tensor]) -> core.Optimizer:
        """The core's optimiser. It starts afresh if the parameters are not those of last time."""
        settings = {
            **self._rule_settings(),
            "decays": [self.weight_decay or 0.0] * len(parameters),
            "max_norm": self.clipnorm or 0.0,
            "max_value": self.clipvalue or 0.0,
            "max_total_norm": self.global_clipnorm or 0.0,
        }
        same = self._serves(parameters)
        if self._engine is None or not same or settings != self._engine_settings:
            self._check()
            engine = core.Optimizer(parameters, rule=self._RULE, **settings)
            for i, saved in enumerate(self._moments() if same else []):
                moments: Sequence[Any] = engine.moments(i)
                for moment, values in zip(moments, saved, strict=True):
                    if moment.size == values.size:  # momentum may have been turned on or off
                        moment[:] = values
            self._parameters, self._saved_moments = list(parameters), []
            self._engine, self._engine_settings = engine, settings
        return self._engine

    def _serves(self, parameters: Sequence[Tensor]) -> bool:
        return list(map(id, parameters)) == list(map(id, self._parameters))

    def _moments(self) -> list[Any]:
        if self._engine is None:
            return self._saved_moments
        return [self._engine.moments(i) for i in range(len(self._parameters))]

    def _to_state(self, parameters: Sequence[Tensor]) -> State:
        same = self._serves(parameters)
        return {"iterations": self.iterations, "moments": self._moments() if same else []}

    def _restore(self, state: State, parameters: Sequence[Tensor]) -> None:
        self._engine = None
        self.iterations, self._parameters = int(state["iterations"]), list(parameters)
        self._saved_moments = [[np.asarray(moment) for moment in slot] for slot in state["moments"]]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_engine": None, "_saved_moments": self._moments()}


@dataclasses.dataclass(eq=False)
class SGD(Optimizer):
    """v = momentum * v + rate * g; w -= v"""

    _RULE = "sgd"

    learning_rate: Rate = 0.01
    momentum: float = setting(0.0, "The share of the last step to repeat.", at_least=0, at_most=1)
    nesterov: bool = setting(False, "Look one step of momentum ahead.")

    def _rule_settings(self) -> dict[str, Any]:
        return {"momentum": self.momentum, "nesterov": self.nesterov}


@dataclasses.dataclass(eq=False)
class Adagrad(Optimizer):
    """s += g ** 2; w -= rate * g / sqrt(s + epsilon)"""

    _RULE = "adagrad"

    initial_accumulator_value: float = setting(0.1, "Where s starts.", at_least=0)
    epsilon: float = setting(1e-7, "Keeps the divisor from 0.", above=0)

    def _rule_settings(self) -> dict[str, Any]:
        return {"first_square": self.initial_accumulator_value, "epsilon": self.epsilon}


@dataclasses.dataclass(eq=False)
class RMSprop(Optimizer):
    """s = rho * s + (1 - rho) * g ** 2; w -= rate * g / sqrt(s + epsilon)"""

    _RULE = "rmsprop"

    rho: float = setting(0.9, "The share of s that a step keeps.", at_least=0, below=1)
    momentum: float = setting(0.0, "The share of the last step to repeat.", at_least=0, at_most=1)
    epsilon: float = setting(1e-7, "Keeps the divisor from 0.", above=0)

    def _rule_settings(self) -> dict[str, Any]:
        return {"memory": self.rho, "momentum": self.momentum, "epsilon": self.epsilon}


@dataclasses.dataclass(eq=False)
class Adam(Optimizer):
    """w -= rate * mean(g) / (sqrt(mean(g ** 2)) + epsilon), by Kingma and Ba (2015)."""

    _RULE = "adam"

    beta_1: float = setting(0.9, "The memory of the mean.", at_least=0, below=1)
    beta_2: float = setting(0.999, "The memory of the mean square.", at_least=0, below=1)
    epsilon: float = setting(1e-7, "Keeps the divisor from 0.", above=0)

    def _rule_settings(self) -> dict[str, Any]:
        betas = {"momentum": self.beta_1, "memory": self.beta_2}
        return {**betas, "epsilon": self.epsilon, "keras_epsilon": True}


class AdamW(Adam):
    """Adam with weight decay by default (Loshchilov and Hutter 2019)."""

    def __init__(
        self, learning_rate: Rate = 0.001, weight_decay: float = 0.004, **adam: Any
    ) -> None:
        super().__init__(learning_rate, weight_decay=weight_decay, **adam)


def get(optimizer: str | Optimizer) -> Optimizer:
    """The optimiser that a name stands for."""
    if isinstance(optimizer, Optimizer):
        return optimizer
    rules = {rule.__name__.lower(): rule for rule in (SGD, Adagrad, RMSprop, Adam, AdamW)}
    return look_up("the optimizer", optimizer, rules)()
