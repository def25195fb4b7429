"""A text, read once and kept as word ids."""

import copy
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core import text as core
from nextword.arrays import Ids, Integers
from nextword.estimator import Estimator, check_value
from nextword.files import BLOCK_BYTES, STANDARD_STREAM, FilePath
from nextword.text.reader import Reader, Source, text_blocks
from nextword.text.tokenizer import Splitter, Token, Tokenizer
from nextword.text.vocabulary import BOUNDARY, UNKNOWN, Vocabulary
from nextword.workspace import DEFAULT_WORKSPACE, Folder, Memory, Workspace

_Item = TypeVar("_Item", bound=np.generic)


class Corpus:
    """Reads its source once, in parallel, and keeps word ids.

    Args:
        source: A file with a sentence a line (plain, .gz, .bz2, .xz or .zst), a list of `Path`,
            or any other iterable of sentences, each a string or a sequence of tokens.
        tokenizer: "whitespace", "words", "characters", "verbatim", or a callable from a string
            to tokens.
        lowercase: Whether to lower the case first.
        encoding: The files' encoding.
        memory: A budget such as "2G"; by default, most of what is free. Ids that would take more
            than a sixteenth of it go to a temporary file, and are mapped from there.
        temp_dir: The folder for that; by default, TMPDIR or /tmp.

    Attributes:
        vocabulary: The words that occur, commonest first after `<unk>` and `</s>`.
        ids: Every predicted token: each sentence's words, and then `</s>`.
        offsets: Line i is `ids[offsets[i]:offsets[i + 1]]`; a blank line is empty.
        settings: The tokenizer, the case and the encoding.
    """

    vocabulary: Vocabulary
    ids: Ids
    offsets: Integers
    settings: Tokenizer
    _workspace = DEFAULT_WORKSPACE  # for its arrays, and those of the corpora that are made from it

    def __init__(
        self,
        source: Source,
        *,
        tokenizer: Splitter = "whitespace",
        lowercase: bool = False,
        encoding: str = "utf-8",
        memory: Memory = None,
        temp_dir: Folder = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        settings = Tokenizer(tokenizer, lowercase, encoding)
        Estimator(threads=threads, progress=progress)  # checks them
        reader = Reader(settings, threads, progress, workspace=Workspace(memory, temp_dir))
        reader.add(source)
        self._fill_from(reader, settings)

    def _fill_from(self, reader: Reader, settings: Tokenizer) -> Self:
        self._workspace = reader.workspace
        return self._fill(*reader.finish(), settings)

    def _fill(
        self,
        vocabulary: Vocabulary,
        counts: Integers | None,
        ids: Ids,
        offsets: Integers,
        settings: Tokenizer,
    ) -> Self:
        self.vocabulary, self.settings = vocabulary, settings
        self.ids, self.offsets = _frozen(ids), _frozen(offsets)
        if counts is not None:
            self.counts = _frozen(counts)
        return self

    @functools.cached_property
    def counts(self) -> Integers:
        """How often each word of the vocabulary occurs."""
        return _frozen(core.count_ids(self.ids, len(self.vocabulary)))

    @classmethod
    def _assemble(
        cls, vocabulary: Vocabulary, ids: Ids, offsets: Integers, settings: Tokenizer
    ) -> Self:
        return cls.__new__(cls)._fill(vocabulary, None, ids, offsets, settings)

    def _like(
        self, vocabulary: Vocabulary, counts: Integers | None, ids: Ids, offsets: Integers
    ) -> Self:
        """Other ids, with the same settings and workspace."""
        other = self.__new__(type(self))
        other._workspace = self._workspace
        return other._fill(vocabulary, counts, ids, offsets, self.settings)

    def _within(self, workspace: Workspace) -> Self:
        """The same text, for a job whose settings come before its own."""
        same, own = copy.copy(self), self._workspace
        same._workspace = Workspace(
            workspace.memory or own.memory, workspace.temp_dir or own.temp_dir
        )
        return same

    @classmethod
    def from_ids(
        cls,
        ids: ArrayLike | Iterable[ArrayLike],
        vocabulary: Sequence[Token],
        *,
        tokenizer: Splitter = "whitespace",
        lowercase: bool = False,
    ) -> Self:
        """A corpus from indices into `vocabulary`, which is a `Vocabulary` or a list of words.

        `ids` holds one sequence for each sentence; or it is flat, and `</s>` ends each sentence.
        The settings are those that a model will apply to later strings.
        """
        words = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
        flat, ends = _flatten(ids)
        if flat.size and not 0 <= flat.min() <= flat.max() < len(vocabulary):
            bad = flat.min() if flat.min() < 0 else flat.max()
            raise ValueError(f"id {bad} is outside a vocabulary of {len(vocabulary)}")
        mapped = core.map_ids(flat.astype(np.int32), words._table.mark(vocabulary), 0)
        if ends is None:
            ends = np.union1d(np.flatnonzero(mapped == BOUNDARY) + 1, [len(mapped)])
        closed, offsets = core.close_sentences(mapped, np.concatenate([[0], ends]))
        return cls._assemble(words, closed, offsets, Tokenizer(tokenizer, lowercase))

    def __len__(self) -> int:
        """The number of lines, blank ones included."""
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        """Each line's words, without `</s>`."""
        words = list(self.vocabulary)
        for begin, end in itertools.pairwise(self.offsets.tolist()):
            yield [words[i] for i in self.ids[begin:end][:-1].tolist()]

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} lines, {len(self.ids):,} tokens "
            f"and {len(self.vocabulary):,} distinct words>"
        )

    def lines(self, which: int | slice | list[int] | NDArray[Any]) -> Self:
        """Some of the lines, chosen as NumPy would index them, over the same vocabulary."""
        try:
            chosen = np.atleast_1d(np.arange(len(self))[which])
        except IndexError as error:
            raise IndexError(f"cannot choose among {len(self):,} lines: {error}") from None
        if chosen.ndim > 1:
            raise TypeError(f"which must be a number, a slice or a flat list, not {which!r}")
        starts, lengths = self.offsets[chosen], np.diff(self.offsets)[chosen]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return self._like(self.vocabulary, None, self.ids[positions], offsets)

    def choose_vocabulary(self, min_count: int = 1, max_vocab: int | None = None) -> Vocabulary:
        """The commonest words. `max_vocab` counts `<unk>` and `</s>`, which are always kept."""
        check_value("min_count", min_count, int, {"at least": 0})
        check_value("max_vocab", max_vocab, int | None, {"at least": 2})
        counts = self.counts[BOUNDARY + 1 :]
        size = int(np.count_nonzero(counts >= min_count))
        if max_vocab is not None:
            size = min(size, max_vocab - 2)
        if size == len(counts) and np.all(counts[:-1] >= counts[1:]):
            return self.vocabulary
        table = self.vocabulary._table
        return Vocabulary._wrap(table.subset(table.by_frequency(self.counts)[:size]))

    def over(self, vocabulary: Vocabulary, threads: int | None = None) -> Self:
        """The same text in another vocabulary's ids, with `<unk>` for the words that it lacks."""
        check_value("vocabulary", vocabulary, Vocabulary, {})
        if vocabulary == self.vocabulary:
            return self
        mapping = vocabulary.ids_of(self.vocabulary, threads)
        counts = np.zeros(len(vocabulary), np.int64)
        counts[mapping] = self.counts
        counts[UNKNOWN] = self.counts[mapping == UNKNOWN].sum()
        ids = self._workspace.empty(len(self.ids), np.int32)
        core.map_ids_into(self.ids, mapping, ids, threads or 0)
        return self._like(vocabulary, counts, ids, self.offsets)


Text = Corpus | Source
"""What a parameter named `text` takes."""


def as_corpus(
    text: Text,
    settings: Tokenizer | None,
    threads: int | None,
    progress: bool | None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> Corpus:
    """`text` as a corpus. A trained model passes its `settings`, and an untrained one None."""
    if isinstance(text, Corpus):
        if settings is not None and not settings.accepts(text.settings):
            raise ValueError(
                f"the model was trained with {settings}, but this Corpus was made with "
                f"{text.settings}; make it with the model's settings, or pass its source"
            )
        return text
    settings = settings or Tokenizer()
    return Corpus(
        text,
        tokenizer=settings.splitter,
        lowercase=settings.lowercase,
        encoding=settings.encoding,
        memory=workspace.memory,
        temp_dir=workspace.temp_dir,
        threads=threads,
        progress=progress,
    )


def as_corpus_over(
    text: Text,
    vocabulary: Vocabulary,
    settings: Tokenizer,
    threads: int | None,
    progress: bool | None,
) -> Corpus:
    """`text` in a trained model's ids; quicker than `as_corpus` and then `over`."""
    if isinstance(text, Corpus):
        return as_corpus(text, settings, threads, progress).over(vocabulary, threads)
    reader = Reader(settings, threads, progress, vocabulary)
    reader.add(text)
    return Corpus.__new__(Corpus)._fill_from(reader, settings)


def as_documents(
    text: Text, settings: Tokenizer | None, threads: int | None, progress: bool | None
) -> Corpus:
    """As `as_corpus`, but the end of each file in a list ends a document."""
    if isinstance(text, Corpus):
        return as_corpus(text, settings, threads, progress)
    settings = settings or Tokenizer()
    reader = Reader(settings, threads, progress, files_apart=True)
    reader.add(text)
    return Corpus.__new__(Corpus)._fill_from(reader, settings)


def stream_corpus(
    path: FilePath, settings: Tokenizer, threads: int | None, vocabulary: Vocabulary | None = None
) -> Iterator[Corpus]:
    """A file of any size as a series of small corpora; a pipe's lines come as they arrive."""
    is_pipe = path == STANDARD_STREAM or not Path(path).is_file()
    for block in text_blocks(path, settings.encoding, BLOCK_BYTES, eager=is_pipe):
        reader = Reader(settings, threads, progress=False, vocabulary=vocabulary)
        reader.add_block(block)
        yield Corpus.__new__(Corpus)._fill_from(reader, settings)


def require_words(corpus: Corpus, role: str) -> Corpus:
    """Refuses a corpus with nothing in it; `role` is such as "training text"."""
    if len(corpus.ids) == 0 and not corpus.counts.any():  # a share has the whole text's counts
        raise ValueError(f"the {role} is empty: it has no words")
    return corpus


def _frozen(array: NDArray[_Item]) -> NDArray[_Item]:
    array.flags.writeable = False
    return array


def _flatten(ids: ArrayLike | Iterable[ArrayLike]) -> tuple[Integers, Integers | None]:
    """Ids end to end, and where each sentence ends if they came as sentences."""
    if not isinstance(ids, Iterable):
        raise TypeError(f"ids must be a sequence, not {type(ids).__name__}")
    items = ids if isinstance(ids, np.ndarray) else list(ids)
    nested = len(items) == 0 or np.ndim(items[0]) > 0
    rows = [np.asarray(row) for row in (items if nested else [items])]
    if any(row.ndim != 1 or (row.size and row.dtype.kind not in "iu") for row in rows):
        raise TypeError("ids must be integers: a flat sequence, or one sequence for each sentence")
    flat = np.concatenate([np.empty(0, np.int64), *rows], dtype=np.int64, casting="unsafe")
    return flat, np.cumsum([len(row) for row in rows], dtype=np.int64) if nested else None
