"""Neural language models."""

from nextword.lm.neural.cache import Cached
from nextword.lm.neural.dynamic import Dynamic
from nextword.lm.neural.feed_forward import FeedForwardLM
from nextword.lm.neural.recurrent import RecurrentLM

__all__ = ["Cached", "Dynamic", "FeedForwardLM", "RecurrentLM"]
