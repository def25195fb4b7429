"""What a course needs of a model and its data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from nextword._core.nn import Tensor
from nextword.arrays import Integers
from nextword.distributed import World

Batch = TypeVar("Batch")
Record = dict[str, float]


def part_of(indices: Integers, world: World) -> Integers | None:
    """This rank's, if it has any."""
    return indices[world.rank :: world.size] if world.rank < len(indices) else None


class Lesson(ABC, Generic[Batch]):
    """Weights, the batches that they learn from, and how to judge them.

    A course may begin at any batch of an epoch, or take only some. So a lesson draws only from
    the generators that it is given, and keeps nothing between batches except in `carried`.

    Attributes:
        title: The progress bar's.
        weights: All of them, by name. Those whose names end in "bias" do not decay.
        data: Arrays that tell this training's data from any other.
        size: The sum of the batches' sizes in an epoch, for the progress bar.
        fixed: The names of the weights that are not to change.
        lazy: Whether a step leaves alone the rows of a table that its batch did not look up.
        hopeless: An epoch's loss above which the training has diverged.
        carried: What one batch leaves for the next. It is emptied before each epoch.
    """

    def __init__(
        self,
        title: str,
        weights: Mapping[str, Tensor],
        *,
        data: Sequence[NDArray[Any]],
        size: int,
        fixed: Collection[str] = (),
        lazy: bool = False,
        hopeless: float = math.inf,
    ) -> None:
        self.title, self.weights, self.data, self.size = title, weights, data, size
        self.fixed, self.lazy, self.hopeless = fixed, lazy, hopeless
        self.carried: tuple[NDArray[Any], ...] = ()

    @abstractmethod
    def batches(self, random: "np.random.Generator") -> Sequence[Batch]:
        """An epoch's batches, about as many each time. Light ones, such as lists of indices."""

    @abstractmethod
    def loss(self, batch: Batch, random: "np.random.Generator") -> tuple[Tensor, int]:
        """A batch's mean loss, and its size."""

    def share(self, batches: Sequence[Batch], world: World) -> Sequence[Batch | None]:
        """This rank's part of each step, or None. The ranks' parts together make the step.

        A lesson whose batches are not arrays of indices must say how to divide them.
        """
        return [part_of(cast(Integers, batch), world) for batch in batches]  # type: ignore[misc]

    def judge(self) -> Record:
        """Figures on held-out data, if any. The epoch with the lowest first figure is kept."""
        return {}
