"""The words of a corpus or a model, and their ids."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

import numpy as np

from nextword._core import text as core
from nextword.arrays import Ids
from nextword.estimator import check_value, thread_count
from nextword.storage import State
from nextword.text.tokenizer import Token, spelling

UNKNOWN = 0
"""The id of `<unk>`."""

BOUNDARY = 1
"""The id of `</s>`. As context it stands for `<s>`, which is never predicted and has no id."""


def _not_a_string(words: Iterable[Token]) -> Iterable[Token]:
    if isinstance(words, str | bytes):
        raise TypeError("a vocabulary takes a list of words, not one string")
    if not isinstance(words, Iterable):
        raise TypeError(f"a vocabulary takes a list of words, not {type(words).__name__}")
    return words


class Vocabulary(Sequence[str]):
    """An immutable sequence of distinct words, in which a word's index is its id.

    `<unk>` and `</s>` always come first, and `<s>` is left out. An integer token is held as its
    decimal spelling.
    """

    def __init__(self, words: Iterable[Token] = ()) -> None:
        self._table = core.Vocabulary(_not_a_string(words))

    @classmethod
    def _wrap(cls, table: core.Vocabulary) -> Self:
        vocabulary = cls.__new__(cls)
        vocabulary._table = table
        return vocabulary

    def __len__(self) -> int:
        return len(self._table)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self._table.word(i) for i in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"id {index} is outside a vocabulary of {len(self)}")
        return self._table.word(index % len(self))

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.words())

    def __contains__(self, word: object) -> bool:
        is_token = isinstance(word, Token) and not isinstance(word, bool)
        return is_token and self._table.find(spelling(word)) >= 0

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """A word's id. Raises `ValueError` for a word that is not here."""
        found = self._table.find(spelling(value))
        if found not in range(len(self))[start:stop]:
            raise ValueError(f"{value!r} is not in the vocabulary")
        return found

    def encode(self, words: Iterable[Token]) -> Ids:
        """The ids of words, with that of `<unk>` for any that is not here."""
        return self._table.encode(_not_a_string(words))

    def ids_of(self, other: "Vocabulary", threads: int | None = None) -> Ids:
        """`encode` for all the words of another vocabulary."""
        check_value("other", other, Vocabulary, {})
        return self._table.ids_of(other._table, thread_count(threads))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary):
            return NotImplemented
        return self is other or (
            np.array_equal(self._table.offsets(), other._table.offsets())
            and np.array_equal(self._table.spellings(), other._table.spellings())
        )

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def _to_state(self) -> State:
        return {"spellings": self._table.spellings(), "offsets": self._table.offsets()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls._wrap(core.Vocabulary.from_arrays(state["spellings"], state["offsets"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_state, (self._to_state(),)
