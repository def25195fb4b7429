"""One set of expectations for every language model: fresh, saved and loaded, and unpickled."""

import functools
import itertools
import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from support.texts import sentences
from support.toy_models import TableLM

pytestmark = pytest.mark.numeric

TRAIN = sentences(200)
TEXT = ["the cat sat on the mat", "", "the zebra <unk> likes", "a", *sentences(20, seed=1)]
SMALL = {"embedding": 12, "hidden": 20, "epochs": 2, "threads": 1}
MAKERS = {
    "unigram": lambda: nw.NgramLM(order=1).fit(TRAIN),
    "4-gram": lambda: nw.NgramLM(order=4).fit(TRAIN),
    "unequal": lambda: nw.Mixture([made("lstm"), nw.NgramLM(order=3, min_count=2).fit(TEXT * 2)]),
    "lstm": lambda: nw.RecurrentLM(**SMALL).fit(TRAIN),
    "continuous": lambda: nw.RecurrentLM(**SMALL, layers=2, continuous=True).fit(TRAIN),
    "mixture": lambda: nw.Mixture([made("lstm"), TableLM.random(["the", "zebra"], 0)]).fit(TEXT),
    "elman": lambda: nw.RecurrentLM(**SMALL, cell="elman", output="hierarchical").fit(TRAIN),
    "feed-forward": lambda: nw.FeedForwardLM(**SMALL, direct=True, features=["affixes"]).fit(TRAIN),
    "window": lambda: nw.FeedForwardLM(**SMALL, continuous=True, output="sampled", samples=9).fit(
        TRAIN
    ),
    "bfloat16": lambda: nw.RecurrentLM(**SMALL, layers=2, precision="bfloat16").fit(TRAIN),
    "cached": lambda: nw.Cached(made("continuous"), size=9, sharpness=2, weight=0.3),
    "dynamic": lambda: nw.Dynamic(made("lstm"), segment=3).fit(TEXT),
    "adapting": lambda: nw.Mixture(
        [nw.Cached(made("lstm")), nw.Dynamic(made("window"), segment=4)]
    ),
    "nested": lambda: nw.Mixture([made("mixture"), made("continuous")], [1, 2]),
}
CARRY_STATE = ["continuous", "window", "cached", "dynamic", "adapting", "nested"]

close = functools.partial(pytest.approx, abs=2e-4, nan_ok=True)
word_lists = st.lists(
    st.sampled_from(["the", "cat", "sat", "on", "zebra", "?", "<unk>"]), max_size=7
)


@functools.cache
def made(name):
    return MAKERS[name]()


@pytest.fixture(scope="module", params=MAKERS)
def name(request):
    return request.param


@pytest.fixture(scope="module", params=["fresh", "loaded", "unpickled"])
def model(request, name, tmp_path_factory):
    if request.param == "loaded":
        path = tmp_path_factory.mktemp("models") / "model.nw"
        made(name).save(path)
        return nw.load(path)
    return made(name) if request.param == "fresh" else pickle.loads(pickle.dumps(made(name)))


def test_a_copy_is_the_same_model(model, name):
    assert np.array_equal(model.token_log_probs(TEXT), made(name).token_log_probs(TEXT))
    assert model.vocabulary == made(name).vocabulary
    assert json.dumps(model.info()) == json.dumps(made(name).info())


@given(words=word_lists.filter(len))
def test_distribution_step_and_log_prob_agree(model, words):
    state, steps = model.start(), []
    for i, word in enumerate([*words, "</s>"]):
        distribution = model.distribution(words[:i])
        assert distribution.shape == (len(model.vocabulary),)
        assert distribution.sum() == pytest.approx(1, abs=1e-5)
        log_prob, state = model.step(state, word)
        assert log_prob == close(math.log(distribution[model.vocabulary.encode([word])[0]]))
        steps.append(log_prob)
    assert model.token_log_probs([words]) == close(steps)
    assert model.log_prob(words) == close(sum(steps))


def test_lines_are_independent_and_so_are_documents(model, name):
    alone = [model.log_prob(line) for line in TEXT]
    assert math.isnan(alone[1])
    assert model.log_probs([part for line in TEXT for part in (line, "")])[::2] == close(alone)
    assert (model.log_probs(TEXT) == close(alone)) == (name not in CARRY_STATE)


def test_a_later_word_never_changes_an_earlier_score(model):
    words = " ".join(TEXT[4:9]).split()
    scores = model.token_log_probs([words[:5], words[5:]])
    for i in range(5, len(words)):
        changed = model.token_log_probs([words[:5], [*words[5:i], "zebra", *words[i + 1 :]]])
        assert np.array_equal(changed[: i + 1], scores[: i + 1])


def test_stepping_past_the_end_goes_on_to_the_next_line(model):
    state, steps = model.start(), []
    for word in " </s> ".join([*TEXT[2:], ""]).split():
        log_prob, state = model.step(state, word)
        steps.append(log_prob)
    assert model.token_log_probs(TEXT[2:]) == close(steps)


@given(lines=st.lists(word_lists, max_size=12), cuts=st.sets(st.integers(1, 11)))
def test_a_text_in_parts_scores_as_the_whole(model, lines, cuts):
    corpus, scores, carried = model._encode(lines), [], None
    for begin, end in itertools.pairwise([0, *sorted(cuts), None]):
        part = corpus.lines(slice(begin, end))
        own, carried = model._score_part(part.ids, part.offsets, carried)
        scores += own.tolist()
    assert model.token_log_probs(lines) == close(scores)


def test_evaluate_follows_its_definition(model):
    words = " </s> ".join([*filter(None, TEXT), ""]).split()
    known = np.array([word in model.vocabulary and word != "<unk>" for word in words])
    scores, result = model.token_log_probs(TEXT), model.evaluate(TEXT)
    assert (result.tokens, result.oov) == (len(words), np.sum(~known))
    assert result.vocabulary_size == len(model.vocabulary)
    assert result.log_prob == pytest.approx(scores.sum())
    assert result.perplexity == pytest.approx(math.exp(-scores.mean()))
    assert result.perplexity_without_oov == pytest.approx(math.exp(-scores[known].mean()))


@pytest.mark.parametrize("context", ["", "the", "the cat sat on", "? ?"])
def test_next_words_are_the_top_of_the_distribution(model, context):
    probabilities = dict(zip(model.vocabulary, model.distribution(context), strict=True))
    for k in (1, 5, 10**12):
        words, values = zip(*model.next_words(context, k), strict=True)
        assert len(set(words)) == min(k, len(probabilities))
        assert values == pytest.approx([probabilities[word] for word in words], rel=1e-4)
        assert values == pytest.approx(sorted(probabilities.values())[::-1][:k], rel=1e-4)


def test_generate_is_repeatable_and_can_be_greedy(model):
    assert model.generate(seed=1) == model.generate(seed=1)
    assert len({model.generate(seed=seed) for seed in range(9)}) > 1
    assert model.generate(max_words=0) == ""
    words = ["the"]
    while len(words) <= 6 and (best := model.next_words(words, 1)[0][0]) != "</s>":
        words.append(best)
    assert model.generate("the", 6, temperature=0).split() == words[1:]
    assert model.generate("the", 6, top_k=1).split() == words[1:]


def test_spellings_of_one_sentence_score_alike(model):
    forms = ["the caf\xe9", " the\xa0cafe\u0301\r\n", "<s> the caf\xe9 </s>", ("the", "cafe\u0301")]
    assert len({model.log_prob(form) for form in forms}) == 1
    assert np.array_equal(model.distribution("<s> the"), model.distribution(["the"]))


def test_threads_can_share_a_model_and_its_states(model):
    state = model.step(model.start(), "the")[1]

    def query(word):
        model.distribution("the").fill(0)  # the caller owns the array
        return model.step(state, word)[0], model.log_prob(["the", word])

    expected = list(map(query, model.vocabulary))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(query, model.vocabulary)) == expected


def test_an_empty_text_has_no_scores_and_no_perplexity(model):
    assert model.log_probs([]).shape == model.token_log_probs([""]).shape == (0,)
    with pytest.raises(ValueError, match="is empty"):
        model.evaluate([" "])


def test_wrong_arguments_are_explained(model):
    with pytest.raises(ValueError, match="k must be at least 1"):
        model.next_words("the", k=0)
    with pytest.raises(ValueError, match="top_p must be above 0"):
        model.generate(top_p=0)
    with pytest.raises(TypeError, match="not NoneType"):
        model.log_prob(None)
    with pytest.raises(TypeError, match="state"):
        model.step("the", "cat")
    with pytest.raises(ValueError, match="lowercase=True"):
        model.evaluate(nw.Corpus(TEXT, lowercase=True))
