"""Reading a file of analogies, and what it shares with a file of rated pairs."""

import unicodedata
from typing import NamedTuple

from nextword import files
from nextword.files import FilePath


class Analogy(NamedTuple):
    section: str
    words: list[str]


def caseless(word: str) -> str:
    """The form in which a test's words meet those of the vectors."""
    return unicodedata.normalize("NFC", word.lower())


def read_lines(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """Every line, with its ending."""
    content = b"".join(files.read_blocks(path, encoding))
    lines = [line.decode() for line in content.splitlines(keepends=True)]
    if all(map(is_skipped, lines)):
        raise ValueError(f"{files.display_name(path)} is empty, or has only comments")
    return lines


def is_skipped(line: str) -> bool:
    """Whether a line is a comment, or blank as a spreadsheet may write it."""
    return not line.strip().strip(',;\t "') or line.lstrip().startswith("#")


def bad_line(path: FilePath, number: int, line: str, expected: str) -> ValueError:
    return ValueError(
        f"{files.display_name(path)}, line {number} ({line.strip()[:60]!r}) is not {expected}; "
        "correct it, or start it with # to skip it"
    )


def read_analogies(path: FilePath, encoding: str = "utf-8") -> list[Analogy]:
    """Lines of four words, under headings such as `: family`."""
    section, analogies = "", []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if is_skipped(line):
            continue
        if line.lstrip().startswith(":"):
            section = line.strip()[1:].strip()
        elif len(words := caseless(line).split()) == 4:
            analogies.append(Analogy(section, words))
        else:
            raise bad_line(path, number, line, "four words or a ': section' heading")
    return analogies
