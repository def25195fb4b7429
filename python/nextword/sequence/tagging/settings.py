"""A tagger's settings, and what is chosen for those that are left open."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from nextword.estimator import setting
from nextword.lm.neural.inputs import check_setting
from nextword.nn.settings import CourseSettings, Regimen
from nextword.sequence.tagging.network import Encoder
from nextword.text.features import Feature
from nextword.vectors import WordVectors

_STEP_TOKENS = 512
_STEPS_IN_AN_EPOCH = 50  # little data gets smaller steps, so as to have about as many


@dataclasses.dataclass(frozen=True)
class Plan(Regimen):
    """The settings of one training, with none left open."""

    batch_tokens: int
    dropout: float
    feature_dropout: float


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class TaggerSettings(CourseSettings):
    """A setting that is left as None is chosen to suit the encoder and the data."""

    encoder: Encoder = setting("bilstm", "What reads the context; rnn and lstm see only the left.")
    embedding: int = setting(96, "The width of a step's input vector.", at_least=1, at_most=16384)
    hidden: int | None = setting(
        None,
        "The width of a layer, each way; by default 128 in a bilstm, and otherwise 192.",
        at_least=1,
        at_most=16384,
    )
    layers: int | None = setting(
        None,
        "The number of layers; by default 2 in a cnn, and otherwise 1.",
        at_least=1,
        at_most=64,
    )
    window: int = setting(3, "The steps that each layer of a cnn sees.", at_least=1, at_most=255)
    features: Sequence[Feature] = setting(
        ("shape", "affixes"), "The inputs for a word, beside its lower-cased form."
    )
    pretrained: WordVectors | None = None
    dropout: float | None = setting(
        None,
        "The share of the inputs and hidden units to drop; by default 0.3, or 0.2 in a cnn.",
        at_least=0,
        below=1,
    )
    feature_dropout: float = setting(
        0.3, "The share of a word's features to drop, its form too.", at_least=0, below=1
    )
    batch_tokens: int | None = setting(
        None, "Words or frames in a step; by default 512, or fewer for little data.", at_least=1
    )

    def __setattr__(self, name: str, value: Any) -> None:
        check_setting(name, value)
        super().__setattr__(name, value)

    def _saved_params(self) -> dict[str, Any]:
        """The lexicon holds the pretrained vectors."""
        params = super()._saved_params()
        del params["pretrained"]
        return params | {"features": [getattr(f, "__name__", str(f)) for f in self.features]}

    def _shape(self) -> dict[str, Any]:
        """The settings that decide the encoder's weights."""
        return {
            "encoder": self.encoder,
            "embedding": self.embedding,
            "hidden": self.hidden or (128 if self.encoder == "bilstm" else 192),
            "layers": self.layers or (2 if self.encoder == "cnn" else 1),
            "window": self.window,
        }

    def _plan(self, weights: int, tokens: int) -> Plan:
        epochs = min(max(round(12 * (2e5 / tokens) ** 0.3), 2), 40)
        rate = 0.005 if self.optimizer == "adamw" else 1.0
        step = min(max(tokens // _STEPS_IN_AN_EPOCH, _STEP_TOKENS // 16), _STEP_TOKENS)
        dropout = 0.2 if self.encoder == "cnn" else 0.3
        return Plan(
            **dataclasses.asdict(self._regimen(weights=weights, epochs=epochs, learning_rate=rate)),
            batch_tokens=self.batch_tokens or step,
            dropout=dropout if self.dropout is None else self.dropout,
            feature_dropout=self.feature_dropout,
        )
