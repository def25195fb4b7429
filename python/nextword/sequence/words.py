"""One language of an encoder-decoder."""

import dataclasses
from typing import Any, Self

from nextword._core.nn import Tensor
from nextword.sequence.batches import Sequences
from nextword.storage import State
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Text, Tokenizer, Vocabulary
from nextword.text.corpus import as_corpus_over
from nextword.text.tokenizer import Sentence, Splitter


@dataclasses.dataclass(frozen=True)
class Words:
    """Turns text into ids. A sentence ends with `</s>`, and a blank line is empty."""

    vocabulary: Vocabulary
    tokenizer: Tokenizer

    def __post_init__(self) -> None:
        if self.tokenizer.verbatim:
            raise ValueError(
                'the "verbatim" tokenizer takes a blank line for a sentence; use "whitespace"'
            )

    @classmethod
    def fitted(cls, corpus: Corpus, min_count: int, max_vocab: int | None) -> Self:
        vocabulary = corpus.choose_vocabulary(min_count, max_vocab)
        if len(vocabulary) == 2:
            raise ValueError(f"no word occurs min_count={min_count} times; lower it")
        return cls(vocabulary, corpus.settings)

    def read(self, text: Text, threads: int | None, progress: bool | None) -> Sequences:
        corpus = as_corpus_over(text, self.vocabulary, self.tokenizer, threads, progress)
        return Sequences(corpus.ids, corpus.offsets)

    def ended(self, sentence: Sentence) -> list[str]:
        """A sentence's words and then `</s>`, as `read` has them; or none, if it is blank."""
        words = self.tokenizer.words(sentence)
        if not isinstance(sentence, str) and words and all(" " in word for word in words):
            raise ValueError(
                f"a list here holds one sentence's tokens, but {words[0]!r} looks like a sentence; "
                "give one string, or call the method that takes a text"
            )
        if not words:
            return []
        return [*words[words[:1] == ["<s>"] : len(words) - (words[-1:] == ["</s>"])], "</s>"]

    def encode(self, ended: list[str]) -> Sequences:
        """One sentence, as `read` has it: a `</s>` before its end is unknown."""
        ids = self.vocabulary.encode(ended)
        ids[:-1][ids[:-1] == BOUNDARY] = UNKNOWN
        return Sequences.of([ids])

    def overridden(self, splitter: Splitter | None, lowercase: bool | None) -> Self:
        return dataclasses.replace(self, tokenizer=self.tokenizer.overridden(splitter, lowercase))

    def in_encoding(self, encoding: str | None) -> Self:
        tokenizer = dataclasses.replace(
            self.tokenizer, encoding=encoding or self.tokenizer.encoding
        )
        return dataclasses.replace(self, tokenizer=tokenizer)

    def require_table(self, table: Tensor) -> None:
        if len(table) != len(self.vocabulary):
            raise ValueError(f"the weights do not fit a vocabulary of {len(self.vocabulary)}")

    def info(self) -> dict[str, Any]:
        return {"vocabulary_size": len(self.vocabulary), **self.tokenizer.to_state()}

    def to_state(self) -> State:
        return {"vocabulary": self.vocabulary._to_state(), "text": self.tokenizer.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Vocabulary._from_state(state["vocabulary"]), Tokenizer.from_state(state["text"]))
