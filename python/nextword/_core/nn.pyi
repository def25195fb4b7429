from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['Optimizer', 'Tensor', 'dense', 'dropout', 'embedding', 'log_softmax', 'lstm', 'output_loss', 'release_memory', 'softmax', 'swap_context']
class Tensor:
    """
    A float32 array that records what is computed from it.
    """
    def __getstate__(self) -> tuple[numpy.typing.NDArray[numpy.float32], bool]:
        ...
    def __init__(self, values: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], requires_grad: bool = False) -> None:
        ...
    def __setstate__(self, arg0: tuple[typing.Annotated[numpy.typing.ArrayLike, numpy.float32], bool]) -> None:
        ...
    def backward(self) -> None:
        """
        Adds this number's gradient to `grad` in each tensor that was made with requires_grad.
        """
    def item(self) -> float:
        ...
    def numpy(self) -> numpy.typing.NDArray[numpy.float32]:
        """
        The values. The array shares the tensor's memory.
        """
    def zero_grad(self) -> None:
        ...
    @property
    def grad(self) -> typing.Any:
        """
        A copy of the gradient that backward() has added up, if any.
        """
    @property
    def requires_grad(self) -> bool:
        ...
    @property
    def shape(self) -> tuple[int, ...]:
        ...
class Optimizer:
    def __init__(self, parameters: collections.abc.Sequence[Tensor], decays: collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], rule: str, *, momentum: typing.SupportsFloat | typing.SupportsIndex = 0.0, memory: typing.SupportsFloat | typing.SupportsIndex = 0.0, epsilon: typing.SupportsFloat | typing.SupportsIndex = 0.0, first_square: typing.SupportsFloat | typing.SupportsIndex = 0.0, nesterov: bool = False, keras_epsilon: bool = False, max_total_norm: typing.SupportsFloat | typing.SupportsIndex = 0.0, max_norm: typing.SupportsFloat | typing.SupportsIndex = 0.0, max_value: typing.SupportsFloat | typing.SupportsIndex = 0.0) -> None:
        ...
    def step(self, rate: typing.SupportsFloat | typing.SupportsIndex) -> None:
        ...
def dense(x: Tensor, weights: Tensor, bias: Tensor | None = None, activation: str = 'linear', transposed: bool = False) -> Tensor:
    ...
def dropout(x: Tensor, rate: typing.SupportsFloat | typing.SupportsIndex, seed: typing.SupportsInt | typing.SupportsIndex, shared: bool = False) -> Tensor:
    ...
def embedding(table: Tensor, ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]) -> Tensor:
    ...
def log_softmax(x: Tensor) -> Tensor:
    ...
def lstm(inputs: Tensor, weights: Tensor, hidden: Tensor | None = None, cell: Tensor | None = None, kinds: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8] | None = None) -> tuple[Tensor, Tensor]:
    ...
def output_loss(hidden: Tensor, weights: Tensor, bias: Tensor, targets: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]) -> tuple[Tensor, Tensor]:
    """
    The mean loss, and each target's log probability.
    """
def release_memory() -> None:
    """
    Frees the arrays that this thread keeps for reuse.
    """
def softmax(x: Tensor) -> Tensor:
    ...
def swap_context(threads: typing.SupportsInt | typing.SupportsIndex | None, recording: bool | None) -> tuple[int, bool]:
    """
    Changes this thread's settings, and returns the old ones.
    """
