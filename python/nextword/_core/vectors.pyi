from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['NO_ROW', 'Trainer']
class Trainer:
    def __init__(self, counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], *, dim: typing.SupportsInt | typing.SupportsIndex, window: typing.SupportsInt | typing.SupportsIndex, negative: typing.SupportsInt | typing.SupportsIndex, negative_exponent: typing.SupportsFloat | typing.SupportsIndex, sample: typing.SupportsFloat | typing.SupportsIndex, learning_rate: typing.SupportsFloat | typing.SupportsIndex, epochs: typing.SupportsInt | typing.SupportsIndex, seed: typing.SupportsInt | typing.SupportsIndex, threads: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def finish(self) -> tuple[numpy.typing.NDArray[numpy.float32], numpy.typing.NDArray[numpy.float32]]:
        """
        Gives up the input and the output vectors.
        """
    def largest_input(self) -> float:
        ...
    def set_rows(self, rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], inputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], outputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float32]) -> None:
        ...
    def train_epoch(self, ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], epoch: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> None:
        ...
    @property
    def loss(self) -> float:
        ...
NO_ROW: int = -1
