"""How well a model predicts a text."""

import dataclasses
from typing import Self

import numpy as np

from nextword.arrays import Floats
from nextword.text import UNKNOWN, Corpus


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """Perplexities compare only over one vocabulary, so its size and the unknown words are here.

    Attributes:
        perplexity: exp(-log_prob / tokens).
        perplexity_without_oov: The same over the tokens that are not `<unk>`.
        tokens: The predicted tokens: the words, and one `</s>` for each sentence.
        oov: The tokens scored as `<unk>`, literal ones too.
        log_prob: The natural logarithm of the text's probability.
        vocabulary_size: The words that the model predicts, `<unk>` and `</s>` included.
    """

    perplexity: float
    perplexity_without_oov: float
    tokens: int
    oov: int
    log_prob: float
    vocabulary_size: int

    @classmethod
    def of(cls, corpus: Corpus, log_probs: Floats) -> Self:
        """From a text in the model's ids, and its tokens' log probabilities."""
        tokens, oov = len(corpus.ids), int(np.count_nonzero(corpus.ids == UNKNOWN))
        total = float(log_probs.sum(dtype=np.float64))
        known = float(log_probs[corpus.ids != UNKNOWN].sum(dtype=np.float64)) if oov else total
        with np.errstate(over="ignore"):
            perplexity, without_oov = np.exp([-total / tokens, -known / (tokens - oov)]).tolist()
        return cls(perplexity, without_oov, tokens, oov, total, len(corpus.vocabulary))
