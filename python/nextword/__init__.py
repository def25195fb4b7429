"""Language models and word vectors for multicore CPUs."""

from nextword import cpu

__path__.append(cpu.folder)  # where `nextword._core` is found

from nextword import nn
from nextword.lm import (
    Cached,
    Dynamic,
    Evaluation,
    FeedForwardLM,
    LanguageModel,
    Mixture,
    NgramCounts,
    NgramLM,
    RecurrentLM,
    count_ngrams,
)
from nextword.loading import load
from nextword.text import Corpus, Vocabulary
from nextword.vectors import Word2Vec, WordVectors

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
    "RecurrentLM",
    "Vocabulary",
    "Word2Vec",
    "WordVectors",
    "count_ngrams",
    "load",
    "nn",
]
