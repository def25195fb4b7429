"""Feeds each kind of source to the core's corpus builder."""

import errno
import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from nextword import files, storage
from nextword._core import text as core
from nextword._core import worker_count
from nextword.arrays import Ids, Integers
from nextword.files import FilePath
from nextword.progress import Bar
from nextword.text.tokenizer import Sentence, Tokenizer
from nextword.text.vocabulary import Vocabulary
from nextword.workspace import DEFAULT_WORKSPACE, Workspace

Source = FilePath | Iterable[os.PathLike[str]] | Iterable[Sentence]

_BATCH_TOKENS = 1 << 20
_BLOCK_BYTES_PER_THREAD = 2 << 20
_ARPA_START = re.compile(rb"\s*\\data\\\s+ngram +1 *=")


class Reader:
    """Takes text in any number of pieces, and then gives it up as ids.

    They are those of `vocabulary` if it is given, and otherwise of the text's own words.
    With `files_apart`, a blank line is read between one file of a list and the next.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        threads: int | None,
        progress: bool | None,
        vocabulary: Vocabulary | None = None,
        workspace: Workspace = DEFAULT_WORKSPACE,
        files_apart: bool = False,
    ) -> None:
        self.workspace = workspace
        self._files_apart = files_apart
        self._tokenizer = tokenizer
        self._vocabulary = vocabulary
        self._rewrites_ascii = tokenizer.lowercase or tokenizer.splits_ascii
        self._threads = worker_count(threads or 0)
        self._progress = progress
        self._builder = core.CorpusBuilder(
            tokenizer.verbatim,
            self._threads,
            None if vocabulary is None else vocabulary._table,
            not self._rewrites_ascii,
            workspace.for_core(),
        )

    def add(self, source: Source) -> None:
        """Reads a file, a list of files or an iterable of sentences."""
        if isinstance(source, str | os.PathLike):
            return self._add_files([source])
        if isinstance(source, bytes) or not isinstance(source, Iterable):
            raise TypeError(
                f"text must be a path, a Corpus or sentences, not {type(source).__name__}"
            )
        items: Iterator[Any] = iter(source)
        head = list(itertools.islice(items, 1))
        if head and isinstance(head[0], os.PathLike):
            return self._add_files([*head, *items])
        if head and isinstance(source, list | tuple) and all(map(_names_file, source)):
            raise ValueError(
                f"every string in this list names a file, as {head[0]!r} does, but strings in a "
                "list are sentences; give files as pathlib.Path, or sentences as lists of tokens"
            )
        with Bar("reading", None, self._progress, " lines") as bar:
            return self._add_sentences(itertools.chain(head, items), bar)

    def add_block(self, block: bytes, bar: Bar | None = None) -> None:
        """Reads whole lines of valid UTF-8."""
        on_progress = bar.update if bar else None
        if callable(self._tokenizer.splitter):
            self._add_sentences(io.StringIO(block.decode(), newline=None), None)
            if bar:
                bar.update(len(block))
        else:
            self._builder.add_lines(block, on_progress)

    def finish(self) -> tuple[Vocabulary, Integers | None, Ids, Integers]:
        """The vocabulary, its counts if it is the text's own, the ids and the lines' offsets."""
        tokenizer = self._tokenizer
        self._builder.rewrite(False, self._rewrites_ascii, tokenizer.cut)
        self._builder.rewrite(True, tokenizer.lowercase, tokenizer.given)
        table, counts, ids, offsets = self._builder.finish(tokenizer.space)
        if self._vocabulary is not None:
            return self._vocabulary, None, ids, offsets
        return Vocabulary._wrap(table), counts, ids, offsets

    def _add_files(self, paths: list[FilePath]) -> None:
        for path in paths:
            _check_path(path)
        sizes = [files.plain_size(path) for path in paths]
        total = None if None in sizes else sum(filter(None, sizes))
        block_bytes = max(files.BLOCK_BYTES, self._threads * _BLOCK_BYTES_PER_THREAD)
        with Bar("reading", total, self._progress, "B") as bar:
            for i, path in enumerate(paths):
                if i and self._files_apart:
                    self.add_block(b"\n")
                for block in text_blocks(path, self._tokenizer.encoding, block_bytes):
                    self.add_block(block, bar)

    def _add_sentences(self, sentences: Iterable[Sentence], bar: Bar | None) -> None:
        tokenizer = self._tokenizer
        if callable(tokenizer.splitter):
            sentences = (
                tokenizer.call(tokenizer.normalise(s)) if isinstance(s, str) else s
                for s in sentences
            )
        # The core copies each sentence as it comes, since a generator may reuse one list.
        remaining = iter(sentences)
        while self._builder.add_sentences(remaining, _BATCH_TOKENS, bar.update if bar else None):
            pass


def text_blocks(
    path: FilePath, encoding: str, block_bytes: int, eager: bool = False, span: range | None = None
) -> Iterator[bytes]:
    """As `files.read_blocks`, but refuses a model that was given where text belongs."""
    name = files.display_name(path)
    if storage.is_model_file(path):
        raise ValueError(f"{name} is a model file, not text")
    for i, block in enumerate(files.read_blocks(path, encoding, block_bytes, eager, span)):
        if i == 0 and _ARPA_START.match(block):
            raise ValueError(f"{name} is an ARPA model, not text; open it with nextword.load")
        yield block


def _names_file(item: object) -> bool:
    return isinstance(item, str) and os.path.isfile(item)  # noqa: PTH113 (never raises)


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"a list of files holds {path!r}, which is not a path")
    if path == files.STANDARD_STREAM or os.path.exists(path):  # noqa: PTH110 (never raises)
        return
    reason = os.strerror(errno.ENOENT)
    if isinstance(path, str) and len(path.split()) > 1:
        reason += " (a string here names a file; put a sentence in a list)"
    raise FileNotFoundError(errno.ENOENT, reason, os.fspath(path)[:200])
