"""N-gram models and counts."""

from nextword.lm.ngram.counts import NgramCounts, count_ngrams
from nextword.lm.ngram.model import NgramLM

__all__ = ["NgramCounts", "NgramLM", "count_ngrams"]
