"""Rosenblatt's perceptron."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword._core import tapeless as core
from nextword.arrays import Doubles
from nextword.estimator import Estimator, not_fitted, setting
from nextword.model import Model
from nextword.nn import examples
from nextword.nn.examples import Classifier, Labels
from nextword.nn.training import diverged
from nextword.progress import Bar
from nextword.sharing import undisturbed
from nextword.storage import State


@dataclasses.dataclass(frozen=True)
class _Trained:
    classes: Labels
    units: Doubles  # a row for each: its weights, and then its bias
    mistakes: tuple[int, ...]


def _unit_count(classes: Labels) -> int:
    return 1 if len(classes) == 2 else len(classes)


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(Estimator, Model, Classifier):
    """A linear classifier that learns from its mistakes (Rosenblatt 1958).

    With y = 1 or -1, an example for which y (w x + b) <= 0 adds y x to w and y to b. Two classes
    take one such unit; more take one each, against the rest. The weights start at zero, so a
    learning rate would only scale them, and there is none.
    """

    kind: ClassVar[str] = "perceptron"

    epochs: int = setting(100, "Passes over the examples, at most.", at_least=1, at_most=1 << 30)
    shuffle: bool = setting(True, "Take the examples in a new order in each pass.")
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __post_init__(self) -> None:
        self._trained: _Trained | None = None

    @property
    def classes(self) -> Labels:
        """The labels, sorted. With two, the unit fires for the second."""
        return self._require_trained().classes

    @property
    def weights(self) -> Doubles:
        """Shape (inputs, units)."""
        return self._require_trained().units[:, :-1].T

    @property
    def bias(self) -> Doubles:
        """Shape (units,)."""
        return self._require_trained().units[:, -1]

    @property
    def mistakes(self) -> list[int]:
        """The corrections made in each epoch."""
        return list(self._require_trained().mistakes)

    @property
    def converged(self) -> bool:
        """Whether the last epoch needed no correction, which proves the classes separable."""
        return self._require_trained().mistakes[-1] == 0

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        """Trains from zero until an epoch passes without a mistake, and returns the model."""
        self._trained = self._train(x, y, None, None)
        return self

    def partial_fit(self, x: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Trains for up to `epochs` more. If the first `y` lacks a label, give all as `classes`."""
        self._trained = self._train(x, y, classes, self._trained)
        return self

    @undisturbed
    def decision_function(self, x: ArrayLike) -> Doubles:
        """w x + b, of shape (examples, units)."""
        return examples.as_rows(x, np.float64, len(self.weights)) @ self.weights + self.bias

    @undisturbed
    def predict(self, x: ArrayLike) -> Labels:
        scores = self.decision_function(x)
        two = len(self.classes) == 2
        return self.classes.take(scores[:, 0] > 0 if two else scores.argmax(axis=1))

    def _require_trained(self) -> _Trained:
        if self._trained is None:
            raise not_fitted(self)
        return self._trained

    def _train(
        self, x: ArrayLike, y: ArrayLike, given: ArrayLike | None, before: _Trained | None
    ) -> _Trained:
        rows = examples.as_rows(x, np.float64, len(self.weights) if before else None)
        labels = examples.as_labels(y, len(examples.require_examples(rows)))
        if before:
            classes, units, mistakes = before.classes, before.units.copy(), list(before.mistakes)
        else:
            classes = examples.classes_of(labels if given is None else examples.as_labels(given))
            units, mistakes = np.zeros((_unit_count(classes), rows.shape[1] + 1)), []
        targets = examples.class_numbers(labels, classes) - (len(classes) - len(units))

        with Bar("perceptron", self.epochs * len(rows), self.progress, " examples") as bar:
            for _ in range(self.epochs):
                order = np.arange(len(rows))
                if self.shuffle:
                    np.random.default_rng([self.seed, len(mistakes)]).shuffle(order)
                threads = self.threads or 0
                mistakes += [
                    core.train_perceptron(units, rows, targets, order, threads, bar.update)
                ]
                bar.note(mistakes=mistakes[-1])
                if mistakes[-1] == 0:
                    break
        with np.errstate(over="ignore"):
            if not np.isfinite(np.square(units).sum()):
                raise diverged("the weights are too large to multiply")
        return _Trained(classes, units, tuple(mistakes))

    def info(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "inputs": len(self.weights),
            "classes": len(self.classes),
            **self._saved_params(),
            "converged": self.converged,
        }

    def _to_state(self) -> State:
        return {
            "params": self._saved_params(),
            "classes": self.classes.tolist(),
            "units": self._require_trained().units,
            "mistakes": np.array(self.mistakes),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        classes, units = np.array(state["classes"]), state["units"].astype(np.float64)
        if units.ndim != 2 or len(units) != _unit_count(classes):
            raise ValueError(f"{len(classes)} classes cannot have weights of shape {units.shape}")
        model = cls(**state["params"])
        model._trained = _Trained(classes, units, tuple(state["mistakes"].tolist()))
        return model
