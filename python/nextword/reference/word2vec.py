"""Skip-gram and CBOW, with negative sampling or hierarchical softmax and with subwords.

It makes the engine's random choices, so with one seed it gives the vectors of
`Word2Vec(threads=1)`, up to rounding.
"""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import mul

Vector = list[float]
Targets = list[tuple[int, int]]
"""Rows of the outputs, each with its label."""

_MASK = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15
_INPUTS_PER_STEP, _OUTPUTS_PER_STEP = 10, 6
_DEALS_AND_ROUNDS = {"skipgram": (50, 4), "cbow": (12, 2)}
_PLACES_PER_BLOCK = {"skipgram": 16, "cbow": 32}
_WINDOWS_PER_DEAL = 4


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


def huffman_paths(counts: list[int]) -> list[Targets]:
    """For each word, the nodes above it and the side that it is on. The root, 0, comes last."""
    paths: list[Targets] = [[] for _ in counts]
    # Of equal counts, words go before nodes, and higher numbers before lower.
    trees = sorted((count, False, -word, [word]) for word, count in enumerate(counts))
    for node in reversed(range(len(counts) - 1)):
        left, right = heapq.heappop(trees), heapq.heappop(trees)
        for side, tree in enumerate([left, right]):
            for word in tree[3]:
                paths[word].append((node, side))
        heapq.heappush(trees, (left[0] + right[0], True, -node, left[3] + right[3]))
    return paths


def subwords_of(word: str, shortest: int, longest: int) -> list[str]:
    """The runs of characters in "<word>", other than a mark alone."""
    marked = f"<{word}>"
    return [
        marked[begin:end]
        for begin in range(len(marked))
        for end in range(begin + shortest, min(begin + longest, len(marked)) + 1)
        if end > 1 and begin < len(marked) - 1
    ]


class _Mean:
    """The mean of some vectors. It is trained in their place, and then each gets its change."""

    def __init__(self, terms: list[Vector]) -> None:
        self._terms = terms
        self._start = [sum(column) / len(terms) for column in zip(*terms, strict=True)]
        self.vector = self._start.copy()

    def spread_change(self) -> None:
        for term in self._terms:
            term[:] = [t + a - b for t, a, b in zip(term, self.vector, self._start, strict=True)]


@dataclass(kw_only=True)
class Word2Vec:
    """The settings are `nextword.Word2Vec`'s. `fit` sets `words`, `outputs` and `losses`."""

    architecture: str = "skipgram"
    dim: int = 100
    window: int = 5
    negative: int = 5
    negative_exponent: float = 0.75
    hierarchical: bool = False
    subwords: tuple[int, int] | None = None
    max_subwords: int = 2_000_000
    min_count: int = 5
    sample: float = 1e-3
    learning_rate: float = 0.025
    epochs: int = 5
    pretrained: Mapping[str, Vector] = field(default_factory=dict)
    freeze: Collection[str] = ()
    seed: int = 0

    def fit(self, sentences: Sequence[Sequence[str]]) -> "Word2Vec":
        counts = Counter(word for sentence in sentences for word in sentence)
        frequent = sorted(word for word in counts if counts[word] >= self.min_count)
        self.words = sorted(frequent, key=lambda word: -counts[word])
        self._counts = [counts[word] for word in self.words]
        self._noise = _Noise([count**self.negative_exponent for count in self._counts])
        self._paths = huffman_paths(self._counts)
        self._start_vectors()
        self.losses = [self._train_epoch(sentences, epoch) for epoch in range(self.epochs)]
        return self

    def vector(self, word: str) -> Vector:
        """The vector of a word, which with subwords may be an unseen one."""
        return _Mean(self._terms(word)).vector

    def _split(self, word: str) -> list[str]:
        return subwords_of(word, *self.subwords) if self.subwords else []

    def _terms(self, word: str) -> list[Vector]:
        if word in self.freeze:
            return [list(self.pretrained[word])]  # a copy, so that changes are lost
        parts = [self._parts[part] for part in self._split(word) if part in self._parts]
        return [self._own[word], *parts] if word in self._own else parts

    def _start_vectors(self) -> None:
        totals: Counter[str] = Counter()
        for word, count in zip(self.words, self._counts, strict=True):
            for part in self._split(word):
                totals[part] += count
        seed = _Random(self.seed).bits()
        randoms = (_Random(seed, row) for row in itertools.count())
        rows = ([(2 * r.uniform() - 1) / self.dim for _ in range(self.dim)] for r in randoms)
        self._own = {word: next(rows) for word in self.words}
        self._parts = {part: next(rows) for part, _ in totals.most_common(self.max_subwords)}
        self.outputs = [[0.0] * self.dim for _ in self.words]
        for word in self._own.keys() & self.pretrained.keys():
            own, *parts = self._terms(word)
            for d, wanted in enumerate(self.pretrained[word]):
                own[d] = (1 + len(parts)) * wanted - sum(part[d] for part in parts)

    def _subsample(
        self, sentences: Sequence[Sequence[str]], key: int
    ) -> tuple[list[int | None], list[int]]:
        """The rows of the words that are kept, with None at each line's end.

        Also how many of those stand before each token of the text.
        """
        row_of = {word: row for row, word in enumerate(self.words)}
        threshold = self.sample * sum(self._counts)
        rarities = [threshold / count for count in self._counts]
        chances = [math.sqrt(rarity) + rarity if self.sample else 1 for rarity in rarities]
        kept: list[int | None] = []
        places: list[int] = []
        for sentence in filter(len, sentences):
            for word in sentence:
                luck = _mix(key + len(places)) / 2**64
                places.append(len(kept))
                if word in row_of and luck < chances[row_of[word]]:
                    kept.append(row_of[word])
            places.append(len(kept))
            kept.append(None)
        return kept, places

    def _train_epoch(self, sentences: Sequence[Sequence[str]], epoch: int) -> float:
        """Visits the text in chunks, in random order, at a falling rate."""
        random = _Random(self.seed, 1 + epoch)
        self._text, places = self._subsample(sentences, random.bits())
        chunk_seed = random.bits()
        size = min(max(len(places) // 256, 64), 4096)
        chunks = list(itertools.pairwise([*places[::size], len(self._text)]))
        for i in reversed(range(1, len(chunks))):
            j = random.below(i + 1)
            chunks[i], chunks[j] = chunks[j], chunks[i]

        self._loss, self._predictions = 0.0, 0
        for number, (begin, end) in enumerate(chunks):
            elapsed = (epoch + number / len(chunks)) / self.epochs
            fallen = elapsed if self.subwords else elapsed**2
            self._rate = self.learning_rate * (1 - 0.996 * fallen)
            self._widths = _Random(chunk_seed, number)
            self._noise_words = self._draw_noise(_Random(self._widths.bits()))
            self._train_chunk(begin, end)
        return self._loss / self._predictions if self._predictions else math.nan

    def _train_chunk(self, begin: int, end: int) -> None:
        """Goes block by block. A word that is a mean is one while a window can reach it."""
        means: dict[int, _Mean] = {}
        block = _PLACES_PER_BLOCK[self.architecture]
        for start in range(begin, end, block):
            stop = min(start + block, end)
            vectors: dict[int, Vector] = {}
            for at in range(max(start - self.window, 0), min(stop + self.window, len(self._text))):
                if (row := self._text[at]) is None:
                    continue
                if at not in means and (self.subwords or self.freeze):
                    means[at] = _Mean(self._terms(self.words[row]))
                vectors[at] = means[at].vector if means else self._own[self.words[row]]
            self._train_block(list(self._windows(range(start, stop), vectors)))
            for at in [at for at in means if at < stop - self.window or stop == end]:
                means.pop(at).spread_change()

    def _windows(
        self, centres: range, vectors: dict[int, Vector]
    ) -> Iterator[tuple[int, list[Vector]]]:
        """Each word that has neighbours in its line, and their vectors."""
        for at in centres:
            if (word := self._text[at]) is not None:
                reach = 1 + self._widths.below(self.window)
                left = itertools.takewhile(vectors.__contains__, range(at - 1, at - 1 - reach, -1))
                right = itertools.takewhile(vectors.__contains__, range(at + 1, at + 1 + reach))
                if places := sorted([*left, *right]):
                    yield word, [vectors[place] for place in places]

    def _train_block(self, windows: list[tuple[int, list[Vector]]]) -> None:
        if self.architecture == "cbow":
            contexts = [(word, _Mean(neighbours)) for word, neighbours in windows]
            gap = 1 if self.hierarchical else math.ceil(len(contexts) / _WINDOWS_PER_DEAL)
            for sharers in (contexts[first::gap] for first in range(gap)):
                if not self.hierarchical:
                    noise = [(other, 0) for other in next(self._noise_words)]
                    self._take_steps([context.vector for _, context in sharers], noise)
                for word, context in sharers:
                    self._predict(word, [context.vector])
            for _, context in contexts:
                context.spread_change()
        else:
            for word, neighbours in windows:
                for i in range(0, len(neighbours), _INPUTS_PER_STEP):
                    self._predict(word, neighbours[i : i + _INPUTS_PER_STEP])

    def _draw_noise(self, random: _Random) -> Iterator[list[int]]:
        """Deals of noise words. They come round again later, which suits a CPU's cache."""
        deals, rounds = _DEALS_AND_ROUNDS[self.architecture]
        while True:
            yield from rounds * [
                [self._noise.draw(random) for _ in range(self.negative)] for _ in range(deals)
            ]

    def _predict(self, word: int, inputs: list[Vector]) -> None:
        """Teaches each input to find `word` in the tree, or to tell it from noise words."""
        if self.hierarchical:
            targets = self._paths[word]
        else:
            noise = next(self._noise_words) if self.architecture == "skipgram" else []
            targets = [(word, 1), *((other, 0) for other in noise if other != word)]
        self._take_steps(inputs, targets)
        self._predictions += len(inputs)

    def _take_steps(self, inputs: list[Vector], targets: Targets) -> None:
        for i in range(0, len(targets), _OUTPUTS_PER_STEP):
            group = targets[i : i + _OUTPUTS_PER_STEP]
            outputs, labels = [self.outputs[row] for row, _ in group], [label for _, label in group]
            self._loss += logistic_step(inputs, outputs, labels, self._rate)
