from __future__ import annotations
import collections.abc
import nextword._core.ngram
import nextword._core.text
import typing
__all__: list[str] = ['read', 'write']
def read(readinto: collections.abc.Callable[[memoryview], int], threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> tuple[nextword._core.text.Vocabulary, nextword._core.ngram.Trie, float]:
    """
    Returns the vocabulary, the trie, and the log probability of the 1-gram `<s>`.
    """
def write(trie: nextword._core.ngram.Trie, vocabulary: nextword._core.text.Vocabulary, start_log_prob: typing.SupportsFloat | typing.SupportsIndex, write: collections.abc.Callable[[memoryview], int], threads: typing.SupportsInt | typing.SupportsIndex, on_progress: collections.abc.Callable[[int], typing.Any] | None) -> None:
    ...
