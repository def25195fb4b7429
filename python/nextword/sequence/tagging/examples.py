"""The forms in which users give sequences and their tags."""

import itertools
import os
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Ids
from nextword.files import FilePath
from nextword.sequence.inputs import is_frames
from nextword.text import Sentence
from nextword.text.conll import read_conll

Tag = str | int
Untagged = Sentence | ArrayLike
"""A string, a list of words, or a matrix with a row for each frame."""

TaggedData = FilePath | Iterable[tuple[Untagged, Iterable[Tag]]] | Iterable[list[tuple[str, Tag]]]
"""A CoNLL file; pairs of a sequence and its tags; or, as in NLTK, lists of (word, tag)."""


def split(sequence: Any) -> Any:
    """A string's words. Any other sequence as it is, or as a list if it has no length."""
    if isinstance(sequence, list):
        return sequence
    if isinstance(sequence, str):
        return sequence.split()
    if isinstance(sequence, bytes) or not isinstance(sequence, Iterable):
        raise TypeError(
            "a sequence must be a string, a list of words or a matrix of frames, "
            f"not {type(sequence).__name__}"
        )
    return sequence if hasattr(sequence, "__len__") else list(sequence)


class Examples(NamedTuple):
    """Sequences, of which none is empty, and all their tags end to end."""

    sequences: list[Any]
    tags: list[Tag]

    @classmethod
    def of(cls, data: TaggedData, role: str) -> Self:
        """`role` is such as "training data"."""
        given: Any = read_conll(data) if isinstance(data, str | os.PathLike) else data
        given, sequences, tags = list(given), [], []
        all_zipped = all(map(_is_zipped, given))  # two words and two tags can be read either way
        for i, example in enumerate(given):
            if all_zipped or (_is_zipped(example) and len(example) != 2):
                sequence, its_tags = [word for word, _ in example], [tag for _, tag in example]
            else:
                sequence, its_tags = _pair(example, f"example {i} of the {role}")
            if len(its_tags):
                sequences.append(sequence)
                tags.extend(its_tags)
        if not tags:
            raise ValueError(f"the {role} is empty: it has no tags")
        kinds = set(map(type, tags))
        for kind in kinds:
            if not issubclass(kind, str | int | np.integer | np.bool_):
                raise TypeError(f"a tag must be a string or an integer, not {kind.__name__}")
        if not kinds <= {str, int, bool}:
            tags = [tag.item() if isinstance(tag, np.generic) else tag for tag in tags]
        return cls(sequences, tags)

    @property
    def are_frames(self) -> bool:
        return is_frames(self.sequences[0])

    def tag_ids(self, known: list[Tag]) -> tuple[Ids, list[Tag]]:
        """Each tag's place in a list that starts with `known`, and that list."""
        names = list(dict.fromkeys(itertools.chain(known, self.tags)))
        places = {tag: i for i, tag in enumerate(names)}
        return np.fromiter(map(places.__getitem__, self.tags), np.int32, len(self.tags)), names

    def known_tag_ids(self, known: list[Tag]) -> tuple[Ids, list[Tag]]:
        """The same, but refuses data with another tag set, on which a score would mean nothing."""
        ids, names = self.tag_ids(known)
        if np.count_nonzero(ids < len(known)) * 2 < len(ids):
            raise ValueError(
                f"most of these tags, such as {names[len(known)]!r}, are not among the training "
                f"data's, such as {known[0]!r}; read both from the same tag column"
            )
        return ids, names


def _is_zipped(example: Any) -> bool:
    """Whether it could be a list of (word, tag)."""
    return isinstance(example, list) and all(isinstance(x, tuple) and len(x) == 2 for x in example)


def _pair(example: Any, where: str) -> tuple[Any, Any]:
    if not isinstance(example, tuple | list) or len(example) != 2:
        raise TypeError(
            f"{where} is {example!r:.60}; give pairs of a sequence and its tags, "
            "as read_conll or zip(sentences, tags) does"
        )
    sequence, tags = split(example[0]), example[1]
    if not isinstance(tags, Iterable):
        raise TypeError(f"{where} has {tags!r} for its tags; give a list, with one for each step")
    tags = tags.tolist() if isinstance(tags, np.ndarray) else split(tags)
    if len(sequence) != len(tags):
        unit = "frames" if is_frames(sequence) else "words"
        raise ValueError(f"{where} has {len(sequence)} {unit} and {len(tags)} tags")
    return sequence, tags
