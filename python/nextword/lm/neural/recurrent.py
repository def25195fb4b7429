"""Recurrent language models (Mikolov et al. 2010; Sundermeyer et al. 2012)."""

import dataclasses
from typing import Any, ClassVar, Literal

from nextword.estimator import setting
from nextword.lm.neural import plan
from nextword.lm.neural.model import NeuralLM
from nextword.lm.neural.parts import Layout


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class RecurrentLM(NeuralLM):
    """Predicts each word from a state that sums up all the words before it.

    It is trained by truncated backpropagation through time. A setting that is left as None or
    "auto" is chosen to suit the text, and `info()["chosen"]` shows the choice.
    """

    kind: ClassVar[str] = "recurrent"
    _EMBEDDING: ClassVar[int] = 256
    _BODY_SETTINGS: ClassVar[tuple[str, ...]] = ("cell", "layers")

    cell: Literal["lstm", "elman"] = setting("lstm", "The recurrent cell.")
    layers: int = setting(1, "The number of recurrent layers.", at_least=1, at_most=1024)
    batch_size: int | None = setting(
        None,
        "Streams of text in a step; by default 1,024 / bptt, or fewer for a short text.",
        at_least=1,
    )
    bptt: int = setting(32, "Tokens of each stream in a step: how far gradients reach.", at_least=1)
    weight_dropout: float = setting(
        0.0, "The share of the recurrent weights that a step drops.", at_least=0, below=1
    )

    def _body(self) -> Layout:
        return {"body": self.cell, "layers": self.layers}

    def _stepping(self, tokens: int) -> dict[str, Any]:
        streams = min(self.batch_size or plan.streams_for(tokens, self.bptt), tokens)
        return {"streams": streams, "steps": self.bptt, "weight_dropout": self.weight_dropout}
