"""The deep belief net."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Floats, Integers
from nextword.estimator import Estimator, check_value, not_fitted, setting
from nextword.model import Model
from nextword.nn import examples, layers, optimizers, schedules
from nextword.nn.callbacks import Callback, Logs
from nextword.nn.context import running
from nextword.nn.examples import Classifier, Labels
from nextword.nn.rbm import RBM
from nextword.nn.sequential import Sequential
from nextword.progress import Bar
from nextword.sharing import undisturbed
from nextword.storage import State


@dataclasses.dataclass(frozen=True)
class _Trained:
    classes: Labels
    rbms: tuple[RBM, ...]
    network: Sequential
    losses: tuple[float, ...] = ()


class _ShowProgress(Callback):
    def __init__(self, bar: Bar) -> None:
        self._bar = bar

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self._bar.note(**logs)
        self._bar.update(1)


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class DeepBeliefNet(Estimator, Model, Classifier):
    """A classifier whose layers start as RBMs (Hinton, Osindero and Teh 2006).

    Each RBM learns, without the labels, from the features of the one below. Their weights then
    become sigmoid layers under a softmax, and back-propagation fine-tunes them together.
    """

    kind: ClassVar[str] = "deep-belief-net"

    hidden: Sequence[int] = setting((512, 512), "The units in each layer, from the input up.")
    pretrain_epochs: int = setting(10, "Passes for each RBM.", at_least=1, at_most=1 << 30)
    pretrain_learning_rate: float = setting(0.05, "The RBMs' rate.", above=0)
    pretrain_batch_size: int = setting(10, "Examples in each step of an RBM.", at_least=1)
    epochs: int = setting(30, "Passes of fine-tuning.", at_least=1, at_most=1 << 30)
    learning_rate: float = setting(0.003, "Adam's first rate; it falls to 0.", above=0)
    batch_size: int = setting(64, "Examples in each step of fine-tuning.", at_least=1)
    dropout: float = setting(0.2, "The share of each layer's inputs dropped.", at_least=0, below=1)
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "hidden":
            if not isinstance(value, list | tuple) or not value:
                raise TypeError(f"hidden must list sizes, such as [256, 128], not {value!r}")
            for size in value:
                check_value("each size in hidden", size, int, {"at least": 1, "at most": 1 << 20})
        super().__setattr__(name, value)

    def __post_init__(self) -> None:
        self._trained: _Trained | None = None

    @property
    def classes(self) -> Labels:
        """The labels, sorted."""
        return self._require_trained().classes

    @property
    def rbms(self) -> list[RBM]:
        """The layers as they were before fine-tuning."""
        return list(self._require_trained().rbms)

    @property
    def network(self) -> Sequential:
        """The fine-tuned layers. Its outputs are in the order of `classes`."""
        return self._require_trained().network

    @property
    def losses(self) -> list[float]:
        """The mean cross-entropy in each epoch of fine-tuning."""
        return list(self._require_trained().losses)

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        """Trains the RBMs, fine-tunes them, and returns the model."""
        self._trained = self._train(x, y, None, None)
        return self

    def partial_fit(self, x: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Fine-tunes for `epochs` more. If the first `y` lacks a label, give all as `classes`."""
        if self._trained and list(self.hidden) != (sizes := [rbm.hidden for rbm in self.rbms]):
            raise ValueError(
                f"hidden is {self.hidden}, but the model was trained with {sizes}; "
                "set it back, or call fit to start afresh"
            )
        self._trained = self._train(x, y, classes, self._trained)
        return self

    @undisturbed
    def predict_proba(self, x: ArrayLike) -> Floats:
        """For each example, the probability of each of `classes`."""
        rows = examples.as_probabilities(x, self._inputs)
        self.network.threads = self.threads
        return self.network.predict(rows, verbose=0)

    @undisturbed
    def predict(self, x: ArrayLike) -> Labels:
        labels: Labels = self.classes[self.predict_proba(x).argmax(axis=1)]
        return labels

    @undisturbed
    def transform(self, x: ArrayLike) -> Floats:
        """The values of the top hidden layer."""
        values: Any = examples.as_probabilities(x, self._inputs)
        with running(threads=self.threads, gradients=False):
            for layer in self.network.layers[:-1]:
                values = layer(values)
        return np.array(values.numpy())

    @property
    def _inputs(self) -> int:
        return len(self.rbms[0].weights)

    def _require_trained(self) -> _Trained:
        if self._trained is None:
            raise not_fitted(self)
        return self._trained

    def _train(
        self, x: ArrayLike, y: ArrayLike, given: ArrayLike | None, before: _Trained | None
    ) -> _Trained:
        rows = examples.as_probabilities(x, self._inputs if before else None)
        labels = examples.as_labels(y, len(examples.require_examples(rows)))
        if before:
            classes = before.classes
        else:
            classes = examples.classes_of(labels if given is None else examples.as_labels(given))
        targets = examples.class_numbers(labels, classes)
        return self._fine_tune(before or self._pretrain(rows, classes), rows, targets)

    def _pretrain(self, rows: Floats, classes: Labels) -> _Trained:
        rbms: list[RBM] = []
        for size in self.hidden:
            rows = rbms[-1].transform(rows) if rbms else rows
            rbm = RBM(
                hidden=size,
                epochs=self.pretrain_epochs,
                learning_rate=self.pretrain_learning_rate,
                batch_size=self.pretrain_batch_size,
                seed=self.seed ^ len(rbms),
                threads=self.threads,
                progress=self.progress,
            )
            rbms.append(rbm.fit(rows))
        network = self._network(len(rbms[0].weights), len(classes), self.seed)
        lower = [array for rbm in rbms for array in (rbm.weights, rbm.hidden_bias)]
        network.set_weights(lower + network.layers[-1].get_weights())
        return _Trained(classes, tuple(rbms), network)

    def _fine_tune(self, start: _Trained, rows: Floats, targets: Integers) -> _Trained:
        network = self._network(rows.shape[1], len(start.classes), self.seed + len(start.losses))
        network.set_weights(start.network.get_weights())
        steps = self.epochs * math.ceil(len(rows) / self.batch_size)
        rate = schedules.CosineDecay(self.learning_rate, steps)
        network.compile(optimizers.Adam(rate), "sparse_categorical_crossentropy")
        with Bar("fine-tuning", self.epochs, self.progress, " epochs") as bar:
            history = network.fit(
                rows, targets, self.batch_size, self.epochs, 0, [_ShowProgress(bar)]
            )
        network.compile("adam", "sparse_categorical_crossentropy")  # lets go of the moments
        losses = (*start.losses, *history.history["loss"])
        return _Trained(start.classes, start.rbms, network, losses)

    def _network(self, inputs: int, classes: int, seed: int) -> Sequential:
        network = Sequential([layers.Input((inputs,))], seed=seed, threads=self.threads)
        for size, activation in [
            *((size, "sigmoid") for size in self.hidden),
            (classes, "softmax"),
        ]:
            network.add(layers.Dropout(self.dropout))
            network.add(layers.Dense(size, activation))
        return network

    def info(self) -> dict[str, Any]:
        sizes = {"inputs": self._inputs, "classes": len(self.classes)}
        return {"kind": self.kind, **sizes, **self._saved_params(), "loss": self.losses[-1]}

    def _to_state(self) -> State:
        return {
            "params": self._saved_params(),
            "classes": self.classes.tolist(),
            "rbms": [rbm._to_state() for rbm in self.rbms],
            "network": self.network._to_state(),
            "losses": np.array(self.losses),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        classes, network = np.array(state["classes"]), Sequential._from_state(state["network"])
        if (outputs := network.weights[-1].shape) != classes.shape:
            raise ValueError(f"{len(classes)} classes cannot have outputs of shape {outputs}")
        model = cls(**state["params"])
        rbms = tuple(map(RBM._from_state, state["rbms"]))
        model._trained = _Trained(classes, rbms, network, tuple(state["losses"].tolist()))
        return model
