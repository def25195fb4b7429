"""Language models and word vectors for multicore CPUs."""

from typing import TYPE_CHECKING

from nextword import cpu

__path__.append(cpu.folder)  # where `nextword._core` is found

from nextword.deferred import defer
from nextword.lm import Evaluation, LanguageModel, Mixture, NgramCounts, NgramLM, count_ngrams
from nextword.loading import load
from nextword.text import Corpus, Vocabulary, read_conll

if TYPE_CHECKING:
    from nextword import analysis, nn
    from nextword.lm import Cached, Dynamic, FeedForwardLM, RecurrentLM
    from nextword.sequence import SkipThought, Tagger, Translator
    from nextword.vectors import Phrases, Word2Vec, WordVectors
else:
    __getattr__, __dir__ = defer(
        __name__,
        {
            "analysis": [],
            "lm": ["Cached", "Dynamic", "FeedForwardLM", "RecurrentLM"],
            "nn": [],
            "sequence": ["SkipThought", "Tagger", "Translator"],
            "vectors": ["Phrases", "Word2Vec", "WordVectors"],
        },
    )

__version__ = "0.1.0"

__all__ = [
    "Cached",
    "Corpus",
    "Dynamic",
    "Evaluation",
    "FeedForwardLM",
    "LanguageModel",
    "Mixture",
    "NgramCounts",
    "NgramLM",
    "Phrases",
    "RecurrentLM",
    "SkipThought",
    "Tagger",
    "Translator",
    "Vocabulary",
    "Word2Vec",
    "WordVectors",
    "analysis",
    "count_ngrams",
    "load",
    "nn",
    "read_conll",
]
