import math

import numpy as np
import pytest

import nextword as nw
from nextword.reference.ngram import SMOOTHERS, Laplace
from support.random_text import random_sentences

pytestmark = pytest.mark.numeric

NORMALISED = [name for name in SMOOTHERS if name != "stupid-backoff"]


def expected_scores(reference, sentences):
    return [score for sentence in sentences for score in reference.token_log_probs(sentence)]


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize(
    ("order", "count", "words"), [(1, 40, 30), (2, 300, 3), (3, 400, 60), (4, 5, 9), (7, 150, 5)]
)
def test_matches_the_reference_before_and_after_saving(
    smoothing, pruned, order, count, words, tmp_path
):
    train = random_sentences(order, count, words)
    if order in (2, 3):
        train.append(["w0", "<unk>", "w1"])
    test = train[:20] + random_sentences(99, 40, words + 2)
    prune = [0, 1, 1, 2, 2, 2, 3][:order] if pruned else None
    model = nw.NgramLM(order=order, smoothing=smoothing, prune=prune).fit(train)
    scores = model.token_log_probs(test)
    expected = expected_scores(SMOOTHERS[smoothing](train, order, prune), test)
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    model.save(tmp_path / "model.nw")
    np.testing.assert_array_equal(nw.load(tmp_path / "model.nw").token_log_probs(test), scores)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_text_that_repeats_itself_matches_the_reference(threads):
    train = random_sentences(0, 40, 6) * 400 + random_sentences(1, 40, 9)
    test = random_sentences(2, 60, 10)
    model = nw.NgramLM(order=4, threads=threads).fit(train)
    expected = expected_scores(SMOOTHERS["kneser-ney"](train, 4), test)
    np.testing.assert_allclose(model.token_log_probs(test), expected, atol=1e-4)


def test_kneser_ney_by_hand():
    # Too small for its own discounts, so they are 0.5, 1 and 1.5. The words a, b, c and </s> follow
    # 1, 1, 1 and 2 different words, which frees 2.5 of 5 for the uniform 1/5.
    model = nw.NgramLM(order=2).fit(["a b", "a c", "a b", "a b"])
    unigram_b = 0.5 / 5 + 0.5 / 5
    assert model.distribution("a")[model.vocabulary.index("b")] == pytest.approx(
        (3 - 1.5) / 4 + (1.5 + 0.5) / 4 * unigram_b
    )
    assert model.info()["fallback_orders"] == [1, 2]


def test_add_k():
    class AddTenth(Laplace):
        k = 0.1

    train, test = random_sentences(0), random_sentences(1)
    model = nw.NgramLM(order=3, smoothing="laplace", add_k=0.1).fit(train)
    expected = expected_scores(AddTenth(train, 3), test)
    np.testing.assert_allclose(model.token_log_probs(test), expected, atol=1e-5)


AWKWARD_TEXTS = {
    "one word": (["a"], 5, "whitespace"),
    "three lines": (["the cat sat", "the dog sat", "a cat ran"], 5, "whitespace"),
    "no singletons": (["a b c d"] * 50, 3, "whitespace"),
    "characters": (["abracadabra alakazam abracadabra"] * 9 + ["abrakadabra"], 20, "characters"),
    "order 1": (["a b a"], 1, "whitespace"),
    "order 32": (["a b " * 40, "a " * 50], 32, "whitespace"),
    "only <unk>": (["<unk> <unk>", "<unk>"], 3, "whitespace"),
    "empty sentences": (["", "a", ""], 3, "verbatim"),
}


@pytest.mark.parametrize("smoothing", NORMALISED)
@pytest.mark.parametrize("name", AWKWARD_TEXTS)
def test_any_text_trains_to_a_distribution(smoothing, name):
    lines, order, tokenizer = AWKWARD_TEXTS[name]
    corpus = nw.Corpus(lines, tokenizer=tokenizer)
    model = nw.NgramLM(order=order, smoothing=smoothing).fit(corpus)
    words = [*next(iter(corpus)), "zzz"]
    for length in range(len(words) + 1):
        distribution = model.distribution(words[:length])
        assert distribution.sum() == pytest.approx(1, abs=1e-5)
        assert smoothing == "mle" or distribution.min() > 0
    assert math.isfinite(model.evaluate(corpus).perplexity)


@pytest.mark.parametrize("smoothing", NORMALISED)
@pytest.mark.parametrize("prune", [[0, 1], [3, 3, 5], [10_000]])
def test_pruned_models_stay_normalised(smoothing, prune):
    train = random_sentences(3, 200, 80)
    model = nw.NgramLM(order=3, smoothing=smoothing, prune=prune).fit(train)
    counts = nw.Corpus(train).counts[2:]
    assert len(model.vocabulary) == 2 + np.count_nonzero(counts > prune[0])
    for sentence in train[:30]:
        assert model.distribution(sentence[:2]).sum() == pytest.approx(1, abs=1e-5)


def test_stupid_backoff_ranks_but_has_no_probabilities():
    model = nw.NgramLM(order=2, smoothing="stupid-backoff").fit(["a b", "a b", "a c"])
    assert model.log_prob("a b") > model.log_prob("a c") > model.log_prob("c a")
    assert [word for word, _ in model.next_words("a", 2)] == ["b", "c"]
    for call, consequence in [
        (lambda: model.evaluate(["a b"]), "has no perplexity"),
        (lambda: nw.Mixture([model]), "cannot be mixed"),
        (lambda: model.pruned(size=6), "cannot be pruned"),
    ]:
        with pytest.raises(ValueError, match=f"do not sum to 1, so it {consequence}"):
            call()


@pytest.mark.parametrize(("order", "unseen"), [(1, 1), (2, 3), (3, 4)])
def test_an_infinite_perplexity_comes_with_the_unseen_ngrams(order, unseen):
    model = nw.NgramLM(order=order, smoothing="mle").fit(["a b", "b c"])
    result = model.evaluate(["a b", "", "a c", "b new"])
    assert (result.perplexity, result.unseen_ngrams) == (math.inf, unseen)
    assert model.evaluate(["b c"]).unseen_ngrams == 0


@pytest.mark.external
def test_the_wikipedia_5_gram_has_kenlms_perplexity(data):
    model = nw.NgramLM().fit(data / "wiki/train.txt.xz")
    test = nw.Corpus(data / "wiki/test.txt.xz")
    result, small = model.evaluate(test), model.quantised().evaluate(test)
    assert result.perplexity == pytest.approx(373.32, abs=0.01)
    assert result.perplexity_without_oov == pytest.approx(326.98, abs=0.01)
    assert small.perplexity == pytest.approx(result.perplexity, rel=0.01)


@pytest.mark.external
@pytest.mark.parametrize(
    ("settings", "perplexity", "tolerance"),
    [
        ({"order": 2}, 185.70, 0.02),
        ({"order": 3}, 148.28, 0.02),
        ({"order": 4}, 142.72, 0.02),
        ({"order": 5}, 141.19, 0.02),
        ({"order": 3, "smoothing": "good-turing", "prune": [0, 0, 1]}, 165.23, 0.2),
        ({"order": 5, "smoothing": "good-turing", "prune": [0, 0, 1]}, 162.25, 0.2),
        ({"order": 2, "smoothing": "laplace"}, 824.03, 0.01),
    ],
)
def test_published_penn_treebank_perplexities(data, settings, perplexity, tolerance):
    result = nw.NgramLM(**settings).fit(data / "ptb/train.txt").evaluate(data / "ptb/test.txt")
    assert result.tokens == 82_430
    assert result.perplexity == pytest.approx(perplexity, abs=tolerance)
