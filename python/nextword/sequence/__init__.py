"""Models that read a whole sequence, of words or of feature vectors."""

from nextword.sequence.skip_thought import SkipThought
from nextword.sequence.tagging import TagEvaluation, Tagger
from nextword.sequence.translator import Translator

__all__ = ["SkipThought", "TagEvaluation", "Tagger", "Translator"]
