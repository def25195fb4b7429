"""Neural networks: tensors with gradients, and layers that train in Keras's idiom."""

from nextword._core.nn import Tensor, concatenate
from nextword.nn import callbacks, layers, losses, models, optimizers, regularizers, utils
from nextword.nn.callbacks import EarlyStopping
from nextword.nn.context import no_grad
from nextword.nn.deep_belief import DeepBeliefNet
from nextword.nn.gradient_check import check_gradients
from nextword.nn.layers import Input, Layer
from nextword.nn.perceptron import Perceptron
from nextword.nn.rbm import RBM
from nextword.nn.sequential import Sequential

__all__ = [
    "RBM",
    "DeepBeliefNet",
    "EarlyStopping",
    "Input",
    "Layer",
    "Perceptron",
    "Sequential",
    "Tensor",
    "callbacks",
    "check_gradients",
    "concatenate",
    "layers",
    "losses",
    "models",
    "no_grad",
    "optimizers",
    "regularizers",
    "utils",
]
