"""Tiny language models in NumPy, for testing what is built on the interface."""

import dataclasses
import itertools

import numpy as np

from nextword import LanguageModel, Vocabulary
from nextword.text import BOUNDARY


@dataclasses.dataclass(eq=False, repr=False)
class TableLM(LanguageModel):
    """A bigram model whose probabilities are written out: a row for each previous word."""

    kind = "test-table"

    @classmethod
    def of(cls, words, rows):
        """`rows` is over <unk>, </s> and `words`. A single row makes a unigram model."""
        model = cls()
        model._vocabulary = Vocabulary(words)
        model.table = np.broadcast_to(rows, (len(model.vocabulary),) * 2).astype(float)
        return model

    @classmethod
    def random(cls, words, seed):
        size = len(Vocabulary(words))
        return cls.of(words, np.random.default_rng(seed).dirichlet(np.ones(size), size))

    def start(self):
        return BOUNDARY

    def _advance(self, state, word):
        with np.errstate(divide="ignore"):
            return float(np.log(self.table[state, word])), word

    def _distribution(self, state):
        return self.table[state].copy()

    def _score(self, ids, offsets):
        pairs = itertools.pairwise([BOUNDARY, *ids.tolist()])
        return np.array([self._advance(*pair)[0] for pair in pairs], np.float32)

    def _to_state(self):
        return {**super()._to_state(), "table": self.table}

    @classmethod
    def _from_state(cls, state):
        model = cls()
        model._restore(state)
        model.table = state["table"]
        return model
