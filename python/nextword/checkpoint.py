"""The file from which a training that was cut short goes on."""

import dataclasses
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextword import distributed, files, storage
from nextword.estimator import Estimator, setting
from nextword.storage import State

KIND = "checkpoint"

_USUAL_SECONDS = 60
_WORK_PER_WRITE = 20  # so that writing takes a twentieth of the time at most
_REMEDY = "to start afresh, delete it or name another checkpoint"


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Resumable(Estimator):
    """A trainer that can keep a checkpoint."""

    checkpoint: str | os.PathLike[str] | None = setting(
        None, "A file to keep the training's state in, and to go on from if it is there."
    )
    checkpoint_every: float | None = setting(
        None, "Seconds between checkpoints; by default 60, or more if writing is slow.", at_least=0
    )

    _keeps_last_checkpoint = True  # the command deletes it anyway, once the model is saved

    def _saved_params(self) -> dict[str, Any]:
        params = super()._saved_params()
        del params["checkpoint"], params["checkpoint_every"]
        return params

    def _deciding_params(self) -> dict[str, Any]:
        """The settings that a training must share with its checkpoint."""
        return self._saved_params()


class Checkpoint:
    """Belongs to one training, and refuses another's file. The first rank reads and writes it.

    Args:
        trainer: If it names no checkpoint, nothing is found, due or written.
        inputs: The arrays that decide the result, under names such as "data". They are read now.
    """

    def __init__(self, trainer: Resumable, inputs: Mapping[str, Iterable[NDArray[Any]]]) -> None:
        self._trainer, self._path = trainer, trainer.checkpoint
        self._world = distributed.world()
        self._postpone(0)
        self._exists = False
        settings = {
            "the model": type(trainer).__name__,
            "the number of ranks": self._world.size,
            **trainer._deciding_params(),
        }
        self._settings = {name: str(value) for name, value in settings.items()}
        for rank, theirs in enumerate(everyone := self._world.gather(self._settings)):
            if difference := _difference(everyone[0], theirs):
                raise ValueError(f"rank 0 has other settings than rank {rank}: {difference}")
        self._digests = {
            name: self._world.gather(_digest(arrays))
            for name, arrays in (inputs.items() if self._path is not None else ())
        }

    def read(self) -> State | None:
        """What was last written, if anything."""
        if self._path is None:
            return None
        found = self._open(Path(self._path)) if self._world.rank == 0 else None
        state = self._world.broadcast(found)
        if isinstance(state, Exception):
            raise state
        self._exists = state is not None
        self._postpone(0)
        return state

    def due(self) -> bool:
        """Whether it is time to write. The ranks must agree to, and only the first says so."""
        return self._path is not None and self._world.rank == 0 and time.monotonic() >= self._next

    def write(self, state: State) -> None:
        """Replaces the file with the first rank's state, all at once."""
        began = time.monotonic()
        if self._path is not None and self._world.rank == 0:
            identity = {"kind": KIND, "settings": self._settings, "digests": self._digests}
            storage.write(self._path, {**identity, "state": state})
        self._exists = True
        self._postpone(time.monotonic() - began)

    def wants_last(self) -> bool:
        """Whether to write the finished training's state."""
        return self._path is not None and (self._exists or self._trainer._keeps_last_checkpoint)

    def _postpone(self, writing_seconds: float) -> None:
        usual = max(_USUAL_SECONDS, _WORK_PER_WRITE * writing_seconds)
        given = self._trainer.checkpoint_every
        self._next = time.monotonic() + (usual if given is None else given)

    def _open(self, path: Path) -> State | Exception | None:
        """Returns its error, for every rank to raise."""
        try:
            files.check_writable(path)
            state = self._checked(path) if path.exists() else None
            files.remove_unfinished(path)
        except (OSError, ValueError) as error:
            return error
        return state

    def _checked(self, path: Path) -> State:
        if not storage.is_model_file(path):
            raise ValueError(f"{path} is there already, and is no checkpoint; name another file")
        try:
            found = storage.read(path)
        except ValueError as error:
            raise ValueError(f"{error}; {_REMEDY}") from error
        if found.get("kind") != KIND:
            raise ValueError(f"{path} is a model, and no checkpoint; name another file")
        if difference := _difference(found["settings"], self._settings):
            raise ValueError(f"the checkpoint {path} has other settings: {difference}; {_REMEDY}")
        for name, digests in self._digests.items():
            if found["digests"].get(name) != digests:
                raise ValueError(f"the checkpoint {path} was made from other {name}; {_REMEDY}")
        state: State = found["state"]
        return state


def _difference(theirs: Mapping[str, str], ours: Mapping[str, str]) -> str:
    """Describes the first setting that differs."""
    for name in {**theirs, **ours}:
        if theirs.get(name) != ours.get(name):
            return f"{name} is {theirs.get(name)!s:.60} there, and {ours.get(name)!s:.60} here"
    return ""


def _digest(arrays: Iterable[NDArray[Any]]) -> str:
    return storage.checksum("", {str(i): np.ascontiguousarray(a) for i, a in enumerate(arrays)})
