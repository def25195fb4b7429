from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['pseudo_likelihood', 'train_perceptron', 'train_rbm']
def pseudo_likelihood(weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], visible_bias: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], hidden_bias: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], data: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> numpy.typing.NDArray[numpy.float64]:
    ...
def train_perceptron(units: numpy.typing.NDArray[numpy.float64], data: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], targets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], order: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> int:
    ...
def train_rbm(weights: numpy.typing.NDArray[numpy.float32], visible_bias: numpy.typing.NDArray[numpy.float32], hidden_bias: numpy.typing.NDArray[numpy.float32], chains: numpy.typing.NDArray[numpy.float32], mask: typing.Annotated[numpy.typing.ArrayLike, numpy.float32] | None, data: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], order: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], *, k: typing.SupportsInt | typing.SupportsIndex, persistent: bool, learning_rate: typing.SupportsFloat | typing.SupportsIndex, seed: typing.SupportsInt | typing.SupportsIndex, threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> None:
    ...
