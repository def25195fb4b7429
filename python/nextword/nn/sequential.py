"""A stack of layers that trains as Keras's does."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core import nn as core
from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids
from nextword.estimator import check_value
from nextword.model import Model
from nextword.nn import activations, configurable, data, losses, metrics, optimizers
from nextword.nn.callbacks import Callback, History, Logs
from nextword.nn.context import running
from nextword.nn.layers import Activation, Conv1D, Dense, Input
from nextword.nn.layers.base import Pass
from nextword.nn.stack import Stack
from nextword.nn.training import Losses, frozen, require_finite, train_epoch
from nextword.nn.weights import claimed
from nextword.progress import Bar
from nextword.storage import State

Verbosity = Literal["auto"] | int
_Data = tuple[data.Batch, data.Batch]

_SCORING_BATCH = 512
_HOOKS = {name for name in vars(Callback) if name.startswith("on_")}


class Sequential(Stack, Model):
    """Add layers, `compile`, and `fit`. Each `fit` goes on from the present weights.

    Args:
        layers: The first layers; `add` puts more on top.
        name: What `summary` calls it.
        seed: Fixes the first weights, the shuffling and the dropout.
        threads: By default, all the cores allowed.
    """

    kind: ClassVar[str] = "sequential"

    optimizer: optimizers.Optimizer | None = None
    loss: losses.Loss | None = None
    stop_training = False

    def compile(
        self,
        optimizer: str | optimizers.Optimizer = "rmsprop",
        loss: str | Callable[[Tensor, Tensor], Tensor] | None = None,
        *,
        metrics: Sequence[str | metrics.Metric] | None = None,
    ) -> None:
        """Chooses the update rule, the loss, and the figures to report beside it."""
        if loss is None:
            raise ValueError('compile needs a loss, such as loss="mse"')
        if isinstance(metrics, str):
            raise TypeError(f"metrics must be a list, such as [{metrics!r}]")
        chosen = optimizers.get(optimizer), losses.get(loss)
        _metric_functions(metrics or [], chosen[1])
        self.optimizer, self.loss = chosen
        self._metrics = list(metrics or [])

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: Verbosity = "auto",
        callbacks: Iterable[Callback] | None = None,
        validation_split: float = 0.0,
        validation_data: tuple[ArrayLike, ArrayLike] | None = None,
        shuffle: bool = True,
        *,
        initial_epoch: int = 0,
    ) -> History:
        """Trains, and returns each epoch's figures. If it diverges, the weights are put back.

        Args:
            x: The inputs, a sample a row.
            y: Their targets.
            batch_size: Samples in a step; 32 by default.
            epochs: The number of the last epoch.
            verbose: 0 is silent; 2 prints a line for each epoch; 1 and "auto" add a progress bar.
            callbacks: Such as `EarlyStopping`.
            validation_split: The share of the rows, from the end, to validate on and not train on.
            validation_data: (x, y) to validate on.
            shuffle: Whether each epoch takes the rows in a new order.
            initial_epoch: The number of epochs to count as done.
        """
        check_value("epochs", epochs, int, {"at least": 0})
        check_value("initial_epoch", initial_epoch, int, {"at least": 0})
        _check_batching(batch_size, verbose)
        train, valid = self._split(self._pair(x, y), validation_split, validation_data)
        assert self.optimizer is not None
        if not self.trainable_weights:
            raise ValueError("the model has no trainable weights")
        history = History()
        listeners = [*(callbacks or []), history]
        for listener in listeners:
            _check_callback(listener)
            listener.model = self
        self.stop_training = False
        before, steps_before = self.get_weights(), self.optimizer.iterations
        try:
            for listener in listeners:
                listener.on_train_begin({})
            for epoch in range(initial_epoch, epochs):
                for listener in listeners:
                    listener.on_epoch_begin(epoch, {})
                began, title = time.perf_counter(), f"Epoch {epoch + 1}/{epochs}"
                with _bar(title, len(train[0]), verbose) as bar:
                    logs = self._train_epoch(train, batch_size or 32, shuffle, bar)
                if valid is not None:
                    logs |= {f"val_{k}": v for k, v in self._measure(valid, batch_size, 0).items()}
                _report(title, time.perf_counter() - began, logs, verbose)
                for listener in listeners:
                    listener.on_epoch_end(epoch, logs)
                if self.stop_training:
                    break
        except FloatingPointError:
            self.set_weights(before)
            self.optimizer._restore({"iterations": steps_before, "moments": []}, [])
            raise
        finally:
            core.release_memory()
        for listener in listeners:
            listener.on_train_end({})
        return history

    def evaluate(
        self,
        x: ArrayLike,
        y: ArrayLike,
        batch_size: int | None = None,
        verbose: Verbosity = "auto",
        *,
        return_dict: bool = False,
    ) -> float | list[float] | Logs:
        """The loss; or, with metrics, a list of the loss and then each of them."""
        _check_batching(batch_size, verbose)
        began = time.perf_counter()
        logs = self._measure(self._pair(x, y), batch_size, verbose)
        _report("Evaluated", time.perf_counter() - began, logs, verbose)
        return logs if return_dict else list(logs.values()) if len(logs) > 1 else logs["loss"]

    def predict(
        self, x: ArrayLike, batch_size: int | None = None, verbose: Verbosity = "auto"
    ) -> Floats:
        """The outputs, without dropout."""
        _check_batching(batch_size, verbose)
        inputs, run, parts = self._accept(x), Pass(self._random), []
        size = batch_size or _SCORING_BATCH
        with (
            running(threads=self.threads, gradients=False),
            _bar("Predicting", len(inputs), verbose) as bar,
        ):
            if len(inputs) <= size:
                return self._forward(inputs, run).numpy().copy()
            for rows in _batches(np.arange(len(inputs), dtype=np.int32), size):
                parts.append(self._forward(data.take(inputs, rows), run).numpy())
                bar.update(len(rows))
        return np.concatenate(parts)

    def _pair(self, x: ArrayLike, y: ArrayLike) -> _Data:
        if self.loss is None:
            raise RuntimeError("call compile before fit or evaluate")
        inputs, targets = self._accept(x), data.as_array(y, "y")
        if len(inputs) != len(targets) or len(inputs) == 0:
            raise ValueError(f"x has {len(inputs)} rows and y has {len(targets)}")
        output = self._trial(0, inputs.shape[1:])[-1]
        return inputs, self.loss.targets(targets, (len(inputs), *output))

    def _split(
        self, whole: _Data, share: float, given: tuple[ArrayLike, ArrayLike] | None
    ) -> tuple[_Data, _Data | None]:
        check_value("validation_split", share, float, {"at least": 0, "below": 1})
        if given is not None:
            if share or not isinstance(given, tuple | list) or len(given) != 2:
                raise ValueError("give validation_data as (x, y), and then no validation_split")
            return whole, self._pair(*given)
        if not share:
            return whole, None
        x, y = whole
        cut = int(len(x) * (1 - share))
        if not 0 < cut < len(x):
            raise ValueError(f"validation_split={share} of {len(x)} rows leaves one side empty")
        return (x[:cut], y[:cut]), (x[cut:], y[cut:])

    def _train_epoch(self, pair: _Data, batch_size: int, shuffle: bool, bar: Bar) -> Logs:
        assert self.optimizer is not None
        order = np.arange(len(pair[0]), dtype=np.int32)
        if shuffle:
            self._random.shuffle(order)
        logs: Logs = {}
        steps = self._losses(pair, _batches(order, batch_size), True, logs)
        weights, trainable = self.weights, self.trainable_weights
        with (
            claimed(weights),
            running(threads=self.threads, gradients=True),
            frozen(weights, trainable),
        ):
            loss = train_epoch(steps, self.optimizer.engine(trainable), self.optimizer.rates(), bar)
        require_finite(weight.numpy() for weight in trainable)
        return {"loss": loss, **logs}

    def _measure(self, pair: _Data, batch_size: int | None, verbose: Verbosity) -> Logs:
        order = np.arange(len(pair[0]), dtype=np.int32)
        logs: Logs = {}
        total, seen = 0.0, 0
        with (
            running(threads=self.threads, gradients=False),
            _bar("Evaluating", len(order), verbose) as bar,
        ):
            for loss, size in self._losses(
                pair, _batches(order, batch_size or _SCORING_BATCH), False, logs
            ):
                total, seen = total + loss.item() * size, seen + size
                bar.update(size)
        return {"loss": total / seen, **logs}

    def _losses(self, pair: _Data, batches: Iterable[Ids], training: bool, logs: Logs) -> Losses:
        """Each batch's loss and size. Once they are all out, `logs` has the metrics' means."""
        (x, y), loss, last = pair, self.loss, self.layers[-1]
        assert loss is not None
        run = Pass(self._random, training)
        logits = (
            type(last) in (Dense, Conv1D, Activation)
            and vars(last)["activation"] == loss.link
            and not any(last in layer.family() for layer in self.layers[:-1])
        )
        run.raw = last if logits else None
        shown = str(loss.link) if logits and not getattr(loss, "from_logits", False) else "linear"
        penalties = [
            (w.tensor, w.penalty) for w in self._list_weights(True) if w.penalty is not None
        ]
        measures = _metric_functions(self._metrics, loss)
        totals, seen = dict.fromkeys(measures, 0.0), 0
        for rows in batches:
            output: Any = self._forward(data.take(x, rows), run)
            targets, size = data.take(y, rows), len(rows)
            if run.mask is not None:
                if not (size := int(np.count_nonzero(run.mask))):
                    continue
                output, targets = data.unmasked(output, run.mask), data.unmasked(targets, run.mask)
            value = loss.mean(targets, output, logits)
            for weight, penalty in penalties:
                value = value + penalty(weight)
            if measures:
                truth, predicted = (
                    np.asarray(targets),
                    activations.apply(shown, output.detach()).numpy(),
                )
                for name, measure in measures.items():
                    totals[name] += _mean(measure(truth, predicted)) * size
            seen += size
            yield value, size
        if not seen:
            raise ValueError("every step of every row is masked, so there is nothing to predict")
        logs |= {name: total / seen for name, total in totals.items()}

    def info(self) -> dict[str, Any]:
        layers = [f"{layer.name} ({type(layer).__name__})" for layer in self.layers]
        return {
            "kind": self.kind,
            "name": self.name,
            "layers": layers,
            "parameters": self.count_params(),
        }

    def _to_state(self) -> State:
        self._output_shapes()  # refuses a model that is not built
        if not all(np.isfinite(weight.numpy()).all() for weight in self.weights):
            raise ValueError("some weights are not finite, so the model is not saved")
        distinct = list(dict.fromkeys(self.layers))
        state = {
            "name": self.name,
            "declared": self._declared,
            "seen": self._seen,
            "layers": configurable.describe(distinct),
            "order": [distinct.index(layer) for layer in self.layers],
            "trainable": [layer.trainable for layer in self._family()],
            "weights": [weight.numpy() for weight in self.weights],
        }
        if self.optimizer is not None:
            state["compiled"] = configurable.describe([self.optimizer, self.loss, self._metrics])
            state["optimizer"] = self.optimizer._to_state(self.trainable_weights)
        return state

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(
            [] if state["declared"] is None else [Input(state["declared"])], name=state["name"]
        )
        model._seen = None if state["seen"] is None else Input(state["seen"]).shape
        layers = configurable.rebuild(state["layers"])
        for i in state["order"]:
            model.add(layers[i])
        model.set_weights(state["weights"])
        for layer, trainable in zip(model._family(), state["trainable"], strict=True):
            layer.trainable = trainable
        if "compiled" in state:
            optimizer, loss, names = configurable.rebuild(state["compiled"])
            model.compile(optimizer, loss, metrics=names)
            optimizer._restore(state["optimizer"], model.trainable_weights)
        return model


def _metric_functions(
    chosen: Sequence[str | metrics.Metric], loss: losses.Loss
) -> dict[str, metrics.Metric]:
    return dict(metrics.get(metric, loss) for metric in chosen)


def _mean(values: ArrayLike) -> float:
    return values if isinstance(values, float) else float(np.asarray(values).mean())


def _batches(order: NDArray[np.int32], size: int) -> Iterator[Ids]:
    return (order[start : start + size] for start in range(0, len(order), size))


def _check_batching(batch_size: int | None, verbose: Verbosity) -> None:
    check_value("batch_size", batch_size, int | None, {"at least": 1})
    if verbose not in ("auto", 0, 1, 2):
        raise ValueError(f'verbose must be "auto", 0, 1 or 2, not {verbose!r}')


def _check_callback(callback: object) -> None:
    if not isinstance(callback, Callback):
        raise TypeError(f"callbacks must be instances of Callback, not {callback!r}")
    if unknown := [n for n in dir(callback) if n.startswith("on_") and n not in _HOOKS]:
        raise TypeError(
            f"{unknown[0]} would never be called; the hooks are {', '.join(sorted(_HOOKS))}"
        )


def _bar(title: str, samples: int, verbose: Verbosity) -> Bar:
    return Bar(title, samples, None if verbose in ("auto", 1) else False, " samples")


def _report(title: str, seconds: float, logs: Logs, verbose: Verbosity) -> None:
    if verbose != 0:
        figures = " - ".join(f"{name}: {value:.4g}" for name, value in logs.items())
        print(f"{title} - {seconds:.3g}s - {figures}")
