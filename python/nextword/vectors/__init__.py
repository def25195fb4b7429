"""Word vectors: training them, querying them and exchanging them with other tools."""

from nextword.vectors.bilingual import Bilingual, TranslationResult
from nextword.vectors.cooccurrence import Cooccurrences, count_cooccurrences
from nextword.vectors.counted import LSA, PPMI
from nextword.vectors.evaluation import AnalogyResult, SimilarityResult
from nextword.vectors.phrases import Phrases
from nextword.vectors.pmi_fit import PMIComparison, compare_with_pmi
from nextword.vectors.senses import WordSenses
from nextword.vectors.sentences import SentenceVectors, mean_vectors
from nextword.vectors.sparse_matrix import SparseMatrix
from nextword.vectors.sparse_vectors import SparseVectors
from nextword.vectors.subwords import SubwordVectors
from nextword.vectors.word2vec import Word2Vec
from nextword.vectors.word_vectors import WordVectors

__all__ = [
    "LSA",
    "PPMI",
    "AnalogyResult",
    "Bilingual",
    "Cooccurrences",
    "PMIComparison",
    "Phrases",
    "SentenceVectors",
    "SimilarityResult",
    "SparseMatrix",
    "SparseVectors",
    "SubwordVectors",
    "TranslationResult",
    "Word2Vec",
    "WordSenses",
    "WordVectors",
    "compare_with_pmi",
    "count_cooccurrences",
    "mean_vectors",
]
