"""Linear interpolation of language models: p(w | h) = sum_c weight_c p_c(w | h)."""

import copy
import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from nextword._core import text as core
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.lm.interface import LanguageModel, foreign_state
from nextword.model import pack, unpack
from nextword.sharing import all_at_once
from nextword.storage import State
from nextword.text import UNKNOWN, Text, Vocabulary
from nextword.text.corpus import require_words
from nextword.text.tokenizer import Splitter

_EM_ITERATIONS = 1000


def fit_weights(likelihoods: Doubles, weights: Doubles, tolerance: float = 1e-9) -> Doubles:
    """Expectation maximisation on (models, tokens), until it gains `tolerance` nats or less."""
    previous = -np.inf
    for _ in range(_EM_ITERATIONS):
        mixed = np.maximum(weights @ likelihoods, np.finfo(np.float64).tiny)
        weights = weights * (likelihoods @ (1 / mixed))
        weights /= weights.sum()
        current = np.log(mixed).mean()
        if current - previous < tolerance:
            break
        previous = current
    return weights


class _Component:
    """A model seen over the union of the vocabularies.

    It spreads its `<unk>` mass evenly over `<unk>` and the words that it lacks. Giving each of
    them the whole of that mass would make the mixture sum to more than 1.
    """

    def __init__(self, model: LanguageModel, union: Vocabulary) -> None:
        # A copy shares the trained parts, and is unaffected if the original is fitted again.
        self.model = copy.copy(model)
        self.ids = model.vocabulary.ids_of(union)
        sharers = len(union) - len(model.vocabulary) + 1
        self.share = np.where(self.ids == UNKNOWN, 1 / sharers, 1.0)
        self.log_share = np.log(self.share)

    def with_params(self, **params: Any) -> Self:
        """A copy with other settings; this one may belong to another mixture too."""
        changed = copy.copy(self)
        changed.model = copy.copy(self.model).set_params(**params)
        return changed

    def score(
        self, ids: Ids, offsets: Integers, carried: Any, threads: int | None
    ) -> tuple[Doubles, Any]:
        own_ids = core.map_ids(ids, self.ids, threads or 0)
        scores, carried = self.model._score_part(own_ids, offsets, carried)
        return self.log_share[ids] + scores, carried


@dataclasses.dataclass(eq=False, repr=False)
class Mixture(LanguageModel):
    """A weighted average of trained models, over the union of their vocabularies.

    It is usable at once, with the given weights or equal ones; `fit` learns better ones.

    Args:
        models: Trained language models that split text in the same way.
        weights: One for each model, scaled to sum to 1. `fit` replaces them.
    """

    kind: ClassVar[str] = "mixture"

    models: Sequence[LanguageModel]
    weights: Sequence[float] | Doubles | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "models":
            self._adopt(value)
        elif name == "weights":
            self._weights = _normalised(value, len(self._components))
        super().__setattr__(name, value)
        if name in ("models", "threads", "progress") and "models" in vars(self):
            self._hand_down_settings()

    def _hand_down_settings(self) -> None:
        """The mixture's `threads` and `progress`, where given, hold for its models too."""
        settings = {"threads": self.threads, "progress": self.progress}
        given = {name: value for name, value in settings.items() if value is not None}
        self._components: list[_Component] = [c.with_params(**given) for c in self._components]

    def _adopt(self, models: Sequence[LanguageModel]) -> None:
        if not isinstance(models, Sequence) or not all(
            isinstance(m, LanguageModel) for m in models
        ):
            raise TypeError("a Mixture takes a list of trained language models")
        if not models:
            raise ValueError("a Mixture needs at least one model")
        union, settings = models[0].vocabulary, models[0]._settings
        if any(model.vocabulary != union for model in models):
            union = Vocabulary(itertools.chain.from_iterable(m.vocabulary for m in models))
        for model in models:
            model._require_probabilities("it cannot be mixed")
            if not (settings.accepts(model._settings) or model._settings.accepts(settings)):
                raise ValueError(
                    f"these models split text differently ({settings}; {model._settings}), "
                    "so they cannot be mixed"
                )
        self._vocabulary, self._settings = union, settings
        self._components = [_Component(model, union) for model in models]
        if len(getattr(self, "_weights", ())) != len(models):
            self.weights = None

    @all_at_once
    def fit(self, text: Text) -> Self:
        """Fits the weights by expectation maximisation, on text that no model was trained on."""
        return self._fit_from(_normalised(None, len(self._components)), text)

    @all_at_once
    def partial_fit(self, text: Text) -> Self:
        """As `fit`, starting from the present weights."""
        return self._fit_from(self._weights, text)

    def _fit_from(self, weights: Doubles, text: Text) -> Self:
        corpus = require_words(self._encode(text), "held-out text")
        scores, _ = self._component_scores(corpus.ids, corpus.offsets, None)
        best = scores.max(axis=0)
        possible = np.isfinite(best)  # what no model can predict says nothing about the weights
        if not possible.any():
            raise ValueError("every model gives every token of the held-out text probability 0")
        self.weights = fit_weights(np.exp(scores[:, possible] - best[possible]), weights)
        return self

    def _component_scores(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Doubles, Any]:
        parts = self._with_states(carried or (None,) * len(self._components))
        results = [c.score(ids, offsets, own, self.threads) for c, own in parts]
        scores, carried = zip(*results, strict=True)
        return np.stack(scores), carried

    def _mix(self, scores: Doubles) -> Doubles:
        """log sum_c weight_c exp(scores_c), with the models along the first axis."""
        with np.errstate(divide="ignore"):
            weighted = scores + np.log(self._weights)[:, None]
            shift = np.maximum(weighted.max(axis=0), np.finfo(np.float64).min)
            mixed: Doubles = shift + np.log(np.exp(weighted - shift).sum(axis=0))
        return mixed

    def _score(self, ids: Ids, offsets: Integers) -> Floats:
        return self._score_part(ids, offsets, None)[0]

    def _score_part(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Floats, Any]:
        scores, carried = self._component_scores(ids, offsets, carried)
        return self._mix(scores).astype(np.float32), carried

    def start(self) -> tuple[Any, ...]:
        return tuple(c.model.start() for c in self._components)

    def _advance(self, state: tuple[Any, ...], word: int) -> tuple[float, tuple[Any, ...]]:
        scores, states = [], []
        for component, own in self._with_states(state):
            score, after = component.model._advance(own, int(component.ids[word]))
            scores.append([score + component.log_share[word]])
            states.append(after)
        return float(self._mix(np.array(scores))[0]), tuple(states)

    def _read(self, state: tuple[Any, ...], ids: Ids) -> tuple[Any, ...]:
        return tuple(c.model._read(own, c.ids[ids]) for c, own in self._with_states(state))

    def _distribution(self, state: tuple[Any, ...]) -> Doubles:
        total = np.zeros(len(self.vocabulary))
        for weight, (c, own) in zip(self._weights, self._with_states(state), strict=True):
            total += weight * c.share * c.model._distribution(own)[c.ids]
        return total

    def _with_states(self, state: tuple[Any, ...]) -> list[tuple[_Component, Any]]:
        if not isinstance(state, tuple) or len(state) != len(self._components):
            raise foreign_state()
        return list(zip(self._components, state, strict=True))

    def _saved_params(self) -> dict[str, Any]:
        return {"weights": self._weights.tolist()}

    def info(self) -> dict[str, Any]:
        return {**super().info(), "models": [c.model.info() for c in self._components]}

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        super()._supply_tokenizer(splitter, lowercase)
        for model in [*self.models, *(c.model for c in self._components)]:
            model._supply_tokenizer(splitter, lowercase)

    def _to_state(self) -> State:
        return {"params": self._saved_params(), "models": [pack(c.model) for c in self._components]}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        models: list[Any] = [unpack(model) for model in state["models"]]
        return cls(models, **state["params"])


def _normalised(weights: Sequence[float] | Doubles | None, count: int) -> Doubles:
    array = np.ones(count) if weights is None else np.array(weights, np.float64)
    if array.shape != (count,):
        raise ValueError(f"{array.size} weights for {count} models")
    if not (np.isfinite(array).all() and array.min() >= 0 and array.sum() > 0):
        raise ValueError(f"weights must be finite, not negative and not all 0; got {weights}")
    total = float(array.sum())
    return array if abs(total - 1) < 1e-12 else array / total
