"""Language models, all behind the one interface of `LanguageModel`."""

from nextword.lm.evaluation import Evaluation
from nextword.lm.interface import LanguageModel
from nextword.lm.mixture import Mixture
from nextword.lm.neural import Cached, Dynamic, FeedForwardLM, RecurrentLM
from nextword.lm.ngram import NgramCounts, NgramLM, count_ngrams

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
