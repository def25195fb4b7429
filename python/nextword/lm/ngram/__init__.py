"""N-gram models."""

from nextword.lm.ngram.model import NgramLM

__all__ = ["NgramLM"]
