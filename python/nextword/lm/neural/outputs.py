"""From a network's vector to the next word's probability."""

import numpy as np

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids, Integers
from nextword.lm.neural.parts import Arrays, Layout, Random, Weights, uniform

_OUTSIDE = np.int32(-1)  # the core's target for a word that is not among the candidates
_CLASSES = 12


def initialise(
    counts: Integers, width: int, tied: bool, hierarchical: bool, random: Random
) -> tuple[Arrays, Layout]:
    """The first weights, with biases at which the model starts as a unigram model."""
    shares = (counts + 0.5) / (counts + 0.5).sum()
    arrays = {} if tied else {"output": uniform(random, 0.1, len(counts), width)}
    arrays["output.bias"] = np.log(shares).astype(np.float32)
    if not hierarchical:
        return arrays, {}
    # Equal sums of the frequencies' square roots make the expected size of a word's class least.
    roots = np.cumsum(np.sqrt(shares))
    cuts = np.searchsorted(roots, np.arange(_CLASSES) * roots[-1] / _CLASSES)
    bounds = np.unique([*cuts, len(counts)]).astype(np.int32)
    arrays["classes"] = uniform(random, 0.1, len(bounds) - 1, width)
    arrays["classes.bias"] = np.log(np.add.reduceat(shares, bounds[:-1])).astype(np.float32)
    return arrays, {"class_bounds": bounds}


class Softmax:
    """p(word) = softmax(table @ vector + bias)[word]"""

    def __init__(self, table: Tensor, bias: Tensor) -> None:
        self.table, self.bias = table, bias

    def loss(self, vectors: Tensor, targets: Ids) -> tuple[Tensor, Floats]:
        """The mean of -log p(target), and each log p(target)."""
        loss, log_probs = ops.output_loss(vectors, self.table, self.bias, targets)
        return loss, log_probs.numpy()

    def logits(self, vector: Tensor) -> Tensor:
        return ops.dense(vector, self.table, self.bias, transposed=True)

    def log_distribution(self, vector: Tensor) -> Floats:
        return ops.log_softmax(self.logits(vector)).numpy()


class Hierarchical(Softmax):
    """p(word) = p(its class) p(word | its class), where a class is a run of ids (Goodman 2001)."""

    def __init__(self, table: Tensor, bias: Tensor, weights: Weights, bounds: Ids) -> None:
        super().__init__(table, bias)
        self._classes, self._bounds = Softmax(weights["classes"], weights["classes.bias"]), bounds

    def loss(self, vectors: Tensor, targets: Ids) -> tuple[Tensor, Floats]:
        classes = np.searchsorted(self._bounds[1:], targets, "right").astype(np.int32)
        loss, log_probs = self._classes.loss(vectors, classes)
        within = ops.loss_within_classes(vectors, self.table, self.bias, targets, self._bounds)
        return loss + within[0], log_probs + within[1].numpy()

    def log_distribution(self, vector: Tensor) -> Floats:
        logits, starts, sizes = (
            self.logits(vector).numpy(),
            self._bounds[:-1],
            np.diff(self._bounds),
        )
        logits -= np.repeat(np.maximum.reduceat(logits, starts), sizes)
        totals = np.log(np.add.reduceat(np.exp(logits), starts))
        logits += np.repeat(self._classes.log_distribution(vector) - totals, sizes)
        return logits


class Sampled:
    """Trains a `Softmax` on a few words a step (Bengio and Senécal 2008; Jean et al. 2015).

    Each word joins a step's candidates by its own chance, the commonest always. A target competes
    with the candidates, and every logit is lowered by the logarithm of its word's chance. That is
    the exact posterior of which of them is the target, so its optimum is the full softmax's.
    """

    def __init__(self, softmax: Softmax, counts: Integers, samples: int, random: Random) -> None:
        self._softmax, self._random = softmax, random
        weights = (counts + 0.5) ** 0.75
        chances = np.minimum(weights * samples / weights.sum(), 1)
        for _ in range(20):  # the share that the certain words cannot take goes to the others
            chances = np.minimum(chances * samples / chances.sum(), 1)
        chances[chances.argmax()] = 1  # so that there is always a candidate
        self._chances = chances.astype(np.float32)
        self._corrections = -np.log(self._chances)

    def loss(self, vectors: Tensor, targets: Ids) -> tuple[Tensor, Floats]:
        """Estimates of what `Softmax.loss` gives."""
        drawn = self._random.random(len(self._chances), np.float32) < self._chances
        words = np.flatnonzero(drawn).astype(np.int32)
        places = np.where(drawn[targets], np.searchsorted(words, targets), _OUTSIDE)
        rows, bias = self._look_up(words)
        own_rows, own_bias = self._look_up(targets)
        own = (own_rows * vectors).sum(-1) + own_bias
        loss, log_probs = ops.output_loss(vectors, rows, bias, places.astype(np.int32), own)
        return loss, log_probs.numpy()

    def _look_up(self, words: Ids) -> tuple[Tensor, Tensor]:
        bias = ops.embedding(self._softmax.bias, words) + self._corrections[words]
        return ops.embedding(self._softmax.table, words), bias
