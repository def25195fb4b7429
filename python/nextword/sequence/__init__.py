"""Models that read a whole sequence, of words or of feature vectors."""

from nextword.sequence.tagging import TagEvaluation, Tagger

__all__ = ["TagEvaluation", "Tagger"]
