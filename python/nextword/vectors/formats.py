"""The word2vec formats, and their relatives from GloVe and fastText.

The first line gives the number of words and of dimensions; GloVe leaves it out. Then each word is
followed by a space and its numbers: in decimal, or as little-endian float32 in the binary format.
"""

import itertools
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from nextword import files, storage
from nextword._core import vectors as core
from nextword.arrays import Floats
from nextword.files import FilePath

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,9})[ \t\r]*(?:\n|\Z)")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_SEPARATOR = re.compile(r"[ \t\r\n]")
_SAMPLE_BYTES = 1 << 12
_LONGEST_WORD = 1 << 16
_VALUES_PER_WRITE = 1 << 20

_Batch = tuple[list[str], Floats]


def read(path: FilePath, binary: bool | None, limit: int | None, encoding: str) -> _Batch:
    """The words and the vectors of a file. Of a repeated word, the first vector is kept."""
    name = files.display_name(path)
    if storage.is_model_file(path):
        raise ValueError(f"{name} is a nextword model; open it with nextword.load")
    reader = _read_binary if (_is_binary(path) if binary is None else binary) else _read_text
    batches = list(reader(path, limit or sys.maxsize, encoding))
    words = [word for batch, _ in batches for word in batch]
    if not words:
        raise ValueError(f"{name} holds no vectors")
    matrix = np.concatenate([vectors for _, vectors in batches])
    if len(set(words)) == len(words):
        return words, matrix
    first_rows: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first_rows.setdefault(word, row) != row]
    warnings.warn(
        f"{name} repeats words ({len(repeats)} in all, first {repeats[0]!r}); "
        "each keeps its first vector",
        stacklevel=3,
    )
    return list(first_rows), matrix[list(first_rows.values())]


def _is_binary(path: FilePath) -> bool:
    if path == files.STANDARD_STREAM or Path(path).is_fifo():
        raise ValueError(
            f"{files.display_name(path)} can be read only once, so say whether it is binary"
        )
    with files.open_input(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if not (header := _HEADER.match(sample)):
        return False
    body = sample[header.end() :]
    # A few floats may happen to hold no control byte, but then they do not spell a number.
    spells_number = any(map(_NUMBER.fullmatch, body.split()[1:]))
    return bool(_CONTROL.search(body)) or not (spells_number or body.isascii())


def _check_count(name: str, found: int, promised: int, limit: int) -> None:
    if found < min(promised, limit):
        raise ValueError(
            f"{name} is cut short: it has {found:,} of the {promised:,} vectors that its first "
            "line promises; get it again, or pass limit= to read those that are there"
        )
    if found > promised:
        raise ValueError(f"{name} has more than the {promised:,} vectors that its first line says")


def _with_line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _read_text(path: FilePath, limit: int, encoding: str) -> Iterator[_Batch]:
    name = files.display_name(path)
    blocks = map(_with_line_feeds, files.read_blocks(path, encoding))
    start = next(blocks, b"")
    header = _HEADER.match(start)
    body = start[header.end() if header else 0 :].lstrip()
    line = 1 + start.count(b"\n", 0, len(start) - len(body))
    fields = body.partition(b"\n")[0].split()
    numbers = len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(fields[1:]))))
    dim = int(header[2]) if header else numbers
    if fields and (numbers == 0 or numbers != dim):
        expected = f"{dim} numbers" if header else "its numbers, nor the two sizes of a header"
        shown = b" ".join(fields).decode()[:40]
        raise ValueError(f"{name}, line {line} ({shown!r}) is not a word and {expected}")

    found = 0
    for block in itertools.chain([body], blocks):
        try:
            words, vectors = core.parse_lines(block, max(dim, 1), limit - found, line)
        except ValueError as error:
            raise ValueError(f"{name}, {error}") from None
        yield words, vectors
        found += len(words)
        line += files.count_lines(block)
        if found == limit:
            break
    if header:
        _check_count(name, found, int(header[1]), limit)


def _read_binary(path: FilePath, limit: int, encoding: str) -> Iterator[_Batch]:
    name = files.display_name(path)
    with files.open_input(path) as stream:
        header = _HEADER.match(stream.readline(_SAMPLE_BYTES))
        if not header or int(header[2]) == 0:
            raise ValueError(f"{name} does not start with the numbers of words and of dimensions")
        promised, dim = int(header[1]), int(header[2])
        records = _binary_records(stream, 4 * dim, name)
        found = 0
        while batch := list(itertools.islice(records, min(limit - found, 1 << 14))):
            try:
                words = [word.decode(encoding) for word, _ in batch]
            except UnicodeDecodeError as error:
                raise ValueError(
                    f"{name} has a word that is not {encoding}: {error.object[:40]!r}; the file "
                    'is damaged, or needs its encoding (such as encoding="latin-1")'
                ) from None
            values = b"".join(vector for _, vector in batch)
            yield words, np.frombuffer(values, "<f4").reshape(-1, dim)
            found += len(batch)
        _check_count(name, found, promised, limit)


def _binary_records(stream: BinaryIO, size: int, name: str) -> Iterator[tuple[bytes, bytes]]:
    """Each whole word and vector. Some writers put a line feed between them, and some do not."""
    data, at = b"", 0
    while block := stream.read(files.BLOCK_BYTES):
        data, at = data[at:] + block, 0
        while (space := data.find(b" ", at)) >= 0 and (end := space + 1 + size) <= len(data):
            yield data[at:space].lstrip(b"\n"), data[space + 1 : end]
            at = end
        if space < 0 and len(data) - at > _LONGEST_WORD:
            break
    if data[at:].strip():
        raise ValueError(f"{name} ends within a vector, so it is cut short or not word2vec binary")


def write(path: FilePath, words: Sequence[str], matrix: Floats, binary: bool) -> None:
    """Writes a file that gensim and the original tools can read."""
    for word in words:
        if not word or _SEPARATOR.search(word):
            raise ValueError(
                f"the word2vec formats end a word at white space, so they cannot hold {word!r}; "
                "rename it, or use save"
            )
    dim = matrix.shape[1]
    step = max(_VALUES_PER_WRITE // dim, 1)
    with files.open_output(path) as stream:
        stream.write(f"{len(words)} {dim}\n".encode())
        for start in range(0, len(words), step):
            batch, vectors = words[start : start + step], matrix[start : start + step]
            if binary:
                pairs = zip(batch, vectors.astype("<f4"), strict=True)
                stream.write(b"".join(b"%b %b\n" % (w.encode(), v.tobytes()) for w, v in pairs))
            else:
                stream.write(core.format_lines(batch, vectors, dim))
