"""Choosing words from a distribution."""

import numpy as np

from nextword.arrays import Doubles, Integers

_BLOCK = 256


def most_likely(probabilities: Doubles, k: int) -> Integers:
    """The ids of the k largest, in falling order; of equals, the lower id comes first."""
    if k == 1:
        return np.array([probabilities.argmax()])
    least = np.partition(probabilities, -k)[-k] if k < len(probabilities) else 0.0
    candidates = np.flatnonzero(probabilities >= least)
    return candidates[np.argsort(-probabilities[candidates], kind="stable")[:k]]


def sample(
    probabilities: Doubles,
    random: "np.random.Generator",
    temperature: float,
    top_k: int | None,
    top_p: float | None,
) -> int:
    """Draws an id. The temperature acts first, then `top_k`, then `top_p` on what is left."""
    if temperature == 0:
        return int(probabilities.argmax())
    ids = None
    weights = probabilities
    if top_k is not None or top_p is not None:
        ids = most_likely(probabilities, top_k or len(probabilities))
        weights = probabilities[ids]
    if temperature != 1:
        weights = (weights / weights.max()) ** (1 / temperature)
    if top_p is not None:
        cumulative = np.cumsum(weights)
        weights = weights[: np.searchsorted(cumulative, top_p * cumulative[-1]) + 1]
    # A running sum cannot use vector instructions, so first a block is drawn, and then its word.
    starts = np.arange(0, len(weights), _BLOCK)
    first = _draw(np.add.reduceat(weights, starts), random) * _BLOCK
    drawn = first + _draw(weights[first : first + _BLOCK], random)
    return drawn if ids is None else int(ids[drawn])


def _draw(weights: Doubles, random: "np.random.Generator") -> int:
    cumulative = weights.cumsum()
    return int(cumulative.searchsorted(random.random() * cumulative[-1], side="right"))
