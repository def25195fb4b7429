import itertools
import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import storage
from support.interrupt import interrupted
from support.topics import SMALL, VARIANTS, purity, topical


@pytest.fixture(scope="module")
def long_text():
    return nw.Corpus(topical(90_000))


@pytest.fixture
def model():
    return nw.Word2Vec(**SMALL, threads=1).fit(topical(1500))


@pytest.mark.numeric
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_learns_topics_from_a_small_text(variant):
    model = nw.Word2Vec(**SMALL | {"epochs": 5}, **variant).fit(topical(1500))
    assert purity(model.vectors) > 0.95
    assert model.losses[0] > model.losses[1]
    np.testing.assert_array_equal(model.vectors[5], model.vectors["5"])


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_learns_from_a_few_sentences(variant):
    text = ["my cat eats fish", "my dog eats fish", "a car needs fuel", "a bus needs fuel"]
    vectors = nw.Word2Vec(**SMALL | {"epochs": 500}, **variant).fit(text).vectors
    assert [vectors.most_similar(word, k=1)[0][0] for word in ("cat", "car")] == ["dog", "bus"]


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_a_text_of_few_words_is_stable(variant):
    text = np.random.default_rng(0).integers(3, size=(40, 1000))
    model = nw.Word2Vec(**SMALL, **variant, window=10).fit(text)
    assert np.abs(model.vectors.matrix).max() < 3


@pytest.mark.numeric
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_quality_holds_on_many_threads(long_text, variant):
    alone = nw.Word2Vec(**SMALL, **variant, threads=1).fit(long_text)
    for threads, deterministic in itertools.product([16, 64], [False, True]):
        model = nw.Word2Vec(**SMALL, **variant, threads=threads, deterministic=deterministic)
        assert purity(model.fit(long_text).vectors) > 0.99
        slack = 0.1 if deterministic else 0.03  # in rounds, these few words are all contested
        assert model.losses[-1] == pytest.approx(alone.losses[-1], rel=slack)


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("variant", [*VARIANTS, {"window": 12, "negative": 9}], ids=str)
def test_deterministic_runs_are_identical(variant, threads):
    text = nw.Corpus(np.random.default_rng(0).zipf(1.2, (3000, 30)) % 20_000)
    model = nw.Word2Vec(**SMALL, **variant, threads=threads, deterministic=True)
    first, second = (pickle.dumps(model.fit(text)) for _ in range(2))
    assert first == second


def test_the_end_of_a_huge_line_is_trained():
    line = np.concatenate([np.tile([1000, 1001], 50_000), topical(4000).ravel()])
    vectors = nw.Word2Vec(**SMALL, threads=4).fit([line]).vectors
    topics = [word for word in vectors.words if int(word) < 1000]
    assert purity(nw.WordVectors(topics, vectors[topics])) > 0.9


def test_a_seed_fixes_the_vectors_on_one_thread(model):
    again = nw.Word2Vec(**SMALL, threads=1).fit(iter(topical(1500)))  # a one-shot iterator
    other = nw.Word2Vec(**SMALL, threads=1, seed=1).fit(topical(1500))
    np.testing.assert_array_equal(again.vectors.matrix, model.vectors.matrix)
    assert not np.array_equal(other.vectors.matrix, model.vectors.matrix)


def test_words_are_those_seen_min_count_times_commonest_first():
    text = ["b a <unk> b", "rare b <unk> a <unk> b"]
    assert nw.Word2Vec(min_count=2, sample=0).fit(text).vectors.words == ["b", "<unk>", "a"]


def test_a_lowercased_corpus_lowers_later_text_and_queries():
    model = nw.Word2Vec(**SMALL).fit(nw.Corpus(["The Cat sat"], lowercase=True))
    assert model.partial_fit(["THE DOG"]).vectors.words == ["the", "cat", "sat", "dog"]
    assert model.vectors.index("Cat") == 1
    with pytest.raises(ValueError, match="lowercase=True"):
        model.partial_fit(nw.Corpus(["The Dog"]))


def test_partial_fit_adds_words_and_keeps_the_old_ones(model):
    before = model.vectors
    kept = before.matrix.copy()
    after = model.partial_fit(topical(3000, first=600)).vectors
    assert len(after) == 2 * len(before)
    assert int(after.words[0]) >= 600
    assert purity(after) > 0.9
    assert len(model.losses) == 4
    np.testing.assert_array_equal(after[before.words], kept)  # they are not in the new text
    np.testing.assert_array_equal(before.matrix, kept)


def test_partial_fit_keeps_what_the_nodes_learned_though_the_tree_changes():
    model = nw.Word2Vec(**SMALL, hierarchical=True, threads=1).fit(topical(9000))
    trained = model.losses[-1]
    untrained = (
        nw.Word2Vec(**SMALL, hierarchical=True, learning_rate=1e-9).fit(topical(500)).losses[0]
    )
    model.set_params(learning_rate=1e-9, epochs=1).partial_fit(topical(500))
    assert model.losses[-1] < 1.3 * trained < 0.75 * untrained


def test_partial_fit_trains_known_words_below_min_count(model):
    before = model.vectors
    model.set_params(min_count=5).partial_fit(["0 31 new"])
    assert "new" not in model.vectors
    assert not np.array_equal(model.vectors[31], before[31])


def test_partial_fit_refuses_another_dim(model):
    with pytest.raises(ValueError, match="dim is 8, but the model was trained with 24"):
        model.set_params(dim=8).partial_fit(topical(10))


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_a_saved_or_pickled_model_trains_on_as_the_original_does(variant, tmp_path):
    model = nw.Word2Vec(**SMALL, **variant, threads=1).fit(topical(1500))
    model.save(tmp_path / "model.nw")
    copies = [nw.load(tmp_path / "model.nw"), pickle.loads(pickle.dumps(model))]
    model.partial_fit(topical(200))
    for copy in copies:
        copy.set_params(threads=1).partial_fit(topical(200))
        np.testing.assert_array_equal(copy.vectors.matrix, model.vectors.matrix)
        assert copy.info() == model.info()
    assert (model.info()["kind"], model.info()["tokens"]) == ("word2vec", 1700 * 12)


def test_a_file_with_arrays_that_disagree_is_refused(model, tmp_path):
    state = {"kind": "word2vec", **model._to_state(), "counts": np.ones(3, np.int64)}
    storage.write(tmp_path / "model.nw", state)
    with pytest.raises(ValueError, match="counts of shape"):
        nw.load(tmp_path / "model.nw")


@pytest.mark.numeric
@pytest.mark.parametrize("rate", [2.0, 1e3, 1e30, 1e300])
def test_divergence_is_an_error_that_leaves_the_model_as_it_was(model, rate):
    before = model.vectors
    for train in (model.set_params(learning_rate=rate).fit, model.partial_fit):
        with pytest.raises(ValueError, match=r"diverged.*lower learning_rate"):
            train(topical(500))
    assert model.vectors is before


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ([""], {}, "empty"),
        (["a b c"], {}, "no word occurs min_count=5 times"),
        (["a", "b"] * 9, {"sample": 0}, "no line kept two words"),
        (["a a a"] * 9, {"hierarchical": True}, "there is only one"),
    ],
)
def test_a_text_with_nothing_to_learn_says_why(text, settings, message):
    with pytest.raises(ValueError, match=message):
        nw.Word2Vec(**settings).fit(text)


@pytest.mark.parametrize(
    "bad",
    [
        {"dim": 0},
        {"negative": -1},
        {"architecture": "glove"},
        {"subwords": (4, 3)},
        {"subwords": [3]},
    ],
    ids=str,
)
def test_bad_settings_are_refused_at_once(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        nw.Word2Vec(**bad)


def test_no_noise_words_are_allowed_only_with_a_tree():
    text, small = [["a", "b", "c"]], {"min_count": 1, "sample": 0}
    as_in_gensim = nw.Word2Vec(hierarchical=True, negative=0, **small).fit(text)
    assert as_in_gensim.losses == nw.Word2Vec(hierarchical=True, **small).fit(text).losses
    with pytest.raises(ValueError, match="negative=0"):
        nw.Word2Vec(negative=0, **small).fit(text)


def test_an_untrained_model_has_no_vectors():
    with pytest.raises(RuntimeError, match="call fit first"):
        _ = nw.Word2Vec().vectors


def test_the_bar_shows_the_rate_and_the_loss_only_if_asked(capsys):
    nw.Word2Vec(**SMALL).fit(topical(100))
    assert capsys.readouterr().err == ""
    nw.Word2Vec(**SMALL, progress=True).fit(topical(100))
    last = capsys.readouterr().err.split("\r")[-1]
    assert all(part in last for part in ("100%", "tokens/s", "epoch=2", "loss="))


@pytest.mark.parametrize("deterministic", [False, True])
def test_ctrl_c_stops_work_that_would_take_hours(long_text, deterministic):
    model = nw.Word2Vec(dim=512, window=50, negative=20_000, threads=2, deterministic=deterministic)
    with interrupted(0.2):
        model.fit(long_text)


def test_loading_supplies_what_the_file_cannot_hold(tmp_path):
    nw.Word2Vec(**SMALL).fit(nw.Corpus(["xy"], tokenizer=list)).save(tmp_path / "m")
    with pytest.raises(ValueError, match="callable tokenizer"):
        nw.load(tmp_path / "m").partial_fit(["yz"])
    model = nw.load(tmp_path / "m", tokenizer=list, threads=1, progress=False)
    assert (model.threads, model.progress) == (1, False)
    assert model.partial_fit(["yz"]).vectors.words == ["y", "x", "z"]
