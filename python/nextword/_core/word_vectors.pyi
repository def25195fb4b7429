from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['format_lines', 'nearest', 'parse_lines', 'parse_records']
def format_lines(words: collections.abc.Sequence[str], values: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], dim: typing.SupportsInt | typing.SupportsIndex) -> bytes:
    ...
def nearest(matrix: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], inverse_lengths: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], forms: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], terms: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], members: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], positives: typing.SupportsInt | typing.SupportsIndex, excluded: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], multiply: bool, k: typing.SupportsInt | typing.SupportsIndex, threads: typing.SupportsInt | typing.SupportsIndex) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float32]]:
    ...
def parse_lines(block: bytes, dim: typing.SupportsInt | typing.SupportsIndex, limit: typing.SupportsInt | typing.SupportsIndex, first_line: typing.SupportsInt | typing.SupportsIndex) -> tuple[list[str], numpy.typing.NDArray[numpy.float32]]:
    ...
def parse_records(block: bytes, dim: typing.SupportsInt | typing.SupportsIndex, limit: typing.SupportsInt | typing.SupportsIndex) -> tuple[list[bytes], numpy.typing.NDArray[numpy.float32], int]:
    """
    Returns the words, their vectors, and the bytes they took.
    """
