"""Penalties on weights, which are added to the loss."""

from collections.abc import Callable

from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn.configurable import Configurable, look_up

Penalty = Callable[[Tensor], Tensor]
Regularizer = str | Penalty | None


class L2(Configurable):
    """l2 * sum(w ** 2)"""

    def __init__(self, l2: float = 0.01) -> None:
        check_value("l2", l2, float, {"at least": 0})
        self.l2 = l2

    def __call__(self, weights: Tensor) -> Tensor:
        return (weights**2).sum() * self.l2


l2 = L2


def get(regularizer: Regularizer) -> Penalty | None:
    """The penalty that a name or a function stands for."""
    if regularizer is None or callable(regularizer):
        return regularizer
    return look_up("the regularizer", regularizer, {"l2": L2})()
