"""What ties two languages together: a dictionary, or a text and its translation."""

import csv
import os
import unicodedata
from collections.abc import Iterable

import numpy as np

from nextword.files import FilePath
from nextword.text import BOUNDARY, Corpus, Text, Token, Tokenizer, Vocabulary
from nextword.text.corpus import as_corpus, require_words
from nextword.text.parallel import paired_lines
from nextword.text.tokenizer import spelling
from nextword.vectors.questions import bad_line, is_skipped, read_lines

Dictionary = FilePath | Iterable[tuple[Token, Token]]
"""A file with a word and one translation a line, or such pairs."""

TAGS = ("s:", "t:")
"""What `interleave` puts before each language's words, which keeps equal spellings apart."""


def word_pairs(dictionary: Dictionary) -> list[tuple[str, str]]:
    """The distinct pairs, in order."""
    if isinstance(dictionary, str | os.PathLike):
        return list(dict.fromkeys(_read_pairs(dictionary)))
    pairs = list(dictionary.items() if isinstance(dictionary, dict) else dictionary)
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise ValueError(f"a dictionary holds pairs of a word and a translation, not {pair!r}")
    return list(dict.fromkeys((spelling(word), spelling(other)) for word, other in pairs))


def _fields(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    [row] = csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    return [field for field in map(str.strip, row) if field]


def _read_pairs(path: FilePath) -> list[tuple[str, str]]:
    lines = {
        number: unicodedata.normalize("NFC", line.strip())
        for number, line in enumerate(read_lines(path), 1)
        if not is_skipped(line)
    }
    sample = list(lines.values())[:1000]
    delimiter = max("\t;, ", key=lambda d: sum(len(_fields(line, d)) == 2 for line in sample))
    pairs = []
    for number, line in lines.items():
        if len(fields := _fields(line, delimiter)) != 2:
            raise bad_line(path, number, line, "a word and one translation")
        pairs.append((fields[0], fields[1]))
    return pairs


def read_parallel(
    source: Text, target: Text, threads: int | None, progress: bool | None
) -> tuple[Corpus, Corpus]:
    """Two texts that match line for line, without the pairs in which either line is blank."""
    first, second = (as_corpus(text, None, threads, progress) for text in (source, target))
    filled = paired_lines(first.offsets, second.offsets)
    if not filled.all():
        first, second = first.lines(filled), second.lines(filled)
    return require_words(first, "parallel text"), second


def interleave(source: Corpus, target: Corpus) -> Corpus:
    """One line for each pair, in which the words of both stand in order of relative position.

    A word's neighbours are then those in its own language, and those around the place where its
    translation is likely to be: the monotone alignment of Luong et al. (2015).
    """
    sides = (source, target)
    tagged = [[tag + word for word in c.vocabulary] for tag, c in zip(TAGS, sides, strict=True)]
    vocabulary = Vocabulary([*tagged[0], *tagged[1]])
    offsets = source.offsets + target.offsets - np.arange(len(source) + 1)
    ids = np.full(offsets[-1], BOUNDARY, np.int32)

    # Word i of n stands at (i + 1/2) / n of its line, after so many of the other line's m words.
    lines = np.repeat(np.arange(len(source)), np.diff(source.offsets) - 1)
    i = np.arange(len(lines)) + lines - source.offsets[lines]
    n, m = (np.diff(side.offsets)[lines] - 1 for side in sides)
    places = offsets[lines] + i + ((2 * i + 1) * m + n - 1) // (2 * n)
    free = np.ones(len(ids), bool)
    free[places] = free[offsets[1:] - 1] = False
    for where, side, words in zip((places, free), sides, tagged, strict=True):
        ids[where] = vocabulary.encode(words)[side.ids[side.ids != BOUNDARY]]
    return Corpus._assemble(vocabulary, ids, offsets, Tokenizer())
