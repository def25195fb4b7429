"""Why a model without smoothing has an infinite perplexity."""

import dataclasses

import numpy as np

from nextword._core import ngram as core
from nextword.arrays import Floats
from nextword.lm.evaluation import Evaluation
from nextword.text import Corpus


@dataclasses.dataclass(frozen=True)
class UnsmoothedEvaluation(Evaluation):
    """What `evaluate` gives under `smoothing="mle"`.

    Attributes:
        unseen_ngrams: The tokens that end an n-gram that the model does not have.
    """

    unseen_ngrams: int


def with_unseen_ngrams(
    trie: core.Trie, corpus: Corpus, log_probs: Floats, threads: int
) -> UnsmoothedEvaluation:
    """The evaluation of a text in the model's ids, from its tokens' log probabilities."""
    places = np.arange(len(corpus.ids)) - np.repeat(corpus.offsets[:-1], np.diff(corpus.offsets))
    whole = np.minimum(places + 2, len(trie.sizes()))  # the first word follows `<s>`
    unseen = (trie.match_lengths(corpus.ids, threads) < whole) | np.isneginf(log_probs)
    return UnsmoothedEvaluation(
        **dataclasses.asdict(Evaluation.of(corpus, log_probs)), unseen_ngrams=int(unseen.sum())
    )
