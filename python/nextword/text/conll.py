"""CoNLL files: a word on each line with its columns, and a blank line after each sentence."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from nextword import files
from nextword.estimator import check_value
from nextword.files import FilePath
from nextword.text.reader import text_blocks

Column = int | str
"""A place from 0, or from the end if negative; or the name that CoNLL-U or a header gives it."""

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WORD_HEADINGS = ("word", "words", "token", "tokens", "form")
_TAG_HEADINGS = ("tag", "tags", "label", "labels", "pos", "upos", "xpos", "ner", "ne", "chunk")
_NO_WORD = re.compile(r"\d+[-.]\d+")  # the id of a multiword token or of an empty node
_SPACES = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'".+"')
_DOCUMENT_START = "-DOCSTART-"
_MOST_WORDS_UNBROKEN = 2000


class Tagged(NamedTuple):
    """A sentence's words, and a tag for each."""

    words: list[str]
    tags: list[str]


class Paragraph(NamedTuple):
    """The lines between two blank ones, and the number of the first."""

    start: int
    lines: list[str]


def read_conll(
    path: FilePath,
    *,
    word_column: Column | None = None,
    tag_column: Column | None = None,
    encoding: str = "utf-8",
) -> list[Tagged]:
    """Reads CoNLL-U, or any file of columns between tabs or spaces; it may be compressed.

    Comments, multiword tokens, empty nodes and -DOCSTART- lines are left out.

    Args:
        path: The file, or "-" for standard input.
        word_column: By default the first, or the second where the lines are numbered.
        tag_column: By default "upos" in CoNLL-U, and otherwise the last.
        encoding: The file's encoding.
    """
    name, sentences = files.display_name(path), []
    blocks = text_blocks(path, encoding, files.BLOCK_BYTES)
    for layout, group in laid_out(name, blocks):
        word, tag = layout.word_place(word_column), layout.tag_place(tag_column)
        if word == tag:
            raise ValueError(
                f"{name} has its words and its tags both in column {word} of {layout.width}; "
                "it needs a word and a tag on each line, with a tab or a space between them"
            )
        for paragraph in group:
            if rows := layout.rows(paragraph, word, tag).values():
                sentences.append(Tagged([row[word] for row in rows], [row[tag] for row in rows]))
    if not sentences:
        raise ValueError(f"{name} holds no tagged words")
    if len(sentences) == 1 and len(sentences[0].words) > _MOST_WORDS_UNBROKEN:
        raise ValueError(
            f"{name} has {len(sentences[0].words):,} words and no blank line between them; "
            "a blank line must end each sentence"
        )
    if all(each == "_" for sentence in sentences for each in sentence.tags):
        raise ValueError(f"{name} has only _ in column {tag}; choose the tag column")
    if all(_QUOTED.fullmatch(each) for sentence in sentences for each in sentence.tags):
        raise ValueError(f"{name} has every tag in quotation marks; save it without quoting")
    return sentences


def laid_out(name: str, blocks: Iterable[bytes]) -> Iterator[tuple["Layout", list[Paragraph]]]:
    """The file's layout, with the paragraphs that each block of lines completes."""
    layout, waiting = None, []
    for group in _paragraphs(blocks):
        waiting += group
        layout = layout or Layout.of(name, group)
        if layout:
            yield layout, waiting
            waiting = []


def _paragraphs(blocks: Iterable[bytes]) -> Iterator[list[Paragraph]]:
    number = 0
    lines: list[str] = []
    for block in blocks:
        group = []
        for line in map(bytes.decode, block.splitlines()):
            number += 1
            if line and not line.isspace():
                lines.append(line)
            elif lines:
                group.append(Paragraph(number - len(lines), lines))
                lines = []
        yield group
    if lines:
        yield [Paragraph(number + 1 - len(lines), lines)]


def _cells(line: str, tabs: bool) -> list[str]:
    if not tabs:
        return _SPACES.split(line.strip(" \t"))
    cells = line.rstrip(" \t").split("\t")
    return [cell.strip(" ") for cell in cells] if " " in line else cells


def _plain_lines(paragraph: Paragraph) -> list[str]:
    return [line for line in paragraph.lines if not line.startswith(("#", _DOCUMENT_START))]


def _first_number(rows: list[list[str]], later: Iterable[Paragraph], tabs: bool) -> int | None:
    """What a sentence's lines are numbered from, if they are. One line alone cannot show it."""
    ids = [row[0] for row in rows if not _NO_WORD.fullmatch(row[0])][:2]
    if len(rows[0]) == len(_CONLLU) and "".join(ids).isdecimal():
        return 1
    if len(ids) == 1:
        following = (_cells(line, tabs)[0] for each in later for line in _plain_lines(each))
        counted = ids[0] in ("0", "1") and next(following, ids[0]) == ids[0]
    else:
        counted = ids in (["0", "1"], ["1", "2"])
    return int(ids[0]) if counted and len(rows[0]) > 2 else None


@dataclasses.dataclass(frozen=True)
class Layout:
    """A file's columns, as its first sentence shows them."""

    name: str
    tabs: bool
    width: int
    first_number: int | None
    header: list[str]

    @classmethod
    def of(cls, name: str, paragraphs: Sequence[Paragraph]) -> Self | None:
        """None if no paragraph holds a word."""
        header: list[str] = []
        for i, paragraph in enumerate(paragraphs):
            lines = _plain_lines(paragraph)
            tabs = bool(lines) and "\t" in lines[0].strip()
            rows = [_cells(line, tabs) for line in lines]
            names = {cell.lower() for row in rows[:1] for cell in row}
            if names.intersection(_WORD_HEADINGS) and names.intersection(_TAG_HEADINGS):
                header = rows.pop(0)
            if rows:
                first_number = _first_number(rows, paragraphs[i + 1 :], tabs)
                return cls(name, tabs, len(rows[0]), first_number, header)
        return None

    @property
    def numbered(self) -> bool:
        return self.first_number is not None

    def is_header(self, line: str) -> bool:
        return bool(self.header) and _cells(line, self.tabs) == self.header

    @property
    def is_conllu(self) -> bool:
        return self.numbered and self.width == len(_CONLLU)

    @property
    def _names(self) -> Sequence[str]:
        return _CONLLU if self.is_conllu else [name.lower() for name in self.header]

    def word_place(self, column: Column | None) -> int:
        headed = (name for name in self._names if name in _WORD_HEADINGS)
        return self._place("word", next(headed, int(self.numbered)) if column is None else column)

    def tag_place(self, column: Column | None) -> int:
        headed = (name for name in reversed(self._names) if name in _TAG_HEADINGS)
        default = "upos" if self.is_conllu else next(headed, -1)
        return self._place("tag", default if column is None else column)

    def _place(self, role: str, column: Column) -> int:
        check_value(f"{role}_column", column, Column, {})
        if isinstance(column, str) and column.lower() in self._names:
            return self._names.index(column.lower())
        if not isinstance(column, str) and -self.width <= column < self.width:
            return column % self.width
        names = f", or one of {', '.join(self._names)}" if self._names else ""
        raise ValueError(
            f"{self.name} has no {role} column {column!r}; "
            f"give a place from 0 to {self.width - 1}{names}"
        )

    def rows(self, paragraph: Paragraph, *needed: int) -> dict[int, list[str]]:
        """The cells of each line that holds a word, by the line's place in the paragraph."""
        rows: dict[int, list[str]] = {}
        start = self.first_number
        for i, line in enumerate(paragraph.lines):
            cells = _cells(line, self.tabs)
            if line[0] == "#" and self._is_comment(line, cells, first=not rows):
                continue
            if line.startswith(_DOCUMENT_START) or cells == self.header:
                continue
            if start is not None and cells[0] != str(start + len(rows)):
                if _NO_WORD.fullmatch(cells[0]):
                    continue
                raise ValueError(
                    f"{self.name}, line {paragraph.start + i}, starts with {cells[0][:20]!r} where "
                    f"word {start + len(rows)} belongs; a blank line must end each sentence, "
                    "and none may stand inside one"
                )
            if len(cells) != self.width or ("" in cells and not all(cells[j] for j in needed)):
                raise ValueError(
                    f"{self.name}, line {paragraph.start + i}, has {sum(map(bool, cells))} columns "
                    f"between {'tabs' if self.tabs else 'spaces'} where the first word has "
                    f"{self.width}: {line[:60]!r}; give every word the same columns"
                )
            rows[i] = cells
        return rows

    def _is_comment(self, line: str, cells: list[str], first: bool) -> bool:
        """Where lines are not numbered, # and #hashtag are words too."""
        return self.numbered or (first and (len(cells) != self.width or " = " in line))
