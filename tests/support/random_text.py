"""Seeded random sentences with a Zipfian vocabulary."""

import numpy as np


def random_sentences(seed, count=60, words=12, longest=9):
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, words + 1)
    lengths = random.integers(1, longest + 1, count)
    drawn = random.choice(words, lengths.sum(), p=weights / weights.sum())
    return [[f"w{i}" for i in part] for part in np.split(drawn, np.cumsum(lengths)[:-1])]
