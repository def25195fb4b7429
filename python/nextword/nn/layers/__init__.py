"""Layers, with Keras's names, defaults and order of weights."""

from nextword.nn.layers.base import Input, Layer
from nextword.nn.layers.convolution import Conv1D
from nextword.nn.layers.dense import Dense
from nextword.nn.layers.embedding import Embedding
from nextword.nn.layers.pooling import (
    AveragePooling1D,
    GlobalAveragePooling1D,
    GlobalMaxPooling1D,
    MaxPooling1D,
)
from nextword.nn.layers.recurrent import LSTM, Bidirectional, SimpleRNN
from nextword.nn.layers.stateless import Activation, Dropout, Flatten

__all__ = [
    "LSTM",
    "Activation",
    "AveragePooling1D",
    "Bidirectional",
    "Conv1D",
    "Dense",
    "Dropout",
    "Embedding",
    "Flatten",
    "GlobalAveragePooling1D",
    "GlobalMaxPooling1D",
    "Input",
    "Layer",
    "MaxPooling1D",
    "SimpleRNN",
]
