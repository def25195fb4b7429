"""Teaching a neural model that unknown words happen.

A text whose words are all in the vocabulary holds no `<unk>`, and a network trained on it would
give new words next to no probability. Good and Turing's estimate of their rate is the share of
words seen once, so in each epoch up to half of those stand in for `<unk>`.
"""

import numpy as np

from nextword.arrays import Integers
from nextword.lm.neural.tokens import Tokens
from nextword.text import BOUNDARY, UNKNOWN


def _seen_once(counts: Integers) -> Integers:
    return np.flatnonzero(counts[BOUNDARY + 1 :] == 1) + BOUNDARY + 1


def stand_ins(counts: Integers) -> int:
    """How many tokens an epoch hides: none if the text has enough unknown words of its own."""
    return max(len(_seen_once(counts)) // 2 - int(counts[UNKNOWN]), 0)


def hide_rare_words(tokens: Tokens, counts: Integers, random: "np.random.Generator") -> Tokens:
    """The text, with a fresh choice of the words seen once replaced by `<unk>`."""
    if not (hidden := stand_ins(counts)):
        return tokens
    return as_unknown(tokens, random.choice(_seen_once(counts), hidden, replace=False), len(counts))


def as_unknown(tokens: Tokens, words: Integers, vocabulary_size: int) -> Tokens:
    """The text, with `<unk>` for these words."""
    mapping = np.arange(vocabulary_size, dtype=np.int32)
    mapping[words] = UNKNOWN
    return tokens.renamed(mapping)
