from __future__ import annotations
import collections.abc
import nextword._core.text
import numpy
import numpy.typing
import typing
__all__: list[str] = ['PhraseTable', 'count_phrases', 'spell_lines']
class PhraseTable:
    def __init__(self, ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], words: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def join(self, text: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], known: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], joined: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.int32]:
        ...
def count_phrases(ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], is_connector: typing.Annotated[numpy.typing.ArrayLike, numpy.bool], min_count: typing.SupportsInt | typing.SupportsIndex, threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int64], int]:
    """
    Returns the candidates' ids, offsets and counts, and how many there are of any count.
    """
def spell_lines(ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], vocabulary: nextword._core.text.Vocabulary, threads: typing.SupportsInt | typing.SupportsIndex) -> bytes:
    ...
