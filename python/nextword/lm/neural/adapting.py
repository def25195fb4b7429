"""What the models that adapt a neural model to the document so far share."""

import copy
import dataclasses
import math
from collections.abc import Callable
from typing import Any, Self

from nextword.arrays import Floats, Ids, Integers
from nextword.lm.interface import LanguageModel
from nextword.lm.neural.model import NeuralLM
from nextword.lm.neural.predictor import Position
from nextword.model import pack, unpack
from nextword.storage import State
from nextword.text.tokenizer import Splitter

_GOLDEN = (math.sqrt(5) - 1) / 2


def best_between(low: float, high: float, tries: int, gain: Callable[[float], float]) -> float:
    """Where `gain` peaks, by golden sections on a logarithmic scale."""
    near, far = math.log(low), math.log(high)
    best = far - _GOLDEN * (far - near)
    most = gain(math.exp(best))
    for _ in range(tries - 1):
        other = near + far - best
        if (value := gain(math.exp(other))) > most:
            near, best, most = best, other, value
        else:
            near, far = other, near
    return math.exp(best)


@dataclasses.dataclass(eq=False, repr=False)
class Adapting(LanguageModel):
    """Wraps a trained neural model and never changes it. A blank line ends a document."""

    model: NeuralLM

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "model":
            if not isinstance(value, NeuralLM):
                raise TypeError(
                    f"{type(self).__name__} takes a trained RecurrentLM or FeedForwardLM, "
                    f"not {type(value).__name__}"
                )
            self._vocabulary, self._settings = value.vocabulary, value._settings
            # A copy shares the trained parts, and is unaffected if the original is fitted again.
            self._base = copy.copy(value)
        super().__setattr__(name, value)

    def _beginning(self) -> Position:
        if self.threads not in (None, self._base.threads):
            self._base = copy.copy(self._base).set_params(threads=self.threads)
        return self._base.start()

    def _score(self, ids: Ids, offsets: Integers) -> Floats:
        return self._score_part(ids, offsets, None)[0]

    def _saved_params(self) -> dict[str, Any]:
        return {name: value for name, value in super()._saved_params().items() if name != "model"}

    def info(self) -> dict[str, Any]:
        return {**super().info(), "model": self._base.info()}

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        super()._supply_tokenizer(splitter, lowercase)
        for model in (self.model, self._base):
            model._supply_tokenizer(splitter, lowercase)

    def _to_state(self) -> State:
        return {"params": self._saved_params(), "model": pack(self._base)}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model: Any = unpack(state["model"])
        return cls(model, **state["params"])
