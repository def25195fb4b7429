"""Language models, all behind the one interface of `LanguageModel`."""

from nextword.lm.evaluation import Evaluation
from nextword.lm.interface import LanguageModel
from nextword.lm.mixture import Mixture

__all__ = [
    "Evaluation",
    "LanguageModel",
    "Mixture",
]
