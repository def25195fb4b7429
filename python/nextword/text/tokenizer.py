"""How a string becomes words.

The core cuts text at ASCII white space. All that needs Unicode is here, and runs once for each
distinct token.
"""

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from nextword.estimator import check_value
from nextword.storage import State

Token = str | int | np.integer
Sentence = str | Iterable[Token]
Splitter = str | Callable[[str], Iterable[Token]]

NAMES = ("whitespace", "words", "characters", "verbatim")

SPACE = "\N{LOWER ONE EIGHTH BLOCK}"
"""The space's token under `"characters"`; SentencePiece uses the same sign."""

_MARKER = re.compile(r"(<unk>|</?s>)")
_VERBATIM_TOKEN = re.compile(r"[^ \t\n\v\f\r]+")
_JOINERS = "-'\N{RIGHT SINGLE QUOTATION MARK}_"


def spelling(token: object) -> str:
    """A token as a vocabulary holds it: a string as it is, an integer in decimal."""
    if isinstance(token, str):
        return token
    if isinstance(token, int | np.integer) and not isinstance(token, bool):
        return str(token)
    raise TypeError(f"a token must be a string or an integer, not {type(token).__name__}")


def _is_sign(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def _split_punctuation(token: str) -> list[str]:
    """Splits off punctuation and symbols, but not inside "don't", "well-known" or "3,000.5"."""
    if token.isalnum():
        return [token]
    words: list[str] = []
    before, open_word = "", False
    for character, after in zip(token, [*token[1:], ""], strict=True):
        in_word = not _is_sign(character) or (
            open_word
            and (
                (character in _JOINERS and after.isalnum())
                or (character in ".,:" and before.isdigit() and after.isdigit())
            )
        )
        # A run of one sign ("...", "--") is one token, and an accent stays with what it marks.
        if before and (
            (in_word and open_word)
            or character == before
            or unicodedata.category(character)[0] == "M"
        ):
            words[-1] += character
        else:
            words.append(character)
            open_word = in_word
        before = character
    return words


def _missing_callable(sentence: str) -> list[str]:
    raise ValueError(
        "this model was trained with a callable tokenizer, which a file cannot hold; "
        "pass it as nextword.load(path, tokenizer=...), or give lists of tokens"
    )


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """A corpus's settings, which a model keeps and applies to later text.

    The encoding is left out of comparisons, since it does not change what a word is.
    """

    splitter: Splitter = "whitespace"
    lowercase: bool = False
    encoding: str = dataclasses.field(default="utf-8", compare=False)

    def __post_init__(self) -> None:
        check_value("lowercase", self.lowercase, bool, {})
        if not callable(self.splitter) and self.splitter not in NAMES:
            raise ValueError(
                f"tokenizer must be {', '.join(map(repr, NAMES))} or a callable, "
                f"not {self.splitter!r}"
            )

    def __str__(self) -> str:
        name = "a callable" if callable(self.splitter) else repr(self.splitter)
        return f"tokenizer={name}, lowercase={self.lowercase}"

    @property
    def verbatim(self) -> bool:
        return self.splitter == "verbatim"

    @property
    def space(self) -> str | None:
        """The token that stands between words, if there is one."""
        return SPACE if self.splitter == "characters" else None

    @property
    def splits_ascii(self) -> bool:
        """Whether a run of ASCII without white space can be more than one word."""
        return self.splitter in ("words", "characters")

    def overridden(self, splitter: Splitter | None, lowercase: bool | None) -> Self:
        """These settings, with those that are given in their place."""
        return dataclasses.replace(
            self,
            splitter=self.splitter if splitter is None else splitter,
            lowercase=self.lowercase if lowercase is None else lowercase,
        )

    def accepts(self, other: "Tokenizer") -> bool:
        """Whether text read with `other` suits a model trained with these settings."""
        if self.splitter is _missing_callable and callable(other.splitter):
            return self.lowercase == other.lowercase
        return self == other

    def normalise(self, text: str) -> str:
        """Lower case if asked for; and, unless verbatim, NFC without byte-order marks."""
        if self.lowercase:
            text = text.lower()
        if self.verbatim or text.isascii():
            return text
        return unicodedata.normalize("NFC", text.replace("\ufeff", ""))

    def given(self, token: Token) -> list[str]:
        """A ready-made token is normalised and never split; an empty one is dropped."""
        word = self.normalise(spelling(token))
        return [word] if word else []

    def cut(self, text: str) -> list[str]:
        """The words of a string."""
        text = self.normalise(text)
        if callable(self.splitter):
            return [word for token in self.call(text) for word in self.given(token)]
        if self.verbatim:
            return _VERBATIM_TOKEN.findall(text)
        if not self.splits_ascii:
            return text.split()
        split = list if self.space else _split_punctuation
        words: list[str] = []
        for token in text.split():
            if self.space and words and words[-1] != "<s>" and not token.startswith("</s>"):
                words.append(self.space)
            for i, part in enumerate(_MARKER.split(token)):
                if part:
                    words += [part] if i % 2 else split(part)
        return words

    def call(self, text: str) -> Iterable[Token]:
        """The tokens that the user's callable finds in a normalised string."""
        assert callable(self.splitter)
        tokens = self.splitter(text.rstrip("\r\n")) if text.strip() else []
        if isinstance(tokens, str):
            raise TypeError("the tokenizer returned a string; it must return a list of tokens")
        return tokens

    def words(self, sentence: Sentence) -> list[str]:
        """The words of a string or of a sequence of tokens."""
        if isinstance(sentence, str):
            return self.cut(sentence)
        if isinstance(sentence, bytes) or not isinstance(sentence, Iterable):
            raise TypeError(
                f"a sentence must be a string or a list of tokens, not {type(sentence).__name__}"
            )
        return [word for token in sentence for word in self.given(token)]

    def opening(self, context: Sentence) -> list[str]:
        """The words of an unfinished sentence, in which a last space counts as a character."""
        words = self.words(context)
        if words[:1] == ["<s>"]:
            del words[0]
        if self.space and words and isinstance(context, str) and context[-1].isspace():
            words.append(self.space)
        return words

    def join(self, words: Iterable[str]) -> str:
        """Words as a string."""
        return "".join(words).replace(SPACE, " ") if self.space else " ".join(words)

    def to_state(self) -> dict[str, Any]:
        name = "callable" if callable(self.splitter) else self.splitter
        return {"tokenizer": name, "lowercase": self.lowercase, "encoding": self.encoding}

    @classmethod
    def from_state(cls, state: State) -> Self:
        splitter = _missing_callable if state["tokenizer"] == "callable" else state["tokenizer"]
        return cls(splitter, state["lowercase"], state["encoding"])
