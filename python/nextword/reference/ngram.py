"""N-gram models as the textbook writes them: dictionaries of counts, and a recursion."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

Words = tuple[str, ...]

START, END, UNKNOWN = "<s>", "</s>", "<unk>"


class NgramModel:
    """Counts n-grams. A subclass says how to smooth them.

    Args:
        sentences: Lists of words.
        order: The length of the longest n-gram.
        prune: For each order from 1, the count up to which an n-gram is dropped. The first is 0.
    """

    def __init__(
        self, sentences: Iterable[Sequence[str]], order: int, prune: Sequence[int] | None = None
    ) -> None:
        self.order = order
        self.prune = prune or [0] * order
        self.counts: defaultdict[Words, Counter[str]] = defaultdict(Counter)  # context -> words
        for sentence in sentences:
            words = (START, *sentence, END)
            for i in range(1, len(words)):
                for first in range(max(0, i - order + 1), i + 1):
                    self.counts[words[first:i]][words[i]] += 1
        self.vocabulary = {UNKNOWN, *self.counts[()]}
        self.prepare()

    def prepare(self) -> None:
        """Derives from the counts whatever `probability` needs."""

    def probability(self, word: str, context: Words) -> float:
        """p(word | context), for a context of fewer than `order` words."""
        raise NotImplementedError

    def lower(self, word: str, context: Words) -> float:
        """The probability after a context one word shorter; below unigrams, a uniform one."""
        return self.probability(word, context[1:]) if context else 1 / len(self.vocabulary)

    def kept(self, context: Words) -> dict[str, int]:
        """The words that follow a context often enough to escape pruning, with their counts."""
        threshold = self.prune[len(context)]
        return {word: count for word, count in self.counts[context].items() if count > threshold}

    def token_log_probs(self, sentence: Sequence[str]) -> list[float]:
        """The natural log probability of each word, and of the sentence's end."""
        words = (START, *(w if w in self.vocabulary else UNKNOWN for w in sentence), END)
        probabilities = [
            self.probability(words[i], words[max(0, i - self.order + 1) : i])
            for i in range(1, len(words))
        ]
        return [math.log(p) if p > 0 else -math.inf for p in probabilities]

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> float:
        scores = [score for sentence in sentences for score in self.token_log_probs(sentence)]
        return math.exp(-sum(scores) / len(scores))


class Interpolated(NgramModel):
    """p(w | h) = own(h w) / total(h) + (what h's words leave over) p(w | shorter h)."""

    def shares(self, context: Words) -> tuple[dict[str, float], float]:
        """own(h w) for each kept word, and total(h)."""
        raise NotImplementedError

    def prepare(self) -> None:
        self.own: dict[Words, dict[str, float]] = {}
        self.left_over: dict[Words, float] = {}
        for context in self.counts:
            own, total = self.shares(context)
            self.own[context] = {word: share / total for word, share in own.items()}
            self.left_over[context] = (total - sum(own.values())) / total

    def probability(self, word: str, context: Words) -> float:
        lower = self.lower(word, context)
        if context not in self.own:
            return lower
        return self.own[context].get(word, 0) + self.left_over[context] * lower


class MaximumLikelihood(Interpolated):
    """c(h w) / c(h)."""

    def shares(self, context: Words) -> tuple[dict[str, float], float]:
        return dict(self.kept(context)), self.counts[context].total()


class WittenBell(Interpolated):
    """Each different word seen after a context adds one to the weight of the shorter context."""

    def shares(self, context: Words) -> tuple[dict[str, float], float]:
        return dict(self.kept(context)), self.counts[context].total() + len(self.counts[context])


class Laplace(Interpolated):
    """(c(h w) + k) / (c(h) + k V)."""

    k = 1.0

    def shares(self, context: Words) -> tuple[dict[str, float], float]:
        return dict(self.kept(context)), self.counts[context].total() + self.k * len(
            self.vocabulary
        )

    def lower(self, word: str, context: Words) -> float:
        return 1 / len(self.vocabulary)


class KneserNey(Interpolated):
    """Modified Kneser-Ney (Chen and Goodman 1998)."""

    def prepare(self) -> None:
        # Below the highest order, an n-gram counts once for each different word before it.
        self.adjusted: defaultdict[Words, Counter[str]] = defaultdict(Counter)
        for context, followers in self.counts.items():
            if len(context) == self.order - 1 or context[:1] == (START,):
                self.adjusted[context] = followers
            if context:
                self.adjusted[context[1:]].update(followers.keys())
        tallies: list[Counter[int]] = [Counter() for _ in range(self.order)]
        for context, followers in self.adjusted.items():
            tallies[len(context)].update(followers.values())
        self.discounts = [self.discounts_from(n) for n in tallies]
        super().prepare()

    def discounts_from(self, n: Counter[int]) -> list[float]:
        """The discounts for counts of 1, 2 and more, where n[r] n-grams have the count r."""
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            discounts = [r - (r + 1) * y * n[r + 1] / n[r] for r in (1, 2, 3)]
            if min(discounts) > 1e-9:
                return discounts
        return [0.5, 1.0, 1.5]

    def shares(self, context: Words) -> tuple[dict[str, float], float]:
        counts, discounts = self.adjusted[context], self.discounts[len(context)]
        own = {w: counts[w] - discounts[min(counts[w], 3) - 1] for w in self.kept(context)}
        return own, counts.total()


class OriginalKneserNey(KneserNey):
    """Kneser-Ney with one discount for all counts (Kneser and Ney 1995)."""

    def discounts_from(self, n: Counter[int]) -> list[float]:
        return [n[1] / (n[1] + 2 * n[2]) if n[1] and n[2] else 0.5] * 3


class GoodTuring(NgramModel):
    """Katz back-off, with Good-Turing discounts for counts up to 7."""

    def prepare(self) -> None:
        tallies: list[Counter[int]] = [Counter() for _ in range(self.order)]
        for context, followers in self.counts.items():
            tallies[len(context)].update(followers.values())
        if UNKNOWN in self.counts[()]:
            tallies[0].clear()  # every word was seen, so unigrams need no discount
        self.seen: dict[Words, dict[str, float]] = {}
        self.alpha: dict[Words, float] = {}
        for context in sorted(self.counts, key=len):
            n, total = tallies[len(context)], float(self.counts[context].total())
            own = {word: self.ratio(r, n) * r for word, r in self.kept(context).items()}
            if len(own) == len(self.vocabulary):
                total = sum(own.values())
            elif math.isclose(sum(own.values()), total):
                total += 1  # leave something for the other words
            self.seen[context] = {word: share / total for word, share in own.items()}
            if len(own) < len(self.vocabulary):
                lower_left = 1 - sum(self.lower(word, context) for word in own)
                self.alpha[context] = (1 - sum(own.values()) / total) / lower_left

    def ratio(self, r: int, n: Counter[int]) -> float:
        """What part of a count r is left after discounting."""
        if r > 7 or not n[r] or n[1] <= 8 * n[8]:
            return 1
        common = 8 * n[8] / n[1]
        ratio = ((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common)
        return ratio if 0 < ratio <= 1 else 1

    def probability(self, word: str, context: Words) -> float:
        if word in self.seen.get(context, ()):
            return self.seen[context][word]
        return self.alpha.get(context, 1) * self.lower(word, context)


class StupidBackoff(NgramModel):
    """Relative frequency, times 0.4 for each word dropped from the context (Brants et al. 2007)."""

    def probability(self, word: str, context: Words) -> float:
        followers = self.counts.get(context, Counter())
        if followers[word] > self.prune[len(context)]:
            return followers[word] / followers.total()
        if not context:
            return 0.4 / followers.total()
        padding = self.order - 1 - len(context) if context[0] == START else 0
        return 0.4 ** (1 + padding) * self.probability(word, context[1:])


SMOOTHERS: dict[str, type[NgramModel]] = {
    "kneser-ney": KneserNey,
    "original-kneser-ney": OriginalKneserNey,
    "witten-bell": WittenBell,
    "good-turing": GoodTuring,
    "laplace": Laplace,
    "mle": MaximumLikelihood,
    "stupid-backoff": StupidBackoff,
}
