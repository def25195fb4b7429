"""The settings that the neural language models share."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from nextword.estimator import setting
from nextword.lm.neural.inputs import check_setting
from nextword.lm.neural.plan import Output
from nextword.lm.trainable import TrainableLM
from nextword.nn.settings import CourseSettings
from nextword.text.features import Feature
from nextword.vectors import WordVectors


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class NeuralSettings(CourseSettings, TrainableLM):
    """A setting that is left as None or "auto" is chosen to suit the text."""

    embedding: int | None = setting(
        None,
        "The width of a word's vector; by default 256, or 128 in a feed-forward model.",
        at_least=1,
        at_most=65536,
    )
    hidden: int = setting(256, "The width of each hidden layer.", at_least=1, at_most=16384)
    tied: bool | None = setting(
        None, "Use the embeddings as the output's weights; by default, unless they are frozen."
    )
    output: Output = setting(
        "auto", "How the next word is scored; by default, sampled from 12,000 words on."
    )
    samples: int = setting(2048, "The words that a sampled output scores in a step.", at_least=1)
    features: Sequence[Feature] = setting((), "More inputs for each word: shape, affixes.")
    pretrained: WordVectors | None = None
    freeze: bool = setting(False, "Keep the pretrained embeddings as they are.")
    continuous: bool = setting(False, "Carry the context from line to line, up to a blank line.")
    max_vocab: int | None = setting(
        20_000, "Keep only this many of the commonest words, <unk> and </s> included.", at_least=3
    )
    dropout: float | None = setting(
        None,
        "The share of the embeddings and hidden units to drop; by default, more on less text.",
        at_least=0,
        below=1,
    )
    word_dropout: float = setting(
        0.0, "The share of the words whose embeddings a step drops.", at_least=0, below=1
    )
    epochs: int | None = setting(
        None, "Passes over the text; by default 5 for a million words, more for fewer.", at_least=1
    )
    holdout: float = setting(
        0.05,
        "With no validation text, the share of the text to use as one, up to 10,000 tokens.",
        at_least=0,
        at_most=0.5,
    )
    learning_rate: float | None = setting(
        None, "The peak rate; by default 0.002 to 0.004 for adamw, and 10 or less for sgd.", above=0
    )

    def __setattr__(self, name: str, value: Any) -> None:
        check_setting(name, value)
        super().__setattr__(name, value)

    def _saved_params(self) -> dict[str, Any]:
        """A file holds what the pretrained vectors and the user's features gave, not them."""
        params = super()._saved_params()
        del params["pretrained"]
        return params | {"features": [name for name in self.features if isinstance(name, str)]}
