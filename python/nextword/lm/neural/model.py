"""What the feed-forward and the recurrent model share once they are trained."""

import copy
import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import not_fitted
from nextword.lm.interface import foreign_state
from nextword.lm.neural import inputs
from nextword.lm.neural.fitting import Fitting, as_line_vectors
from nextword.lm.neural.network import Network
from nextword.lm.neural.parts import Noise
from nextword.lm.neural.predictor import Position, Predictor
from nextword.nn.context import running
from nextword.nn.settings import precision_for
from nextword.sharing import undisturbed
from nextword.storage import State
from nextword.vectors import WordVectors

_RUNNING_SETTINGS = ("continuous", "precision", "threads")


def ends_document(offsets: Integers) -> bool:
    """Whether a text's last line is blank."""
    return len(offsets) > 1 and bool(offsets[-1] == offsets[-2])


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class NeuralLM(Fitting):
    """A language model that is a network.

    Attributes:
        history: For each epoch, its `loss` and `seconds`, and `valid_perplexity` if measured.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._line_vectors: Floats | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in _RUNNING_SETTINGS:
            self._start: Position | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_start": None}

    def _adopt(self, network: Network) -> None:
        self._network, self._start = network, None
        self._line_vectors = None

    @property
    def _trained(self) -> Network:
        if self._network is None:
            raise not_fitted(self)
        return self._network

    @undisturbed
    def given(self, line_vectors: ArrayLike) -> Self:
        """This model, for lines with these vectors: one for all, or one for each line of a text.

        Without them, a model that was trained with line vectors assumes their mean.
        """
        matrix = as_line_vectors(line_vectors, self._trained.layout)
        model = copy.copy(self)
        model._line_vectors = matrix
        model._start = Position(dataclasses.replace(self.start().predictor, line_vectors=matrix))
        return model

    @property
    @undisturbed
    def vectors(self) -> WordVectors:
        """The words' learned embeddings, with their features added in."""
        network, words = self._trained, np.arange(len(self.vocabulary), dtype=np.int32)
        with running(gradients=False):
            matrix = inputs.embed(network.weights, network.layout, words, None, Noise())
        return WordVectors(self.vocabulary, matrix.numpy(), lowercase=self._settings.lowercase)

    def get_weights(self) -> dict[str, Floats]:
        """Copies of the weights, under the names that the model file gives them."""
        return {name: array.copy() for name, array in self._trained.arrays().items()}

    @undisturbed
    def start(self) -> Position:
        if (start := self._start) is None:
            bfloat16 = precision_for(self.precision, self._trained.size()) == "bfloat16"
            plain = Predictor(
                self._trained, self.continuous, bfloat16, self.threads, self._line_vectors
            )
            with plain.running():
                packed = dataclasses.replace(plain, network=self._trained.packed())
            start = self._start = Position(packed)
        return start

    def _score(self, ids: Ids, offsets: Integers) -> Floats:
        return self._score_part(ids, offsets, None)[0]

    def _score_part(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Floats, Any]:
        predictor = self.start().predictor
        tokens = predictor.tokens(ids, offsets)
        scores, memory = predictor.score_text(tokens, carried or (), self.progress)
        return scores, None if ends_document(offsets) else memory

    def _owns(self, state: Any) -> bool:
        """A packed network shares its biases with the trained one, and with no other."""
        bias = self._trained.weights["output.bias"]
        return isinstance(state, Position) and state.predictor.network.output.bias is bias

    def _read(self, state: Position, ids: Ids) -> Position:
        return state.read(ids)[1] if len(ids) else state

    def _advance(self, state: Position, word: int) -> tuple[float, Position]:
        if not self._owns(state):
            raise foreign_state()
        log_prob = float(state.log_distribution()[word])
        return log_prob, self._read(state, np.array([word], np.int32))

    def _distribution(self, state: Position) -> Doubles:
        return state.distribution()

    def info(self) -> dict[str, Any]:
        facts = {"chosen": self._chosen, "history": self.history}
        return {**super().info(), "parameters": self._trained.size(), **facts}

    def _to_state(self) -> State:
        if self._line_vectors is not None:
            raise ValueError("a file holds no line vectors; save the model from before `given`")
        own = {"weights": self._trained.arrays(), "layout": dict(self._trained.layout)}
        training = {"chosen": self._chosen, "history": self.history, "familiar": self._familiar}
        return {**super()._to_state(), **own, **training}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._restore(state)
        model.history, model._chosen = state["history"], state["chosen"]
        model._familiar = np.array(state["familiar"], np.bool_).reshape(len(model.vocabulary))
        model._adopt(network := Network.of(state["weights"], state["layout"]))
        network.check(len(model.vocabulary))
        trial = Position(Predictor(network, False, False, 1))  # has every op check its shapes
        trial.log_distribution()
        trial.predictor.score(trial.vector()[None], np.zeros(1, np.int32))
        return model
