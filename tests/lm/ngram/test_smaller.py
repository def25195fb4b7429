"""Entropy pruning, quantising and merging."""

import itertools
import math

import numpy as np
import pytest

import nextword as nw
from support.random_text import random_sentences

pytestmark = pytest.mark.numeric

TRAIN = random_sentences(0, 400, 12)
TEST = TRAIN[:20] + random_sentences(1, 20, 14)
LARGE = random_sentences(2, 9000, 3000, 20)
SMOOTHINGS = ["kneser-ney", "good-turing", "witten-bell", "laplace", "mle"]


def assert_normalised(model, sentences):
    for sentence in sentences:
        for length in range(len(sentence) + 1):
            assert model.distribution(sentence[:length]).sum() == pytest.approx(1, abs=2e-5)


def size_of(model):
    return sum(model.info()["ngrams"])


def has(model, words):
    """Whether the model holds the n-gram of `<s>` and these words."""
    return model._trie.match_lengths(model.vocabulary.encode(words), 1)[-1] == len(words) + 1


@pytest.mark.parametrize("smoothing", ["kneser-ney", "good-turing"])
@pytest.mark.parametrize("threshold", [1e-5, 3e-4])
def test_pruning_drops_what_moves_the_model_least(smoothing, threshold):
    model = nw.NgramLM(order=3, smoothing=smoothing).fit(TRAIN)
    pruned, words = model.pruned(threshold=threshold), list(model.vocabulary)
    outcomes = set()
    for first in words[2:]:
        own, lower = model.distribution([first]), model.distribution(["unseen", first])
        seen = np.array([has(model, [first, word]) for word in words])
        history = model.distribution("unseen")[1] * model.distribution("")[words.index(first)]
        for dropped in np.flatnonzero(seen):
            backs_off = ~seen | (np.arange(len(words)) == dropped)
            after = np.where(backs_off, lower * own[backs_off].sum() / lower[backs_off].sum(), own)
            growth = math.expm1(history * (own * np.log(own / after)).sum())
            outcomes.add(growth > threshold)
            assert has(pruned, [first, words[dropped]]) == (growth > threshold)
    assert outcomes == {False, True}


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("size", [14, 100, 1500])
def test_pruning_to_a_size(smoothing, size):
    pruned = nw.NgramLM(order=4, smoothing=smoothing).fit(TRAIN).pruned(size=size)
    assert size_of(pruned) <= size
    assert smoothing == "laplace" or size_of(pruned) >= 0.9 * size
    assert_normalised(pruned, TEST)


@pytest.mark.parametrize("order", [1, 3])
def test_pruning_nothing_changes_nothing(order):
    model = nw.NgramLM(order=order).fit(TRAIN)
    for same in (model.pruned(threshold=0), model.pruned(size=10**30)):
        assert size_of(same) == size_of(model)
        np.testing.assert_allclose(same.token_log_probs(TEST), model.token_log_probs(TEST), 1e-4)


@pytest.mark.parametrize("smoothing", [*SMOOTHINGS, "stupid-backoff"])
def test_quantised_scores_are_close(smoothing, tmp_path):
    model = nw.NgramLM(order=4, smoothing=smoothing).fit(LARGE)
    model.quantised().quantised().save(tmp_path / "small.nw")
    small, test = nw.load(tmp_path / "small.nw"), LARGE[:50] + random_sentences(3, 50, 3200)
    scores = small.token_log_probs(test)
    np.testing.assert_allclose(scores, model.token_log_probs(test), atol=0.1)
    assert (tmp_path / "small.nw").stat().st_size < 8 * size_of(model)
    state = small.start()
    for word, score in zip(itertools.chain(*([*s, "</s>"] for s in test)), scores, strict=True):
        stepped, state = small.step(state, word)
        assert stepped == score
    best = np.sort(small.distribution("w0"))[::-1][:10]
    assert [p for _, p in small.next_words("w0")] == best.tolist()


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("min_count", [1, 8])
def test_merged_ngrams_have_the_mixture_probability(smoothing, min_count):
    other = [[word.replace("w3", "x") for word in s] for s in random_sentences(5, 150, 40)]
    first = nw.NgramLM(order=4, smoothing=smoothing).fit(TRAIN)
    second = nw.NgramLM(order=2, min_count=min_count).fit(other)
    mixture = nw.Mixture([first, second], [0.7, 0.3])
    merged = nw.NgramLM.from_mixture(mixture)
    known = [[w if w in second.vocabulary else "<unk>" for w in s] for s in other]
    np.testing.assert_allclose(
        merged.token_log_probs(TRAIN), mixture.token_log_probs(TRAIN), atol=1e-5
    )
    np.testing.assert_allclose(
        [merged.step(merged.start(), s[0])[0] for s in known],
        [mixture.step(mixture.start(), s[0])[0] for s in known],
        atol=1e-5,
    )
    assert_normalised(merged, TEST + other[:20])
    bigrams = {b for s in TRAIN + known for b in itertools.pairwise(["<s>", *s, "</s>"])}
    assert merged.info()["ngrams"][1:] == [len(bigrams), *first.info()["ngrams"][2:]]


def test_merging_a_model_with_itself_changes_nothing():
    model, ignored = nw.NgramLM(order=3).fit(TRAIN), nw.NgramLM(order=5).fit(TRAIN)
    merged = nw.NgramLM.from_mixture(nw.Mixture([model, model, ignored], [1, 2, 0]))
    np.testing.assert_allclose(merged.token_log_probs(TEST), model.token_log_probs(TEST), 1e-4)


def test_any_thread_count_gives_the_same_bits():
    def made_with(threads):
        parts = [nw.NgramLM(order=3, threads=threads).fit(LARGE[i::2]) for i in (0, 1)]
        merged = nw.NgramLM.from_mixture(nw.Mixture(parts, threads=threads))
        models = [merged, merged.pruned(size=50_000), merged.quantised()]
        levels = [level for model in models for level in model._trie.levels()]
        return [np.asarray(array).tobytes() for level in levels for array in level.values()]

    assert made_with(1) == made_with(2) == made_with(7)


def test_mistakes():
    model = nw.NgramLM(order=2).fit(TRAIN)
    for call, message in [
        (model.pruned, "a threshold or a size"),
        (lambda: model.pruned(size=3), "keeps all 14 unigrams"),
        (lambda: model.pruned(threshold=-1), "at least 0"),
        (lambda: model.quantised().pruned(size=50), "quantised model cannot be pruned"),
        (lambda: model.pruned(size=50).partial_fit(TRAIN), "no counts"),
        (lambda: nw.NgramLM.from_mixture(nw.Mixture([model.quantised()])), "cannot be merged"),
        (lambda: nw.NgramLM.from_mixture(nw.Mixture([nw.Mixture([model])])), "only n-gram"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.external
def test_entropy_pruning_beats_count_pruning(data):
    train, test = nw.Corpus(data / "ptb/train.txt"), data / "ptb/test.txt"
    by_count = nw.NgramLM(order=3, smoothing="good-turing", prune=[0, 1, 2]).fit(train)
    whole = nw.NgramLM(order=3, smoothing="good-turing").fit(train)
    by_entropy = whole.pruned(size=size_of(by_count))
    assert by_entropy.evaluate(test).perplexity < by_count.evaluate(test).perplexity
