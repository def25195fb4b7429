"""How closely skip-gram's dot products follow the shifted PMI."""

import dataclasses

import numpy as np

from nextword.arrays import Doubles
from nextword.estimator import check_value
from nextword.text import Text
from nextword.text.corpus import as_corpus
from nextword.vectors.cooccurrence import count_pairs
from nextword.vectors.text_model import rows_for
from nextword.vectors.word2vec import Word2Vec

_PAIRS_AT_ONCE = 4096


@dataclasses.dataclass(frozen=True, eq=False)
class PMIComparison:
    """Two numbers for each pair of a word and a context, which theory says are equal."""

    shifted_pmi: Doubles
    dot_products: Doubles

    @property
    def correlation(self) -> float:
        """Pearson's."""
        return float(np.corrcoef(self.shifted_pmi, self.dot_products)[0, 1])

    @property
    def slope(self) -> float:
        """Of the line that best predicts the dot products."""
        return float(np.polyfit(self.shifted_pmi, self.dot_products, 1)[0])

    @property
    def mean_error(self) -> float:
        """The mean absolute difference."""
        return float(np.abs(self.dot_products - self.shifted_pmi).mean())

    def __str__(self) -> str:
        return (
            f"correlation {self.correlation:.3f}, slope {self.slope:.2f} and mean error "
            f"{self.mean_error:.2f} on {len(self.shifted_pmi):,} pairs"
        )


def compare_with_pmi(model: Word2Vec, text: Text, *, min_count: int = 20) -> PMIComparison:
    """Sets a skip-gram model beside the counts of the text that it was trained on.

    With enough dimensions, the best dot product of a word's vector and a context's output vector
    is `log(P(context | word) / P_noise(context)) - log(negative)` (Levy and Goldberg 2014). Pairs
    are counted with the model's window and thinning; those below `min_count` are left out.
    """
    check_value("min_count", min_count, int, {"at least": 1})
    if not isinstance(model, Word2Vec):
        raise TypeError(
            f"expected a Word2Vec, which has output vectors, not {type(model).__name__}"
        )
    if model.architecture != "skipgram" or model.hierarchical:
        raise ValueError("only skip-gram with negative sampling follows the shifted PMI")
    corpus = as_corpus(text, model.text_settings, model.threads, model.progress)
    rows = rows_for(corpus, model.vectors)
    chosen = np.flatnonzero((rows >= 0) & (corpus.counts > 0))
    counts = count_pairs(
        corpus, chosen, model.window, "linear", model.sample, 0, model.threads, model.progress
    )
    kept = np.flatnonzero(counts.values >= min_count)
    if len(kept) < 2:
        raise ValueError(f"{len(kept)} pairs of words occur min_count={min_count} times; lower it")
    words, contexts = np.searchsorted(counts.offsets, kept, "right") - 1, counts.columns[kept]
    noise = corpus.counts[chosen].astype(np.float64) ** model.negative_exponent
    expected = model.negative * counts.row_sums()[words] * noise[contexts] / noise.sum()

    pairs = rows[chosen][np.stack([words, contexts], axis=1)]
    dots = [
        np.einsum("ij,ij->i", model.vectors.matrix[part[:, 0]], model.outputs[part[:, 1]])
        for part in np.split(pairs, range(_PAIRS_AT_ONCE, len(pairs), _PAIRS_AT_ONCE))
    ]
    return PMIComparison(np.log(counts.values[kept] / expected), np.concatenate(dots, dtype=float))
