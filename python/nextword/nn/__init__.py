"""Neural networks on a small tape of coarse operations."""

from nextword._core.nn import Tensor
from nextword.nn.perceptron import Perceptron
from nextword.nn.rbm import RBM

__all__ = ["RBM", "Perceptron", "Tensor"]
