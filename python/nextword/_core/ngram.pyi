from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing
__all__: list[str] = ['MAX_ORDER', 'State', 'Trie', 'estimate']
class State:
    """
    Equal states give every continuation the same score.
    """
    def __copy__(self) -> State:
        ...
    def __deepcopy__(self, memo: typing.Any) -> State:
        ...
    def __eq__(self, arg0: typing.Any) -> bool:
        ...
    def __hash__(self) -> int:
        ...
class Trie:
    def __getstate__(self) -> list[dict[str, typing.Any]]:
        ...
    def __init__(self, levels: list[dict[str, typing.Any]], threads: typing.SupportsInt | typing.SupportsIndex) -> None:
        ...
    def __setstate__(self, arg0: list[dict[str, typing.Any]]) -> None:
        ...
    def advance(self, state: typing.Any, word: typing.SupportsInt | typing.SupportsIndex) -> tuple[float, State]:
        ...
    def distribution(self, state: typing.Any) -> numpy.typing.NDArray[numpy.float64]:
        ...
    def levels(self) -> list[dict[str, typing.Any]]:
        ...
    def match_lengths(self, ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.uint8]:
        """
        For each token, the length of the longest n-gram that ends there.
        """
    def read(self, state: typing.Any, ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]) -> State:
        ...
    def score(self, ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float32]:
        ...
    def sizes(self) -> list[int]:
        ...
    def start(self) -> State:
        ...
    def top_k(self, state: typing.Any, k: typing.SupportsInt | typing.SupportsIndex) -> list[tuple[int, float]]:
        ...
def estimate(ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int32], vocabulary_size: typing.SupportsInt | typing.SupportsIndex, order: typing.SupportsInt | typing.SupportsIndex, smoothing: str, prune: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex], kept_words: typing.SupportsInt | typing.SupportsIndex, add_k: typing.SupportsFloat | typing.SupportsIndex, fallback: typing.Annotated[collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(3)"], threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> tuple[Trie, list[tuple[list[float], bool]]]:
    """
    Returns the trie, and each order's discounts with whether they are fallbacks.
    """
MAX_ORDER: int = 32
