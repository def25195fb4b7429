"""Language models, all behind the one interface of `LanguageModel`."""

from nextword.lm.evaluation import Evaluation
from nextword.lm.interface import LanguageModel
from nextword.lm.mixture import Mixture
from nextword.lm.ngram import NgramCounts, NgramLM, count_ngrams
from nextword.lm.recurrent import RecurrentLM

__all__ = [
    "Evaluation",
    "LanguageModel",
    "Mixture",
    "NgramCounts",
    "NgramLM",
    "RecurrentLM",
    "count_ngrams",
]
