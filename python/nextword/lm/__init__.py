"""Language models, all behind the one interface of `LanguageModel`."""

from typing import TYPE_CHECKING

from nextword.deferred import defer
from nextword.lm.evaluation import Evaluation
from nextword.lm.interface import LanguageModel
from nextword.lm.mixture import Mixture
from nextword.lm.ngram import NgramCounts, NgramLM, count_ngrams

if TYPE_CHECKING:
    from nextword.lm.neural import Cached, Dynamic, FeedForwardLM, RecurrentLM
else:
    __getattr__, __dir__ = defer(
        __name__, {"neural": ["Cached", "Dynamic", "FeedForwardLM", "RecurrentLM"]}
    )

__all__ = [
    "Cached",
    "Dynamic",
    "Evaluation",
    "FeedForwardLM",
    "LanguageModel",
    "Mixture",
    "NgramCounts",
    "NgramLM",
    "RecurrentLM",
    "count_ngrams",
]
