"""ARPA files, the text form in which toolkits exchange back-off models. See docs/arpa.md."""

import io
import re
from typing import NamedTuple, cast

from nextword import files
from nextword._core import arpa as core
from nextword._core.ngram import Trie
from nextword.files import FilePath
from nextword.progress import Bar
from nextword.text import Tokenizer, Vocabulary

_SUFFIXES = (".arpa", ".lm", ".gz", ".bz2", ".xz", ".zst")
_START_BYTES = 256
_VECTORS = rb"(\xef\xbb\xbf)?(\d+[ \t]\d+|\S+([ \t][-+.\de]+){2,})[ \t]*([\r\n]|\Z)"

# How some files start that are mistaken for ARPA, and what to do with each.
_OTHER_FORMATS = {
    rb"\Z": "this file is empty; save or get the model again",
    rb"mmap lm http://kheafield\.com/code": (
        "this is a KenLM binary, which only KenLM can read; use the ARPA file that build_binary "
        "made it from (`nextword convert` makes that load at once), or train on the text again"
    ),
    rb"\xff\xfe|\xfe\xff": "this file is in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`",
    rb"\s*\\data\\\r[^\n]+\Z": "its lines end with CR alone; convert it with `tr '\\r' '\\n'`",
    _VECTORS: (
        "this looks like word vectors, in word2vec's or GloVe's format; open them with "
        "nextword.WordVectors.from_word2vec, or give them to `nextword similar`"
    ),
    rb"version https://git-lfs": "this is only a Git LFS pointer; get the file with `git lfs pull`",
    rb'(?s).{5}\0\0\0\{"': "a model file cannot be read from a pipe; give its name",
}


class Contents(NamedTuple):
    """What an ARPA file holds. `start_log_prob` is that of the 1-gram `<s>`."""

    vocabulary: Vocabulary
    trie: Trie
    start_log_prob: float


def is_arpa_name(path: str) -> bool:
    """Whether an output's name asks for ARPA. A model file is never compressed, nor piped."""
    return path == files.STANDARD_STREAM or path.lower().endswith(_SUFFIXES)


def is_word_vectors(path: FilePath) -> bool:
    """Whether a file starts as word2vec's and GloVe's do, and so not as ARPA."""
    with files.open_input(path) as stream:
        start = stream.read(_START_BYTES)
    return bool(re.match(_VECTORS, start)) and b"\\data\\" not in start


def read(path: FilePath, threads: int | None, progress: bool | None) -> Contents:
    """Reads a plain or compressed file, or "-" for standard input."""
    with (
        files.open_input(path) as stream,
        Bar("reading", files.plain_size(path), progress, "B") as bar,
    ):
        start = b""

        def readinto(room: memoryview) -> int:
            nonlocal start
            size = cast(io.BufferedIOBase, stream).readinto(room)
            start += room[: min(size, _START_BYTES - len(start))]
            return size

        try:
            table, trie, start_log_prob = core.read(readinto, threads or 0, bar.update)
        except ValueError as error:
            raise ValueError(_explain(files.display_name(path), str(error), start)) from None
    return Contents(Vocabulary._wrap(table), trie, start_log_prob)


def _explain(name: str, problem: str, start: bytes) -> str:
    """Any text may precede the header, so a file's start tells only once reading has failed."""
    if problem.startswith("line "):
        return f"{name}, {problem}"
    found = (advice for pattern, advice in _OTHER_FORMATS.items() if re.match(pattern, start))
    return f"{name}: {next(found, problem)}"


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
