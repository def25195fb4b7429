"""Teaching a neural model that unknown words happen.

A text whose words are all in the vocabulary holds no `<unk>`, and a network trained on it would
give new words next to no probability. Good and Turing's estimate of their rate is the share of
words seen once, so in each epoch up to half of those stand in for `<unk>`.
"""

import numpy as np

from nextword.arrays import Ids, Integers
from nextword.lm.neural.parts import Random
from nextword.lm.neural.tokens import Flags, Tokens
from nextword.text import BOUNDARY, UNKNOWN


class RareWords:
    """The words that a training text has once or never, and that no earlier one made familiar.

    Attributes:
        familiar: For each word, whether this text or an earlier one has it more than once.
        stand_ins: The tokens that an epoch hides: none if the text has enough unknown words.
    """

    def __init__(self, counts: Integers, familiar: Flags | bool = False) -> None:
        self.familiar: Flags = (counts > 1) | familiar
        rare = ~self.familiar
        rare[[UNKNOWN, BOUNDARY]] = False
        self._unseen, self._seen_once = (np.flatnonzero(rare & (counts == n)) for n in (0, 1))
        self.stand_ins = max(len(self._seen_once) // 2 - int(counts[UNKNOWN]), 0)

    def hiding_some(self, random: Random) -> Ids:
        """Each word's id for an epoch: `<unk>` for a fresh choice of the words seen once."""
        return self._hiding(random.choice(self._seen_once, self.stand_ins, replace=False))

    def hide_unseen(self, held_out: Tokens) -> Tokens:
        """The text, with `<unk>` for the words that training does not see."""
        return held_out.renamed(self._hiding(self._unseen))

    def _hiding(self, words: Integers) -> Ids:
        mapping = np.arange(len(self.familiar), dtype=np.int32)
        mapping[words] = UNKNOWN
        return mapping
