"""The training, validation and test text of `nextword compare`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nextword.cli import options
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Tokenizer
from nextword.text.corpus import require_words
from nextword.text.reader import Source

_RUNS = 100
_FILE_NAMES = {"train": "train", "valid": "valid|validation|dev", "test": "test"}


class Splits(NamedTuple):
    train: Corpus
    valid: Corpus
    test: Corpus


def load(
    text: str | None, valid: str | None, test: str | None, read: Callable[[Source], Corpus]
) -> Splits:
    """The three parts. One that has no file of its own is taken out of the training text."""
    paths = {"train": text, "valid": valid, "test": test}
    if text is not None and Path(text).is_dir():
        paths["train"] = None
        paths = {part: path or _find(Path(text), part) for part, path in paths.items()}
        if paths["train"] is None:
            raise ValueError(f"the folder {text} has no file with a name such as train.txt")
    options.check_inputs(paths.values())
    parts = {part: read(path) for part, path in paths.items() if path is not None}
    if text is None:
        parts["train"] = read(python_manual())
    for part, corpus in parts.items():
        require_words(corpus, f"text in {paths[part]}")
    missing = [part for part in ("test", "valid") if part not in parts]
    return Splits(**parts | _hold_out(parts["train"], missing))


def over_one_vocabulary(parts: Splits, min_count: int | None, max_vocab: int | None) -> Splits:
    """Rare words become `<unk>`, so that every model learns its probability in the same way."""
    min_count = min_count or (1 if parts.train.counts[UNKNOWN] else 2)
    vocabulary = parts.train.choose_vocabulary(min_count, max_vocab)
    if len(vocabulary) == BOUNDARY + 1:
        raise ValueError(
            f"no word occurs {min_count} times in the training part; "
            "give more text, or a lower --min-count"
        )
    return Splits(*(part.over(vocabulary) for part in parts))


def _find(folder: Path, part: str) -> str | None:
    """The file whose name has the part as a word: valid.txt, ptb.valid.txt or dev.txt.gz."""
    pattern = re.compile(rf"(^|[._-])({_FILE_NAMES[part]})($|[._-])", re.IGNORECASE)
    visible = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    found = [str(path) for path in visible if pattern.search(path.name) and path.is_file()]
    if len(found) > 1:
        raise ValueError(
            f"{' and '.join(found)} could each be the {part} text; "
            "give the files as TEXT, --valid and --test"
        )
    return found[0] if found else None


def _hold_out(corpus: Corpus, parts: list[str]) -> dict[str, Corpus]:
    """Gives each part a tenth of the sentences, and "train" the rest.

    The text is cut into runs, which are dealt out in turn. So each part comes from all over the
    text, and yet neighbouring sentences, which resemble each other, mostly stay together.
    """
    if not parts:
        return {}
    is_sentence = np.diff(corpus.offsets) > 0
    sentences = int(is_sentence.sum())
    if sentences <= len(parts):
        raise ValueError(
            f"the text has only {sentences} of the {len(parts) + 1} lines needed to split it; "
            "put each sentence on a line of its own, or give --valid and --test"
        )
    later = sentences - np.maximum(np.cumsum(is_sentence), 1)
    turn = later * min(_RUNS, sentences) // sentences % 10
    held_out = {part: corpus.lines(turn == i) for i, part in enumerate(parts)}
    return {"train": corpus.lines(turn >= len(parts)), **held_out}


def python_manual() -> list[str]:
    """The prose that ships with Python for `help()`, in lower case, a sentence an item.

    Its topics repeat whole sections, which would put test sentences in the training text, so
    each sentence is kept once.
    """
    from pydoc_data.topics import topics

    tokenizer = Tokenizer("words", lowercase=True)
    sentences = (s for _, topic in sorted(topics.items()) for s in _sentences(topic))
    return list(dict.fromkeys(" ".join(tokenizer.words(sentence)) for sentence in sentences))


def _sentences(topic: str) -> Iterator[str]:
    for block in re.split(r"\n\s*\n", topic):
        is_code_or_table = re.search(r">>>|::=|[-=*~]{4}|#", block)
        paragraph = " ".join(re.sub(r'["*]|__|\(\)', "", block).split())
        if paragraph.endswith((".", ":", ".)")) and not is_code_or_table:
            yield from (s for s in re.split(r"(?<=\.) (?=[A-Z])", paragraph) if s.count(" ") >= 3)
