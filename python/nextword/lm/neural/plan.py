"""The settings of one training, with those that were left open chosen to suit the text."""

import dataclasses
import math
from typing import Literal

from nextword.nn.settings import Regimen

Output = Literal["auto", "softmax", "hierarchical", "sampled"]

_STEPS_IN_AN_EPOCH = 200  # a short text gets smaller steps, so as to have about as many
_SAMPLED_FROM_WORDS = 12_000


@dataclasses.dataclass(frozen=True)
class Plan(Regimen):
    """`streams` runs of text are read side by side, `steps` tokens of each in a training step."""

    streams: int
    steps: int
    dropout: float
    word_dropout: float
    weight_dropout: float
    output: str
    samples: int
    freeze: bool


def epochs_for(tokens: int) -> int:
    """5 for a million tokens, 17 for 50 thousand, and 2 for 17 million."""
    return min(max(round(5 * (1e6 / tokens) ** 0.4), 1), 40)


def dropout_for(weights: int, tokens: int, epochs: int) -> float:
    """0.2 for five epochs at three weights a token, and more with more room to memorise."""
    room = weights / tokens * (epochs - 1) / 13
    return round(min(max(0.2 + 0.08 * math.log(room), 0.0), 0.5), 2) if room else 0.0


def streams_for(tokens: int, steps: int, step_tokens: int = 1024) -> int:
    wanted = min(max(tokens // _STEPS_IN_AN_EPOCH, step_tokens // 8), step_tokens)
    return max(wanted // steps, 1)


def output_for(output: Output, words: int) -> str:
    if output != "auto":
        return output
    return "sampled" if words >= _SAMPLED_FROM_WORDS else "softmax"
