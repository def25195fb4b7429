"""What `Sequential.fit` calls between epochs."""

import dataclasses
from typing import TYPE_CHECKING, Literal

from nextword.estimator import check_value
from nextword.nn.training import BestWeights

if TYPE_CHECKING:
    from nextword.nn.sequential import Sequential

Logs = dict[str, float]


class Callback:
    """Override any of the four methods. Setting `self.model.stop_training` ends the training."""

    model: "Sequential"

    def on_train_begin(self, logs: Logs | None = None) -> None:
        """Before the first epoch."""

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        """Epochs are numbered from 0."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """`logs` has the loss and the metrics, and the same with "val_" before them."""

    def on_train_end(self, logs: Logs | None = None) -> None:
        """After the last epoch."""


class History(Callback):
    """What `fit` returns: `history` maps each figure's name to its value at each of `epoch`."""

    def __init__(self) -> None:
        self.history: dict[str, list[float]] = {}
        self.epoch: list[int] = []

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.epoch.append(epoch)
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)


@dataclasses.dataclass(eq=False)
class EarlyStopping(Callback):
    """Stops once `monitor` has not improved by more than `min_delta` for `patience` epochs.

    With `mode="auto"`, an accuracy should rise and anything else fall.

    Attributes:
        best_epoch: The epoch with the best figure, numbered from 0.
        stopped_epoch: The epoch after which it stopped the training, or 0.
    """

    monitor: str = "val_loss"
    min_delta: float = 0.0
    patience: int = 0
    verbose: int = 0
    mode: Literal["auto", "min", "max"] = "auto"
    _: dataclasses.KW_ONLY
    restore_best_weights: bool = False
    start_from_epoch: int = 0

    def __post_init__(self) -> None:
        check_value("mode", self.mode, Literal["auto", "min", "max"], {})
        check_value("patience", self.patience, int, {"at least": 0})
        self.best_epoch = self.stopped_epoch = 0

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._best = BestWeights(self.model.weights if self.restore_best_weights else [])
        self.best_epoch = self.stopped_epoch = 0

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.monitor not in logs:
            raise ValueError(
                f"EarlyStopping watches {self.monitor!r}, but fit reports only {', '.join(logs)}; "
                "give fit validation data, or change `monitor`"
            )
        if epoch < self.start_from_epoch:
            return
        rising = self.mode == "max" or (
            self.mode == "auto" and self.monitor.endswith(("acc", "accuracy"))
        )
        if self._best.offer(
            -logs[self.monitor] if rising else logs[self.monitor], abs(self.min_delta)
        ):
            self.best_epoch = epoch
        elif epoch - self.best_epoch >= self.patience:
            self.stopped_epoch, self.model.stop_training = epoch, True

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._best.restore()
        if self.verbose and self.stopped_epoch:
            print(
                f"Stopped after epoch {self.stopped_epoch + 1}; the best was {self.best_epoch + 1}"
            )
