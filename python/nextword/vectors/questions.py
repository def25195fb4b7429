"""Reading the files that vectors are tested on: analogies, and pairs of words with ratings."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from nextword import files
from nextword.files import FilePath

_FAILED_RATING = re.compile(r".*\d.*|#.*|nan?|n/a|-?inf(inity)?", re.IGNORECASE)


class Analogy(NamedTuple):
    section: str
    words: list[str]


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


def caseless(word: str) -> str:
    """The form in which a test's words meet those of the vectors."""
    return unicodedata.normalize("NFC", word.lower())


def _lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    for number, raw in enumerate(b"".join(files.read_blocks(path)).splitlines(), 1):
        line = raw.decode().strip()
        if line.strip(",;\t ") and not line.startswith("#"):
            yield number, line


def _bad_line(path: FilePath, number: int, line: str, expected: str) -> ValueError:
    return ValueError(
        f"{files.display_name(path)}, line {number} ({line[:60]!r}) is not {expected}; "
        "correct it, or start it with # to skip it"
    )


def read_analogies(path: FilePath) -> list[Analogy]:
    """Lines of four words, under headings such as `: family`."""
    section, analogies = "", []
    for number, line in _lines(path):
        if line.startswith(":"):
            section = line[1:].strip()
        elif len(words := caseless(line).split()) == 4:
            analogies.append(Analogy(section, words))
        else:
            raise _bad_line(path, number, line, "four words or a ': section' heading")
    return analogies


def _fields(line: str, delimiter: str) -> list[str]:
    [row] = csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    return [field for field in map(str.strip, row) if field]


def _rated_pair(line: str, delimiter: str) -> RatedPair | None:
    try:
        first, second, rating = _fields(line, delimiter)
        value = float(rating.replace(",", "."))
    except ValueError:
        return None
    return RatedPair(caseless(first), caseless(second), value) if math.isfinite(value) else None


def _is_title(line: str, delimiter: str) -> bool:
    """Whether a line is one text or the columns' names, and not a pair whose rating is bad."""
    fields = _fields(line, delimiter)
    return len(fields) < 2 or (len(fields) > 2 and not _FAILED_RATING.fullmatch(fields[-1]))


def read_rated_pairs(path: FilePath) -> list[RatedPair]:
    """Lines of two words and a rating, between tabs, semicolons, commas or spaces.

    Titles and column names may come before the first pair.
    """
    lines = list(_lines(path))
    delimiter = max("\t;, ", key=lambda d: sum(bool(_rated_pair(line, d)) for _, line in lines))
    pairs = []
    for number, line in lines:
        if pair := _rated_pair(line, delimiter):
            pairs.append(pair)
        elif pairs or not _is_title(line, delimiter):
            raise _bad_line(path, number, line, "two words and a rating")
    if lines and not pairs:
        raise ValueError(
            f"{files.display_name(path)} has no line of two words and a rating; "
            f"it starts with {lines[0][1][:60]!r}"
        )
    return pairs
