"""What `Translator` and `SkipThought` share: their settings, their training and their file."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Literal

from nextword.arrays import Floats
from nextword.estimator import not_fitted, setting
from nextword.lm.neural import plan
from nextword.lm.neural.parts import Random
from nextword.model import Model
from nextword.nn.context import running
from nextword.nn.course import Course, OnEpoch, Record
from nextword.nn.settings import CourseSettings, precision_for
from nextword.sequence.batches import Sequences
from nextword.sequence.encoder_decoder import EncoderDecoder, Pairs
from nextword.sequence.writing import Writing
from nextword.storage import State

_RATES = {"adamw": 0.004, "sgd": 1.0}


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Writer(CourseSettings, Model):
    """A model that is an encoder-decoder.

    Attributes:
        history: For each epoch, its `loss` and `seconds`, and `valid_perplexity` if measured.
    """

    _SHAPE: ClassVar[tuple[str, ...]] = ("embedding", "hidden")  # the settings that make a network
    _EPOCHS: ClassVar[float] = 1  # times a language model's, on as many tokens

    embedding: int = setting(256, "The width of a word's vector.", at_least=1, at_most=65536)
    hidden: int = setting(
        256, "A decoder's units; the encoder has half as many each way.", at_least=2, at_most=16384
    )
    min_count: int = setting(2, "Keep only the words seen this often.", at_least=1)
    max_vocab: int | None = setting(
        20_000, "Keep only this many of the commonest words, <unk> and </s> included.", at_least=3
    )
    max_length: int = setting(1000, "Refuse a sentence of more words than this.", at_least=1)
    dropout: float = setting(
        0.25, "The share of the embeddings and of the last layer to drop.", at_least=0, below=1
    )
    batch_size: int = setting(64, "Sentences in a step, if they are of average length.", at_least=1)
    learning_rate: float | None = setting(
        None, "The peak rate; by default 0.004 for adamw, and 1 for sgd.", above=0
    )
    output: Literal["auto", "softmax", "sampled"] = setting(
        "auto", "How training scores a word; by default, sampled from 12,000 words on."
    )
    samples: int = setting(2048, "The words that a sampled output scores in a step.", at_least=1)

    def __post_init__(self) -> None:
        self.history: list[Record] = []
        self._network: EncoderDecoder | None = None
        self._chosen: dict[str, Any] = {}
        self._ready: dict[tuple[str, str], Any] = {}  # what is packed, by its name and precision

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "hidden" and isinstance(value, int) and value % 2:
            raise ValueError(f"hidden must be even, to have half each way, not {value}")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ready": {}}

    @property
    def _trained(self) -> EncoderDecoder:
        if self._network is None:
            raise not_fitted(self)
        return self._network

    @property
    def _precision(self) -> str:
        return precision_for(self.precision, self._chosen["parameters"])

    @contextmanager
    def _running(self) -> Iterator[EncoderDecoder]:
        """The trained network, to be used inside this block."""
        network, precision = self._trained, self._precision
        with running(threads=self.threads or 0, gradients=False, bfloat16=precision == "bfloat16"):
            if ("network", precision) not in self._ready:
                self._ready["network", precision] = network.packed()
            yield self._ready["network", precision]

    def _limited(self, sequences: Sequences, role: str, first_line: int = 1) -> Sequences:
        """Refuses a sequence that is too long. That of a sentence has `</s>` too."""
        is_text = sequences.values.ndim == 1
        lengths = sequences.lengths - is_text
        if (too_long := lengths > self.max_length).any():
            i = int(too_long.argmax())
            which, unit = (
                (f"line {first_line + i:,}", "words") if is_text else (f"sequence {i}", "frames")
            )
            raise ValueError(
                f"{which} of the {role} has {lengths[i]:,} {unit}, and max_length is "
                f"{self.max_length:,}; split it, or raise max_length"
            )
        return sequences

    def _continued(self) -> EncoderDecoder:
        """A copy of the network, for `partial_fit`."""
        for name in self._SHAPE:
            if getattr(self, name) != self._chosen[name]:
                raise ValueError(
                    f"{name} is {getattr(self, name)!r}, but the network has "
                    f"{self._chosen[name]!r}; set it back for partial_fit, or call fit"
                )
        return EncoderDecoder.of(self._trained.arrays(), self._trained.memory)

    def _train(
        self,
        network: EncoderDecoder,
        tasks: Sequence[Pairs],
        held_out: Sequence[Pairs],
        history: list[Record],
        random: Random,
        on_epoch: OnEpoch | None,
    ) -> None:
        """Trains `network`, and adopts it only if that succeeds. `history` is its past."""
        epochs = math.ceil(self._EPOCHS * plan.epochs_for(sum(pairs.tokens() for pairs in tasks)))
        regimen = self._regimen(
            weights=network.size(), epochs=epochs, learning_rate=_RATES[self.optimizer]
        )
        output = plan.output_for(self.output, len(network.output.bias))
        samples = self.samples if output == "sampled" else None
        lesson = Writing(
            self.kind, network, tasks, held_out, self.batch_size, self.dropout, samples, random
        )
        self.history = history + Course(lesson, self, regimen, random).run(on_epoch)
        self._network, self._ready = network, {}
        self._chosen = {
            "parameters": network.size(),
            **{name: getattr(self, name) for name in self._SHAPE},
            **dataclasses.asdict(regimen),
            "output": output,
        }

    def get_weights(self) -> dict[str, Floats]:
        """Copies of the weights, under the names that the model file gives them."""
        return {name: array.copy() for name, array in self._trained.arrays().items()}

    def _facts(self) -> dict[str, Any]:
        """What both `info` and the file have."""
        return {"params": self._saved_params(), "chosen": self._chosen, "history": self.history}

    def _to_state(self) -> State:
        return {"weights": self._trained.arrays(), **self._facts()}

    def _restore(self, state: State, network: EncoderDecoder, trials: Sequence[Pairs]) -> None:
        """Adopts a file's network, once every op has checked its shapes on the trials."""
        with running(threads=1, gradients=False):
            for pairs in trials:
                network.log_probs(pairs)
        self._network, self.history = network, state["history"]
        self._chosen = {**state["chosen"], "parameters": network.size()}
