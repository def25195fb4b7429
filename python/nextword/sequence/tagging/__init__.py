"""A tag for each word of a sentence, or for each frame of a sequence."""

from nextword.sequence.tagging.model import Tagger
from nextword.sequence.tagging.scores import TagEvaluation

__all__ = ["TagEvaluation", "Tagger"]
