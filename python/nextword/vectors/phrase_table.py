"""The phrases that one pass found, and rewriting text with them."""

import itertools
from typing import Any, Self

import numpy as np

from nextword._core import phrases as core
from nextword.arrays import Doubles, Ids, Integers
from nextword.storage import State
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Vocabulary


class PhraseTable:
    """Phrase i is `ids[offsets[i]:offsets[i + 1]]` among `words`, and has `scores[i]`."""

    def __init__(
        self, words: Vocabulary, ids: Ids, offsets: Integers, scores: Doubles, delimiter: str
    ) -> None:
        self._table = core.PhraseTable(ids, offsets, len(words))
        if scores.shape != (len(offsets) - 1,):
            raise ValueError(f"{len(offsets) - 1} phrases cannot have {scores.size} scores")
        self._words, self._ids, self._offsets, self._delimiter = words, ids, offsets, delimiter
        self.scores = scores
        parts = np.array(list(words), object)[ids].tolist()
        spans = itertools.pairwise(offsets.tolist())
        self.spellings = [delimiter.join(parts[begin:end]) for begin, end in spans]
        self._negative_numbers = ~np.arange(len(scores), dtype=np.int32)

    def rewrite(self, corpus: Corpus, threads: int | None) -> Corpus:
        """The corpus with its phrases joined, over a vocabulary of the tokens that then occur."""
        known = self._words.ids_of(corpus.vocabulary, threads)
        known[known == UNKNOWN] = BOUNDARY
        known[UNKNOWN] = UNKNOWN
        vocabulary = Vocabulary([*corpus.vocabulary, *self.spellings])
        ids = self._table.join(corpus.ids, known, vocabulary.encode(self.spellings), threads or 0)
        ends = np.concatenate([[0], np.flatnonzero(ids == BOUNDARY) + 1])
        sentences_before = np.concatenate([[0], np.cumsum(np.diff(corpus.offsets) > 0)])
        joined = Corpus._assemble(vocabulary, ids, ends[sentences_before], corpus.settings)
        return joined.over(joined.choose_vocabulary(), threads)

    def join(self, words: list[str]) -> list[str]:
        """The same for one sentence, in time that does not grow with the table."""
        known = self._words.encode(words)
        known[(known == UNKNOWN) & np.array([word != "<unk>" for word in words], bool)] = BOUNDARY
        places = np.arange(len(words), dtype=np.int32)
        joined = self._table.join(places, known, self._negative_numbers, 1).tolist()
        return [words[i] if i >= 0 else self.spellings[~i] for i in joined]

    def to_state(self) -> State:
        return {
            "words": self._words._to_state(),
            "ids": self._ids,
            "offsets": self._offsets,
            "scores": self.scores,
            "delimiter": self._delimiter,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        words = Vocabulary._from_state(state["words"])
        return cls(words, state["ids"], state["offsets"], state["scores"], state["delimiter"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.to_state(),)
