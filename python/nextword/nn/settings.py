"""The settings of every model that `nextword.nn.course` trains."""

import dataclasses
from typing import Literal

from nextword._core import nn as core
from nextword.checkpoint import Resumable
from nextword.estimator import setting
from nextword.workspace import require_room

Precision = Literal["auto", "float32", "bfloat16"]

_BFLOAT16_FROM_WEIGHTS = 250_000  # a smaller network's time does not go to its products


def precision_for(precision: Precision, weights: int) -> str:
    """What this CPU will use. One without bfloat16 products uses float32, whatever is asked."""
    if precision == "auto":
        fast = core.bfloat16_is_faster() and weights >= _BFLOAT16_FROM_WEIGHTS
        return "bfloat16" if fast else "float32"
    return precision if core.has_bfloat16() else "float32"


@dataclasses.dataclass(frozen=True)
class Regimen:
    """The settings of one training, with none left open."""

    epochs: int
    time_limit: float | None
    optimizer: str
    learning_rate: float
    weight_decay: float
    clip: float | None
    precision: str


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class CourseSettings(Resumable):
    """A model declares a setting again to give it another default or another help."""

    epochs: int | None = setting(
        None, "Passes over the data; by default, more for less data.", at_least=1
    )
    time_limit: float | None = setting(
        None, "Seconds by which training is to end; the rate falls to 0 by then.", above=0
    )
    optimizer: Literal["adamw", "sgd"] = setting("adamw", "The update rule.")
    learning_rate: float | None = setting(
        None, "The peak rate; by default, one that suits the model and the optimizer.", above=0
    )
    weight_decay: float | None = setting(
        None, "Decoupled decay, not of biases; by default 0.1 for adamw and 0 for sgd.", at_least=0
    )
    clip: float | None = setting(1.0, "The gradient's largest norm.", above=0)
    precision: Precision = setting(
        "auto", "What products round their operands to; by default, whichever is faster."
    )
    seed: int = setting(
        0, "Fixes the first weights, the dropout and the order of the data.", at_least=0
    )

    def _require_room(self, weights: int) -> None:
        """Training holds each float32 weight, its gradient, and AdamW's two moments."""
        size = 4 * int(weights) * (4 if self.optimizer == "adamw" else 2)
        what = f"training a network of {weights:,} weights or more"
        require_room(size, what, "lower hidden, embedding or the number of layers or of words")

    def _regimen(self, *, weights: int, epochs: int, learning_rate: float) -> Regimen:
        """For a network with this many weights. `epochs` and `learning_rate` are the defaults."""
        decay = 0.1 if self.optimizer == "adamw" else 0.0
        return Regimen(
            epochs=self.epochs or epochs,
            time_limit=self.time_limit,
            optimizer=self.optimizer,
            learning_rate=self.learning_rate or learning_rate,
            weight_decay=decay if self.weight_decay is None else self.weight_decay,
            clip=self.clip,
            precision=precision_for(self.precision, weights),
        )
