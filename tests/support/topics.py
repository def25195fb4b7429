"""A text whose words fall into topics, which word vectors should find."""

import numpy as np

TOPICS, WORDS_PER_TOPIC = 10, 30
SMALL = {"dim": 24, "min_count": 1, "sample": 0, "epochs": 2}


def topical(lines, first=0):
    """Lines of integers that all come from one topic, which is the integer // WORDS_PER_TOPIC."""
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, WORDS_PER_TOPIC + 1)
    words = rng.choice(WORDS_PER_TOPIC, (lines, 12), p=weights / weights.sum())
    return first + words + WORDS_PER_TOPIC * rng.integers(TOPICS, size=(lines, 1))


def purity(vectors):
    """The share of each word's five neighbours that are of its topic."""
    return np.mean(
        [
            int(other) // WORDS_PER_TOPIC == int(word) // WORDS_PER_TOPIC
            for word in vectors.words
            for other, _ in vectors.most_similar(word, k=5)
        ]
    )


VARIANTS = [
    {"architecture": architecture, **more}
    for architecture in ("skipgram", "cbow")
    for more in ({}, {"hierarchical": True}, {"subwords": (3, 5)})
]
