"""The processes, or ranks, that `mpiexec` starts to do one job. Only this module imports MPI.

Every rank runs the same code. Work that they share stands in a `together` block:

    with distributed.together("fit") as world:
        counts = count(text[world.share(len(text))])
        world.add_up(counts)

A process that was started by itself is a world of one rank, and needs no MPI.
"""

import atexit
import functools
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")
_P = ParamSpec("_P")
_Item = TypeVar("_Item", bound=np.generic)

# The variables that give the rank and the size: MPICH and its kin, Open MPI, Slurm's PMIx.
_LAUNCHERS = {
    "PMI_RANK": "PMI_SIZE",
    "OMPI_COMM_WORLD_RANK": "OMPI_COMM_WORLD_SIZE",
    "PMIX_RANK": "SLURM_STEP_NUM_TASKS",
}
_PATIENCE_SECONDS = 3  # that a rank which has failed waits for the others to fail likewise
_PIECE = 1 << 20  # numbers that are added up at once; MPI takes as much scratch memory
_MESSAGE_BYTES = 1 << 30  # older libraries count in 32 bits
_EXIT = "the end of the program"


class World:
    """The ranks. Every rank must make the same calls in the same order, except of `share`."""

    def __init__(self, communicator: Any = None) -> None:
        self._ranks = communicator
        self.rank: int = 0 if communicator is None else communicator.rank
        self.size: int = 1 if communicator is None else communicator.size

    def share(self, count: int) -> slice:
        """This rank's run of so many items."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def gather(self, value: _T) -> list[_T]:
        """Every rank's value, in the order of the ranks."""
        return [value] if self.size == 1 else self._ranks.allgather(value)

    def broadcast(self, value: _T, source: int = 0) -> _T:
        """One rank's value."""
        return value if self.size == 1 else self._ranks.bcast(value, source)

    def exchange(self, values: Sequence[_T]) -> list[_T]:
        """Sends values[r] to rank r, and returns what each sent here. Arrays may have any size."""
        return list(values) if self.size == 1 else self._ranks.alltoall(values)

    def pass_round(self, places: int, sent: memoryview, received: memoryview) -> None:
        """Sends bytes to the rank so many places on, and fills `received` from as many back."""
        target, source = (self.rank + places) % self.size, (self.rank - places) % self.size
        starts = [range(0, len(each), _MESSAGE_BYTES) for each in (received, sent)]
        requests = [self._ranks.Irecv(received[i : i + _MESSAGE_BYTES], source) for i in starts[0]]
        requests += [self._ranks.Isend(sent[i : i + _MESSAGE_BYTES], target) for i in starts[1]]
        _mpi().Request.Waitall(requests)

    def add_up(self, array: NDArray[_Item]) -> NDArray[_Item]:
        """Replaces a contiguous array's values with their sums over the ranks, and returns it."""
        if self.size > 1:
            for first in range(0, array.size, _PIECE):
                self._ranks.Allreduce(_mpi().IN_PLACE, array.reshape(-1)[first : first + _PIECE])
        return array


class _Launch:
    """Keeps the ranks in step, so that none waits for ever for one that has failed or left."""

    def __init__(self) -> None:
        everyone = _mpi().COMM_WORLD
        from mpi4py.util import pkl5

        self.world = World(pkl5.Intracomm(everyone.Dup()))
        self._roll = everyone.Dup()
        self._busy = False
        self._usual_hook, sys.excepthook = sys.excepthook, self._uncaught
        atexit.register(self._leave)

    @contextmanager
    def together(self, task: str) -> Iterator[None]:
        if self._busy:
            yield
            return
        self._meet(task)
        self._busy = True
        try:
            yield
        except BaseException as error:
            self.fail(f"{type(error).__name__}: {error}")
            raise
        finally:
            self._busy = False
        self._meet(f"the end of {task}")

    def fail(self, message: str) -> None:
        """Returns if all the ranks have failed, and otherwise ends them all."""
        if set(self._roll_call("", _PATIENCE_SECONDS)) != {""}:
            self._abort(message)

    def _meet(self, place: str) -> None:
        places = self._roll_call(place, float("inf"))
        if "" in places or (len(set(places)) > 1 and self.world.rank > 0):
            time.sleep(10 * _PATIENCE_SECONDS)  # another rank is about to say why, and end this one
        for rank, other in enumerate(places):
            if other != place:
                self._abort(
                    f"this rank has come to {place}, and rank {rank} to {other}; "
                    "every rank must make the same calls of fit and save"
                )

    def _roll_call(self, place: str, patience: float) -> list[str]:
        """Where each rank is, with "" for a failure; nothing if some do not answer in time."""
        own, places = np.array([place], "S64"), np.empty(self.world.size, "S64")
        request = self._roll.Iallgather(own.view(np.uint8), places.view(np.uint8))
        began = time.monotonic()
        while not request.Test():
            if (waited := time.monotonic() - began) > patience:
                return []
            time.sleep(min(waited / 100, 0.01))  # MPI's own waiting would keep a core busy
        return [each.decode() for each in places]

    def _uncaught(self, kind: type[BaseException], error: BaseException, trace: Any) -> None:
        self.fail("".join(traceback.format_exception(error)).rstrip())
        if self.world.rank == 0:
            self._usual_hook(kind, error, trace)

    def _leave(self) -> None:
        if not _mpi().Is_finalized():
            self._meet(_EXIT)

    def _abort(self, message: str) -> NoReturn:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        sys.stderr.write(f"nextword: rank {self.world.rank} of {self.world.size}: {message}\n")
        sys.stderr.flush()
        time.sleep(0.1)  # the launcher drops what it has not yet passed on
        self._roll.Abort(1)
        os._exit(1)


_alone = False


def _place() -> tuple[int, int]:
    """This process's rank and the number of ranks, as the launcher gave them."""
    workers = sys.modules.get("multiprocessing")
    if not _alone and not (workers and workers.parent_process()):
        for rank, size in _LAUNCHERS.items():
            if rank in os.environ and size in os.environ:
                return int(os.environ[rank]), int(os.environ[size])
    return 0, 1


@functools.cache
def _mpi() -> Any:
    size = _place()[1]
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:  # the second, if it finds no MPI library
        raise ImportError(
            f"this program was started as {size} ranks, which needs mpi4py and an MPI library: "
            f'pip install "nextword[mpi]" ({str(error).splitlines()[0]})'
        ) from error
    if MPI.COMM_WORLD.size != size:
        raise ImportError(
            f"this program was started as {size} ranks, but mpi4py sees {MPI.COMM_WORLD.size}; "
            "use the mpiexec of the MPI library that mpi4py loads"
        )
    return MPI


_launch = functools.cache(_Launch)


def world() -> World:
    """The ranks that were started with this process."""
    return World() if _place()[1] == 1 else _launch().world


def reports() -> bool:
    """Whether this is the first rank: the one that shows progress and writes files."""
    return _place()[0] == 0


@contextmanager
def together(task: str) -> Iterator[World]:
    """A block that all the ranks enter, and leave at once. It also serves as a decorator.

    If all raise an exception, each goes on with its own. If only some do, the whole job ends with
    their message.
    """
    if _place()[1] == 1:
        yield World()
    else:
        with _launch().together(task):
            yield world()


@contextmanager
def alone() -> Iterator[None]:
    """Inside this block, each rank trains and saves by itself, as if there were no others."""
    global _alone
    before, _alone = _alone, True
    try:
        yield
    finally:
        _alone = before


def once(save: Callable[_P, None]) -> Callable[_P, None]:
    """Has the first rank do a function's work, while the others wait for it."""

    @functools.wraps(save)
    def on_first_rank(*arguments: _P.args, **keywords: _P.kwargs) -> None:
        with together(save.__name__) as ranks, alone():
            if ranks.rank == 0:
                save(*arguments, **keywords)

    return on_first_rank


def fail(message: str) -> bool:
    """For a program that is about to exit with a message: whether this rank is to show it."""
    if _launch.cache_info().currsize:
        _launch().fail(message)
    return reports()
