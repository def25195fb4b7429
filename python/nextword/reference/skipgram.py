"""Skip-gram with negative sampling, in plain Python.

It makes the engine's random choices, so with one seed it gives the vectors of
`Word2Vec(threads=1)`, up to rounding.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import mul

Vector = list[float]

_MASK = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15
_INPUTS_PER_STEP, _OUTPUTS_PER_STEP = 10, 6
_WINDOWS_PER_DRAW, _USES_PER_DRAW = 50, 4


def _mix(x: int) -> int:
    x &= _MASK
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & _MASK
    return x ^ x >> 31


class _Random:
    """SplitMix64."""

    def __init__(self, seed: int, stream: int = 0) -> None:
        self._state = _mix(_mix(seed + _GOLDEN) + stream)

    def bits(self) -> int:
        self._state += _GOLDEN
        return _mix(self._state)

    def uniform(self) -> float:
        return (self.bits() >> 40) / 2**24

    def below(self, bound: int) -> int:
        return (self.bits() >> 32) * bound >> 32


class _Noise:
    """Draws words in proportion to their weights, by the alias method."""

    def __init__(self, weights: list[float]) -> None:
        mean = sum(weights) / len(weights)
        self._shares = shares = [weight / mean for weight in weights]
        self._others = list(range(len(weights)))
        light = [word for word, share in enumerate(shares) if share < 1]
        heavy = [word for word, share in enumerate(shares) if share >= 1]
        while light and heavy:
            word = light.pop()
            self._others[word] = heavy[-1]
            shares[heavy[-1]] -= 1 - shares[word]
            if shares[heavy[-1]] < 1:
                light.append(heavy.pop())

    def draw(self, random: _Random) -> int:
        high, low = divmod(random.bits(), 2**32)
        word = high * len(self._shares) >> 32
        return word if low / 2**32 < self._shares[word] else self._others[word]


def logistic_step(
    inputs: list[Vector], outputs: list[Vector], labels: list[int], rate: float
) -> float:
    """Moves sigmoid(x . w) towards w's label for every x and w, and returns the loss before."""
    guesses = [[1 / (1 + math.exp(-sum(map(mul, x, w)))) for w in outputs] for x in inputs]
    old_outputs = [w.copy() for w in outputs]
    loss = 0.0
    for x, row in zip(inputs, guesses, strict=True):
        old_x = x.copy()
        for w, old_w, label, guess in zip(outputs, old_outputs, labels, row, strict=True):
            loss -= math.log(guess if label else 1 - guess)
            error = rate * (label - guess)
            x[:] = [a + error * b for a, b in zip(x, old_w, strict=True)]
            w[:] = [a + error * b for a, b in zip(w, old_x, strict=True)]
    return loss


@dataclass(kw_only=True)
class SkipGram:
    """The settings are `Word2Vec`'s. `fit` sets `words`, `inputs`, `outputs` and `losses`."""

    dim: int = 100
    window: int = 5
    negative: int = 5
    negative_exponent: float = 0.75
    min_count: int = 5
    sample: float = 1e-3
    learning_rate: float = 0.025
    epochs: int = 5
    seed: int = 0

    def fit(self, sentences: Sequence[Sequence[str]]) -> "SkipGram":
        counts = Counter(word for sentence in sentences for word in sentence)
        frequent = sorted(word for word in counts if counts[word] >= self.min_count)
        self.words = sorted(frequent, key=lambda word: -counts[word])
        self._counts = [counts[word] for word in self.words]
        self._noise = _Noise([count**self.negative_exponent for count in self._counts])

        seed = _Random(self.seed).bits()
        randoms = [_Random(seed, row) for row in range(len(self.words))]
        self.inputs = [[(2 * r.uniform() - 1) / self.dim for _ in range(self.dim)] for r in randoms]
        self.outputs = [[0.0] * self.dim for _ in self.words]
        self.losses = [self._train_epoch(sentences, epoch) for epoch in range(self.epochs)]
        return self

    def _subsample(
        self, sentences: Sequence[Sequence[str]], key: int
    ) -> Iterator[tuple[list[int], int] | None]:
        """For each word and line end: what is kept of its line and its place there, or None."""
        row_of = {word: row for row, word in enumerate(self.words)}
        threshold = self.sample * sum(self._counts)
        rarities = [threshold / count for count in self._counts]
        chances = [math.sqrt(rarity) + rarity if self.sample else 1 for rarity in rarities]
        for sentence in filter(len, sentences):
            line: list[int] = []
            for word in sentence:
                if word in row_of and _mix(key) / 2**64 < chances[row_of[word]]:
                    line.append(row_of[word])
                    yield line, len(line) - 1
                else:
                    yield None
                key += 1
            yield None
            key += 1

    def _train_epoch(self, sentences: Sequence[Sequence[str]], epoch: int) -> float:
        """Visits the text in chunks, in random order, at a falling rate."""
        random = _Random(self.seed, 1 + epoch)
        tokens = list(self._subsample(sentences, random.bits()))
        chunk_seed = random.bits()
        size = min(max(len(tokens) // 256, 64), 4096)
        chunks = [tokens[start : start + size] for start in range(0, len(tokens), size)]
        for i in reversed(range(1, len(chunks))):
            j = random.below(i + 1)
            chunks[i], chunks[j] = chunks[j], chunks[i]

        loss, pairs = 0.0, 0
        for number, chunk in enumerate(chunks):
            elapsed = (epoch + number / len(chunks)) / self.epochs
            rate = self.learning_rate * (1 - 0.996 * elapsed)
            widths = _Random(chunk_seed, number)
            noise = self._noise_words(_Random(widths.bits()))
            for line, at in filter(None, chunk):
                reach = 1 + widths.below(self.window)
                neighbours = line[max(at - reach, 0) : at] + line[at + 1 : at + 1 + reach]
                for i in range(0, len(neighbours), _INPUTS_PER_STEP):
                    group = neighbours[i : i + _INPUTS_PER_STEP]
                    loss += self._contrast(group, line[at], next(noise), rate)
                pairs += len(neighbours)
        return loss / pairs if pairs else math.nan

    def _noise_words(self, random: _Random) -> Iterator[list[int]]:
        """Each window's noise words. They come round again later, which suits a CPU's cache."""
        while True:
            yield from _USES_PER_DRAW * [
                [self._noise.draw(random) for _ in range(self.negative)]
                for _ in range(_WINDOWS_PER_DRAW)
            ]

    def _contrast(self, neighbours: list[int], word: int, noise: list[int], rate: float) -> float:
        """Teaches the neighbours to tell `word` from noise words."""
        targets = [word, *(other for other in noise if other != word)]
        inputs = [self.inputs[row] for row in neighbours]
        loss = 0.0
        for i in range(0, len(targets), _OUTPUTS_PER_STEP):
            rows = targets[i : i + _OUTPUTS_PER_STEP]
            labels = [int(row == word) for row in rows]
            loss += logistic_step(inputs, [self.outputs[row] for row in rows], labels, rate)
        return loss
