"""Starting a trainer from vectors that exist, and keeping some of them as they are."""

from collections.abc import Collection, Iterable

import numpy as np

from nextword._core import vectors as core
from nextword.arrays import Floats, Ids
from nextword.text.tokenizer import Token, Tokenizer, spelling
from nextword.vectors.subwords import SubwordVectors
from nextword.vectors.word_vectors import WordVectors


class Start:
    """Fills the rows of a new trainer. A later vector for a word replaces an earlier one."""

    def __init__(
        self, trainer: core.Trainer, words: list[str], subwords: core.Subwords | None
    ) -> None:
        self._trainer, self._subwords = trainer, subwords
        self._row_of = {word: row for row, word in enumerate(words)}
        self._taken: list[tuple[WordVectors, Ids]] = []

    def take_pretrained(self, vectors: WordVectors) -> None:
        """Takes the vectors of the words that are to be trained, and leaves the rest."""
        shared = [word for word in self._row_of if word in vectors]
        if not shared:
            raise ValueError(
                f"pretrained has none of the text's words: it has {vectors.words[:3]}, "
                f"and the text {list(self._row_of)[:3]}"
            )
        self._take(vectors, self._rows(shared), vectors[shared])

    def take_earlier(self, vectors: WordVectors, outputs: Floats) -> None:
        """Takes all that the last training left."""
        rows = self._rows(vectors)
        self._take(vectors, rows, vectors.matrix)
        self._trainer.set_outputs(rows, outputs)

    def freeze(self, which: bool | Collection[Token], tokenizer: Tokenizer) -> None:
        """Keeps these words' vectors, or with True all that the first source gave."""
        if not isinstance(which, Collection):
            if not which:
                return
            if not self._taken:
                raise ValueError(
                    "freeze keeps the vectors that training starts from, but there are none; "
                    "give pretrained, or call partial_fit on a trained model"
                )
            self._trainer.freeze(self._taken[0][1])
            return
        words = [w if w in self._row_of else tokenizer.normalise(w) for w in map(spelling, which)]
        for word in words:
            if not any(word in source for source, _ in self._taken):
                raise ValueError(
                    f"{word!r} cannot be frozen: neither pretrained nor earlier training has it"
                )
        self._trainer.freeze(self._rows(word for word in words if word in self._row_of))

    def _rows(self, words: Iterable[str]) -> Ids:
        return np.array([self._row_of[word] for word in words], np.int32)

    def _take(self, source: WordVectors, rows: Ids, matrix: Floats) -> None:
        self._taken.append((source, rows))
        self._trainer.set_inputs(rows, matrix)
        if self._subwords is not None and isinstance(source, SubwordVectors):
            moved = self._subwords.rows_of(source._subwords)
            self._trainer.set_subwords(moved, source._subword_matrix)
