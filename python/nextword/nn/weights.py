"""The weights of a layer, or of a stack of layers."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nextword._core.nn import Tensor
from nextword.arrays import Floats
from nextword.nn.regularizers import Penalty


class Weight(NamedTuple):
    """A tensor, and how training treats it."""

    tensor: Tensor
    penalty: Penalty | None
    trainable: bool


class Weighted:
    """Reads and writes the weights that a subclass lists."""

    def _list_weights(self, trainable_only: bool) -> Iterable[Weight]:
        """In order, and each once."""
        raise NotImplementedError

    @property
    def weights(self) -> list[Tensor]:
        return [weight.tensor for weight in self._list_weights(trainable_only=False)]

    @property
    def trainable_weights(self) -> list[Tensor]:
        return [weight.tensor for weight in self._list_weights(trainable_only=True)]

    def get_weights(self) -> list[Floats]:
        """Copies of the weights, in order."""
        return [weight.numpy().copy() for weight in self.weights]

    def set_weights(self, arrays: Sequence[ArrayLike]) -> None:
        """Changes all the weights or, if any array does not fit, none."""
        weights, values = self.weights, [np.asarray(array, np.float32) for array in arrays]
        found, wanted = [v.shape for v in values], [w.shape for w in weights]
        if found != wanted:
            hint = "" if wanted else "; to build it, give the input's shape or call it once"
            raise ValueError(f"got arrays of shapes {found} for weights of shapes {wanted}{hint}")
        for weight, value in zip(weights, values, strict=True):
            weight.numpy()[...] = value

    def count_params(self) -> int:
        return sum(weight.numpy().size for weight in self.weights)


_claimed: set[Tensor] = set()
_claiming = threading.Lock()


@contextmanager
def claimed(weights: Sequence[Tensor]) -> Iterator[None]:
    """Keeps the weights for one training: two would mix their gradients."""
    with _claiming:
        if not _claimed.isdisjoint(weights):
            raise RuntimeError(
                "these weights are already being trained; give each thread a model of its own"
            )
        _claimed.update(weights)
    try:
        yield
    finally:
        _claimed.difference_update(weights)
