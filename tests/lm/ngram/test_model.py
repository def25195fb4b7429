import math
import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import storage
from nextword.model import pack
from nextword.reference.ngram import KneserNey
from support.random_text import random_sentences

# Wide enough for searches that take several looks, and long enough to be shared between threads.
TRAIN = random_sentences(0, 9000, 3000, 20)
TEST = TRAIN[:30] + random_sentences(1, 60, 3200, 20)


@pytest.fixture(scope="module")
def model():
    return nw.NgramLM(order=4).fit(TRAIN)


def arrays_of(model):
    return [np.asarray(a).tobytes() for level in model._trie.levels() for a in level.values()]


@pytest.mark.numeric
def test_wide_families_match_the_reference():
    reference = KneserNey(TRAIN, 2)
    test = [["w0", f"w{i}", "w1", f"w{i}"] for i in range(3100)]
    expected = [score for sentence in test for score in reference.token_log_probs(sentence)]
    scores = nw.NgramLM(order=2).fit(TRAIN).token_log_probs(test)
    np.testing.assert_allclose(scores, expected, atol=1e-5)


@pytest.mark.numeric
def test_every_way_of_scoring_agrees(model):
    stepped, state = [], model.start()
    for sentence in TEST:
        for i, word in enumerate([*sentence, "</s>"]):
            score, state = model.step(state, word)
            stepped.append(score)
            distribution = model.distribution(sentence[:i])
            assert distribution.sum() == pytest.approx(1, abs=1e-5)
            assert math.log(distribution[model.vocabulary.encode([word])[0]]) == pytest.approx(
                score, abs=1e-5
            )
        assert state == model.start()
    assert model.token_log_probs(TEST).tolist() == stepped
    assert model.log_probs(TEST).tolist() == [model.log_prob(sentence) for sentence in TEST]
    assert model.log_probs(TEST).tolist() == [model.log_prob(" ".join(s)) for s in TEST]


@pytest.mark.numeric
@pytest.mark.parametrize("smoothing", ["kneser-ney", "good-turing", "laplace", "mle"])
@pytest.mark.parametrize("k", [1, 10, 5000])
def test_next_words_are_the_top_of_the_distribution(smoothing, k):
    model = nw.NgramLM(order=3, smoothing=smoothing).fit(TRAIN[:2000])
    for context in [[], ["w0"], ["w0", "w0"], ["unseen"], *(s[:3] for s in TEST[:8])]:
        distribution = model.distribution(context)
        best = np.argsort(-distribution, kind="stable")[:k]
        assert model.next_words(context, k) == [
            (model.vocabulary[i], distribution[i]) for i in best
        ]


@pytest.mark.numeric
@pytest.mark.parametrize("settings", [{}, {"smoothing": "good-turing", "prune": [0, 0, 1]}])
def test_any_thread_count_gives_the_same_bits(settings):
    one, *others = (nw.NgramLM(threads=n, **settings).fit(TRAIN) for n in (1, 2, 7))
    assert all(arrays_of(other) == arrays_of(one) for other in others)


@pytest.mark.parametrize("tokenizer", ["whitespace", "verbatim", "words"])
@pytest.mark.parametrize("lowercase", [False, True])
def test_one_string_scores_as_it_does_in_a_list(tokenizer, lowercase):
    lines = ["", " \t", "<s>", "<s> a B </s>", "a <s> </s> b", "a\x1cb\r\n", "a\nb, new", "a\xa0b"]
    model = nw.NgramLM(order=3).fit(
        nw.Corpus(["a b", "B"], tokenizer=tokenizer, lowercase=lowercase)
    )
    np.testing.assert_array_equal([model.log_prob(line) for line in lines], model.log_probs(lines))


def test_partial_fit_equals_fit_on_all_the_text():
    whole = nw.NgramLM(order=3, min_count=2).fit(TRAIN[:300])
    parts = nw.NgramLM(order=3, min_count=2).partial_fit(TRAIN[:100]).partial_fit(TRAIN[100:300])
    assert parts.vocabulary == whole.vocabulary
    assert arrays_of(parts) == arrays_of(whole)


def test_a_loaded_model_refuses_partial_fit(model, tmp_path):
    model.save(tmp_path / "model.nw")
    with pytest.raises(ValueError, match="no counts"):
        nw.load(tmp_path / "model.nw").partial_fit(TEST)


def test_pickling(model):
    assert pickle.loads(pickle.dumps(model)).evaluate(TEST) == model.evaluate(TEST)


def test_a_given_vocabulary_may_hold_unseen_words():
    model = nw.NgramLM(order=3, vocabulary=["b", "never", "a"]).fit(["a b c", "b a"])
    assert list(model.vocabulary) == ["<unk>", "</s>", "b", "never", "a"]
    assert model.distribution("a").min() > 0
    assert model.distribution("a never").sum() == pytest.approx(1)


def test_info_and_the_file_describe_the_trained_model(tmp_path):
    model = nw.NgramLM(order=2).fit(["a b", "b"]).set_params(order=4)
    model.save(tmp_path / "model.nw")
    info = nw.load(tmp_path / "model.nw").info()
    assert (info["order"], info["ngrams"], info["training_tokens"]) == (2, [4, 4], 5)


def test_a_state_belongs_to_its_model(model):
    other = nw.NgramLM(order=2).fit(["a b"])
    for state in (other.start(), None):
        with pytest.raises(TypeError, match="did not come from this model"):
            model.step(state, "w0")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": 33}, "at most 32"),
        ({"smoothing": "kn"}, "'kneser-ney' or"),
        ({"prune": [1, 0]}, "must not fall"),
        ({"prune": [0, 0.5]}, "must hold counts"),
        ({"order": 2, "prune": [0, 0, 1]}, "order is only 2"),
        ({"discount_fallback": [0.5]}, "3 numbers"),
        ({"discount_fallback": "abc"}, "3 numbers"),
        ({"discount_fallback": [1.5, 1, 1]}, "at most 1"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        nw.NgramLM(**settings).fit(["a b"])


def test_an_untrained_model_says_so():
    with pytest.raises(RuntimeError, match="call fit first"):
        nw.NgramLM().start()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("symbols", lambda a: a + 10_000),
        ("symbols", lambda a: a[:-1]),
        ("symbols", lambda a: a.astype(np.int64)),
        ("log_probs", lambda a: a * np.nan),
        ("contexts", lambda a: a[::-1]),
        ("contexts", lambda a: a[:-1]),
        ("bases", lambda a: a - 1),
        ("block_bits", lambda _: 0),
        ("code_bits", lambda _: 8),
    ],
)
def test_inconsistent_arrays_are_refused(model, tmp_path, name, damage):
    state = pack(model)
    state["levels"] = [dict(level) for level in state["levels"]]
    state["levels"][1][name] = damage(state["levels"][1][name])
    storage.write(tmp_path / "model.nw", state)
    with pytest.raises(ValueError, match="holds no valid model"):
        nw.load(tmp_path / "model.nw")
