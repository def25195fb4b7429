"""Reading a table of pairs of words, each with people's rating of their similarity."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nextword.files import FilePath, display_name
from nextword.vectors.questions import bad_line, caseless, is_skipped, read_lines

Columns = Sequence[int | str]
"""Those of the two words and of the rating: names in the header, or places from 0."""

# What headers call the columns, once only their letters and digits are left.
_WORD = "(word|w|term|token|lemma|concept|item)"
_FIRST = re.compile(rf"{_WORD}(1|a|one)|first{_WORD}?")
_SECOND = re.compile(rf"{_WORD}(2|b|two)|second{_WORD}?")
_RATING = re.compile(
    r"(sim(ilarity|lex\d*)?|relatedness|score|rating|human|gold|mean|average|avg)+"
)

_FAILED_RATING = re.compile(r"((.*\W)?\d.*|#.*|nan?|n/a|-?inf(inity)?)?", re.IGNORECASE)
_SCWS_WIDTH, _SCWS_COLUMNS, _SCWS_CONTEXT = 18, (1, 3, 7), 5
_ADVICE = "; if it has more columns, give columns=(word, word, rating) as names or places from 0"


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


class _Row(NamedTuple):
    number: int  # of its first line
    cells: list[str]


class _Layout(NamedTuple):
    places: Sequence[int]
    width: float = math.inf  # any further cells must be empty


class _Reading(NamedTuple):
    """What a file gives with one delimiter."""

    pairs: list[RatedPair]
    bad_lines: list[int]


def read_rated_pairs(
    path: FilePath, columns: Columns | None = None, encoding: str = "utf-8"
) -> list[RatedPair]:
    """Cells may stand between tabs, semicolons, commas or spaces, under titles and a header."""
    if columns is not None:
        _check_columns(columns)
    name, lines = display_name(path), read_lines(path, encoding)
    readings = [_read(_rows(lines, delimiter), columns) for delimiter in "\t;, "]
    pairs, bad_lines = max(readings, key=lambda reading: len(reading.pairs))
    if not pairs:
        start = next(line for line in lines if not is_skipped(line))
        where = f" in the columns {tuple(columns)}" if columns else _ADVICE
        raise ValueError(
            f"{name}, which starts with {start.strip()[:60]!r}, has no line of two words and a "
            f"rating{where}"
        )
    if bad_lines:
        raise bad_line(path, bad_lines[0], lines[bad_lines[0] - 1], "two words and a rating")
    return pairs


def _check_columns(columns: Columns) -> None:
    valid = all(isinstance(c, str) or (isinstance(c, int) and c >= 0) for c in columns)
    if isinstance(columns, str) or not valid or not len(columns) == len(set(columns)) == 3:
        raise ValueError(f"columns must be three different names or places from 0, not {columns!r}")


def _rows(lines: list[str], delimiter: str) -> list[_Row]:
    """The rows that are neither blank nor comments. One that is badly quoted has no cells."""
    rows: list[_Row] = []
    starts: list[int] = []

    def feed() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            if len(starts) == len(rows):  # otherwise, a quoted cell goes on
                if is_skipped(line):
                    continue
                starts.append(number)
            yield line.lstrip(" ")

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return rows
        except csv.Error:
            if delimiter == "\t":  # tab-separated files often take quotation marks as plain text
                kept = ((n, line) for n, line in enumerate(lines, 1) if not is_skipped(line))
                return [_Row(n, [cell.strip() for cell in line.split("\t")]) for n, line in kept]
            cells = []
        rows.append(_Row(starts[-1], cells))


def _read(rows: list[_Row], columns: Columns | None) -> _Reading:
    places = [column for column in columns or () if isinstance(column, int)]
    layout = _Layout(places) if len(places) == 3 else None
    pairs: list[RatedPair] = []
    bad_lines: list[int] = []
    for number, cells in rows:
        pair = _pair(cells, layout) if layout or columns is None else None
        if pair:
            pairs.append(pair)
        elif not pairs and not layout and (layout := _header(cells, columns)):
            bad_lines.clear()
        elif pairs or not _is_title(cells, layout):
            bad_lines.append(number)
    return _Reading(pairs, bad_lines)


def _pair(cells: list[str], layout: _Layout | None) -> RatedPair | None:
    if layout is None and len(cells) == _SCWS_WIDTH and "<b>" in cells[_SCWS_CONTEXT]:
        layout = _Layout(_SCWS_COLUMNS)
    try:
        first, second, rating = [cells[i] for i in layout.places] if layout else filter(None, cells)
        value = float(rating.replace(",", "."))
    except (IndexError, ValueError):
        return None
    too_wide = layout and any(cell for i, cell in enumerate(cells) if i >= layout.width)
    if too_wide or not (first and second and math.isfinite(value)):
        return None
    return RatedPair(caseless(first), caseless(second), value)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _header(cells: list[str], columns: Columns | None) -> _Layout | None:
    """The layout that a row gives, if it is a header that leaves no doubt."""
    names = list(map(_plain, cells))
    if columns is not None:
        if any(isinstance(c, str) and _plain(c) not in names for c in columns):
            return None
        places = [names.index(_plain(c)) if isinstance(c, str) else c for c in columns]
        return _Layout(places, len(cells))

    def matching(pattern: re.Pattern[str]) -> list[int]:
        return [i for i, each in enumerate(names) if pattern.fullmatch(each)]

    words, ratings = matching(_FIRST) + matching(_SECOND), matching(_RATING)
    others = [i for i, each in enumerate(names) if each and i not in words + ratings]
    if len(words) == 2:
        ratings = ratings or others
    elif not any(names[i].isdigit() for i in others):
        words += others
    return _Layout(words + ratings, len(cells)) if (len(words), len(ratings)) == (2, 1) else None


def _is_title(cells: list[str], layout: _Layout | None) -> bool:
    """Whether a row is one text or the columns' names, and not a pair whose rating is bad."""
    filled = list(filter(None, cells))
    if len(filled) < 3:
        return len(filled) == 1
    if layout is None:
        return not _FAILED_RATING.fullmatch(filled[-1])
    rating = dict(enumerate(cells)).get(layout.places[2], "")
    return layout.width == math.inf and not _FAILED_RATING.fullmatch(rating)
