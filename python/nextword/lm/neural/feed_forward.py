"""The feed-forward language model (Bengio et al. 2003)."""

import dataclasses
from typing import Any, ClassVar

from nextword.estimator import setting
from nextword.lm.neural import plan
from nextword.lm.neural.model import NeuralLM
from nextword.lm.neural.parts import Layout

_STREAM_TOKENS = 200


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class FeedForwardLM(NeuralLM):
    """Predicts each word from the vectors of the few before it, through one hidden layer.

    A setting that is left as None or "auto" is chosen to suit the text, and `info()["chosen"]`
    shows the choice.
    """

    kind: ClassVar[str] = "feed-forward"
    _EMBEDDING: ClassVar[int] = 128
    _BODY_SETTINGS: ClassVar[tuple[str, ...]] = ("context", "direct")

    context: int = setting(
        4,
        "The words that it looks back on; 1 is the neural bigram model.",
        at_least=1,
        at_most=1024,
    )
    direct: bool = setting(False, "Connect the words' vectors straight to the output too.")
    batch_size: int | None = setting(
        None, "Tokens in a step; by default 1,024, or fewer for a short text.", at_least=1
    )

    def _body(self) -> Layout:
        return {"body": "feed-forward", "context": self.context, "direct": bool(self.direct)}

    def _stepping(self, tokens: int) -> dict[str, Any]:
        batch = min(self.batch_size or plan.streams_for(tokens, 1), tokens)
        # A stream's first words lack their context, so a short text gets a few long streams.
        least = -(-batch * _STREAM_TOKENS // tokens)
        steps = next((n for n in range(least, batch) if batch % n == 0), batch)
        return {"streams": batch // steps, "steps": steps, "weight_dropout": 0.0}
