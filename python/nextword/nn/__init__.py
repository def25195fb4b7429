"""Neural networks on a small tape of coarse operations."""

from nextword._core.nn import Tensor

__all__ = ["Tensor"]
