"""Word vectors: training them, querying them and exchanging them with other tools."""

from nextword.vectors.evaluation import AnalogyResult, SimilarityResult
from nextword.vectors.phrases import Phrases
from nextword.vectors.subwords import SubwordVectors
from nextword.vectors.word2vec import Word2Vec
from nextword.vectors.word_vectors import WordVectors

__all__ = [
    "AnalogyResult",
    "Phrases",
    "SimilarityResult",
    "SubwordVectors",
    "Word2Vec",
    "WordVectors",
]
