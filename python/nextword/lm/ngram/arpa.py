"""ARPA files, the text form in which toolkits exchange back-off models. See docs/arpa.md."""

import codecs
import io
from typing import NamedTuple, cast

from nextword import files
from nextword._core import arpa as core
from nextword._core.ngram import Trie
from nextword.files import FilePath
from nextword.progress import Bar
from nextword.text import Tokenizer, Vocabulary

_SUFFIXES = (".arpa", ".lm", ".gz", ".bz2", ".xz", ".zst")
_OTHER_FORMATS = {
    (b"mmap lm http://kheafield.com/code",): (
        "this is a KenLM binary, which only KenLM can read; use the ARPA file that build_binary "
        "made it from (`nextword convert` makes that load at once), or train on the text again"
    ),
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): (
        "this file is in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`"
    ),
}


class Contents(NamedTuple):
    """What an ARPA file holds. `start_log_prob` is that of the 1-gram `<s>`."""

    vocabulary: Vocabulary
    trie: Trie
    start_log_prob: float


def is_arpa_name(path: str) -> bool:
    """Whether an output's name asks for ARPA. A model file is never compressed, nor piped."""
    return path == files.STANDARD_STREAM or path.lower().endswith(_SUFFIXES)


def read(path: FilePath, threads: int | None, progress: bool | None) -> Contents:
    """Reads a plain or compressed file, or "-" for standard input."""
    with (
        files.open_input(path) as stream,
        Bar("reading", files.plain_size(path), progress, "B") as bar,
    ):
        is_first = True

        def readinto(room: memoryview) -> int:
            nonlocal is_first
            size = cast(io.BufferedIOBase, stream).readinto(room)
            if is_first:
                _refuse_other_formats(bytes(room[: min(size, 64)]))
            is_first = False
            return size

        try:
            table, trie, start_log_prob = core.read(readinto, threads or 0, bar.update)
        except ValueError as error:
            joint = "," if str(error).startswith("line ") else ":"
            raise ValueError(f"{files.display_name(path)}{joint} {error}") from None
    return Contents(Vocabulary._wrap(table), trie, start_log_prob)


def _refuse_other_formats(start: bytes) -> None:
    for signatures, problem in _OTHER_FORMATS.items():
        if start.startswith(signatures):
            raise ValueError(problem)


def tokenizer_for(vocabulary: Vocabulary, path: FilePath) -> Tokenizer:
    """The usual settings if they leave every word whole, and otherwise KenLM's."""
    try:
        words = list(vocabulary)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{files.display_name(path)}: the 1-gram {error.object!r} is not UTF-8; convert the "
            "file, for instance with `iconv -f LATIN1 -t UTF-8`"
        ) from None
    return Tokenizer() if Tokenizer().cut(" ".join(words)) == words else Tokenizer("verbatim")


def write(path: FilePath, contents: Contents, threads: int | None, progress: bool | None) -> None:
    """Writes a file, compressed if its suffix says so, or "-" for standard output."""
    vocabulary, trie, start_log_prob = contents
    with (
        files.open_output(path) as stream,
        Bar("writing", sum(trie.sizes()), progress, " n-grams") as bar,
    ):
        core.write(trie, vocabulary._table, start_log_prob, stream.write, threads or 0, bar.update)
