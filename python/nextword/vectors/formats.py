"""The word2vec formats, and their relatives from GloVe and fastText.

The first line gives the number of words and of dimensions; GloVe leaves it out. Then each word is
followed by a space and its numbers: in decimal, or as little-endian float32 in the binary format.
"""

import functools
import itertools
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nextword import files, storage
from nextword._core import word_vectors as core
from nextword.arrays import Floats
from nextword.files import FilePath

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,9})[ \t\r]*(?:\n|\Z)")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_SEPARATOR = re.compile(r"[ \t\r\n\0]")
_NUMBERED = re.compile(r"[ \t][0-9]+$")
_OUT_OF_STEP = re.compile(rb"[\0\n]")
_USUAL_FLOAT = re.compile(rb"...[\x3a-\x40\xba-\xc0]", re.DOTALL)  # its size is from 0.0005 to 8
_OTHER_KINDS = {
    b"PK\x03\x04": "a zip archive; unpack it, and give one of its files",
    b"\xba\x16\x4f\x2f": "a fastText model; give the .vec file that fastText wrote beside it",
    b"\x80[\x02-\x05]": "a Python pickle, as gensim's save writes; use its save_word2vec_format",
}
_SAMPLE_BYTES = 1 << 12
_LONGEST_WORD = 1 << 16
_VALUES_PER_WRITE = 1 << 20

_Batch = tuple[list[str], Floats]
_warn = functools.partial(warnings.warn, stacklevel=3)


def read(path: FilePath, binary: bool | None, limit: int | None, encoding: str) -> _Batch:
    """The words and the vectors of a file. Of a repeated word, the first vector is kept."""
    name = files.display_name(path)
    if storage.is_model_file(path):
        raise ValueError(f"{name} is a nextword model; open it with nextword.load")
    sample = _sample(path)
    if binary is None and sample is None:
        raise ValueError(f"{name} can be read only once, so say whether it is binary")
    reader = (
        _read_binary if (_is_binary(sample or b"") if binary is None else binary) else _read_text
    )
    batches = list(reader(path, limit or sys.maxsize, encoding))
    words = [word for batch, _ in batches for word in batch]
    if not words:
        raise ValueError(f"{name} holds no vectors")
    matrix = _gather(batches, len(words))
    if len(set(words)) == len(words):
        return words, matrix
    first_rows: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first_rows.setdefault(word, row) != row]
    _warn(
        f"{name} repeats words ({len(repeats)} in all, first {repeats[0]!r}); "
        "each keeps its first vector"
    )
    return list(first_rows), matrix[list(first_rows.values())]


def _gather(batches: list[_Batch], rows: int) -> Floats:
    """Frees each batch once it is copied, so that the vectors are never in memory twice."""
    matrix = np.empty((rows, batches[-1][1].shape[1]), np.float32)
    while batches:
        _, vectors = batches.pop()
        matrix[rows - len(vectors) : rows] = vectors
        rows -= len(vectors)
    return matrix


def _sample(path: FilePath) -> bytes | None:
    """The start of a file that can be read twice. Files of other kinds are refused by name."""
    if path == files.STANDARD_STREAM or Path(path).is_fifo():
        return None
    with files.open_input(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    for start, kind in _OTHER_KINDS.items():
        if re.match(start, sample):
            raise ValueError(f"{files.display_name(path)} is {kind}")
    return sample


def _is_binary(sample: bytes) -> bool:
    if not (header := _HEADER.match(sample)):
        return False
    body = sample[header.end() :]
    # A few floats may happen to hold no control byte. Then the records have a binary file's
    # lengths and the first holds no number, even with a decimal comma; or no field spells one.
    first_fields = body.partition(b"\n")[0].replace(b",", b".").split()[1:]
    records = rb"(?>\S+ .{%d}\n)+" % (4 * int(header[2]))
    if re.fullmatch(records, body, re.DOTALL) and not any(map(_NUMBER.fullmatch, first_fields)):
        return True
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
    if fields and not 0 < dim <= numbers:
        expected = f"{dim} numbers" if header else "its numbers, nor the two sizes of a header"
        shown = b" ".join(fields).decode()[:40]
        raise ValueError(f"{name}, line {line} ({shown!r}) is not a word and {expected}")

    found, last, doubtful = 0, body, []
    for block in itertools.chain([body], blocks):
        try:
            words, vectors = core.parse_lines(block, max(dim, 1), limit - found, line)
        except ValueError as error:
            raise ValueError(f"{name}, {error}") from None
        yield words, vectors
        doubtful += [word for word in words if word[-1] <= "9" and _NUMBERED.search(word)]
        found, last = found + len(words), block
        line += files.count_lines(block)
        if found == limit:
            break
    if header:
        _check_count(name, found, int(header[1]), limit)
    if len(doubtful) > found / 2:
        raise ValueError(f"{name} has more than {dim} numbers after most of its words")
    if doubtful:
        _warn(f"{name} has the word {doubtful[0]!r}, unless its line has a number too many")
    if 0 < found < limit and not last[-1:].isspace():
        _warn(f"{name} does not end with a line break, so it may be cut within its last number")


def _read_binary(path: FilePath, limit: int, encoding: str) -> Iterator[_Batch]:
    name = files.display_name(path)
    with files.open_input(path) as stream:
        header = _HEADER.match(stream.readline(_SAMPLE_BYTES))
        if not header or int(header[2]) == 0:
            raise ValueError(f"{name} does not start with the numbers of words and of dimensions")
        promised, dim = int(header[1]), int(header[2])
        found, rest = 0, b""
        while found < limit and len(rest) < _LONGEST_WORD + 4 * dim:
            if not (block := stream.read(max(files.BLOCK_BYTES, len(rest)))):
                break
            block = rest + block
            spellings, vectors, taken = core.parse_records(block, dim, limit - found)
            yield _decoded(spellings, vectors, encoding, name), vectors
            found, rest = found + len(vectors), block[taken:]
    if found < limit and rest.strip():
        raise ValueError(f"{name} ends within a vector, so it is cut short or not word2vec binary")
    _check_count(name, found, promised, limit)


def _decoded(spellings: list[bytes], vectors: Floats, encoding: str, name: str) -> list[str]:
    """A binary file's words. A space in one puts part of its vector before the next word."""
    astray = "the file is damaged, or the word before holds a space, which this format cannot"
    joined = b" ".join(spellings)
    if (odd := _OUT_OF_STEP.search(joined)) or (odd := _hidden_space(spellings, vectors)):
        raise ValueError(f"{name} has a word that holds the bytes {odd[0]!r}; {astray}")
    try:
        return [spelling.decode(encoding) for spelling in spellings]
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{name} has a word that is not {encoding}: {error.object[:40]!r}; give its encoding "
            f'(such as encoding="latin-1"), or else {astray}'
        ) from None


def _hidden_space(spellings: list[bytes], vectors: Floats) -> re.Match[bytes] | None:
    """The stray float before a word, where the end of the word before it passed for a float.

    Such a float has a space as its highest byte, and so is near 1e-19.
    """
    highest_bytes = vectors.view(np.uint8)[:-1, 3:64:4]
    rows = np.flatnonzero((highest_bytes == ord(" ")).any(axis=1))
    return next(filter(None, (_USUAL_FLOAT.match(spellings[row + 1]) for row in rows)), None)


def write(
    path: FilePath, words: Sequence[str], matrix: Floats, binary: bool = False, header: bool = True
) -> None:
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
        if header:
            stream.write(f"{len(words)} {dim}\n".encode())
        for start in range(0, len(words), step):
            batch, vectors = words[start : start + step], matrix[start : start + step]
            if binary:
                pairs = zip(batch, vectors.astype("<f4"), strict=True)
                stream.write(b"".join(b"%b %b\n" % (w.encode(), v.tobytes()) for w, v in pairs))
            else:
                stream.write(core.format_lines(batch, vectors, dim))
