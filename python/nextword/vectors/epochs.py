"""word2vec's passes over a text, in legs after which it can exchange rows or save its state."""

import numpy as np

from nextword import distributed
from nextword._core import vectors as core
from nextword.checkpoint import Checkpoint, Resumable
from nextword.progress import Bar
from nextword.storage import State
from nextword.text import Corpus
from nextword.vectors.exchange import CYCLE, Exchange

_LEG_TOKENS = 1 << 24
_LEG_TOKENS_OF_A_RANK = 1 << 20  # enough to keep a large machine's threads busy


class Epochs:
    """Takes up the model's checkpoint, if there is one.

    Attributes:
        losses: Those of the finished epochs.
    """

    def __init__(
        self, model: Resumable, trainer: core.Trainer, corpus: Corpus, scores: list[float]
    ) -> None:
        self._trainer, self._ids, self._world = trainer, corpus.ids, distributed.world()
        self._tokens = self._world.gather(len(corpus.ids))
        data = [corpus.ids, *corpus.vocabulary._to_state().values()]
        self._checkpoint = Checkpoint(model, {"data": data, "starting vectors": trainer.tables()})
        self.losses: list[float] = []
        self._leg = 0
        if (state := self._checkpoint.read()) is not None:
            self.losses, self._leg = state["losses"], state["leg"]
            trainer.loss_sums = state["loss_sums"][self._world.rank]
            for table, saved in zip(trainer.tables(), state["tables"], strict=True):
                table[...] = saved
        self._legs, self._exchange = -(-len(corpus.ids) // _LEG_TOKENS), None
        if self._world.size > 1:
            self._legs = CYCLE * -(-max(self._tokens) // (CYCLE * _LEG_TOKENS_OF_A_RANK))
            self._exchange = Exchange(trainer, self._legs, scores, model.threads or 0, self._world)

    def tokens_left(self, epochs: int) -> int:
        return round((epochs - len(self.losses) - self._leg / self._legs) * sum(self._tokens))

    def train_one(self, bar: Bar) -> None:
        """Trains to the end of the epoch. The trainer then has the loss of all the ranks."""
        trainer, world = self._trainer, self._world
        whole = sum(self._tokens) / max(len(self._ids), 1)

        def on_progress(tokens: int) -> None:
            bar.note(epoch=len(self.losses) + 1, loss=trainer.loss)
            bar.update(round(tokens * whole))

        trainer.train_epoch(
            self._ids,
            len(self.losses),
            on_progress,
            legs=self._legs,
            first_leg=self._leg,
            rank=world.rank,
            after_leg=self._after_leg,
        )
        total, predictions, scores = world.add_up(np.array(trainer.loss_sums)).tolist()
        trainer.loss_sums = total, int(predictions), int(scores)
        self.losses.append(trainer.loss)
        self._leg = 0

    def save_last(self) -> None:
        if self._checkpoint.wants_last():
            self._checkpoint.write(self._state())

    def _after_leg(self, rate: float) -> None:
        self._leg += 1
        if self._exchange is not None:
            self._exchange.after(self._leg, rate)
        agreed = self._exchange is None or self._leg % CYCLE == 0
        if agreed and self._world.broadcast(self._checkpoint.due()):
            self._checkpoint.write(self._state())

    def _state(self) -> State:
        sums = self._world.gather(self._trainer.loss_sums)
        place = {"losses": self.losses, "leg": self._leg, "loss_sums": sums}
        return {**place, "tables": self._trainer.tables()}
