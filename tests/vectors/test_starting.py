"""Pretrained and frozen vectors."""

import numpy as np
import pytest

import nextword as nw
from support.topics import SMALL, VARIANTS, purity, topical


@pytest.fixture(scope="module")
def trained():
    return nw.Word2Vec(**SMALL, threads=1).fit(topical(3000)).vectors


@pytest.fixture
def half(trained):
    return nw.WordVectors([*trained.words[::2], "absent"], trained.matrix[[*range(0, 300, 2), 1]])


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_training_starts_from_the_pretrained_vectors(half, variant):
    model = nw.Word2Vec(**SMALL, **variant, pretrained=half, learning_rate=1e-9).fit(topical(3000))
    np.testing.assert_allclose(model.vectors[half.words[:-1]], half.matrix[:-1], atol=1e-5)
    assert "absent" not in model.vectors


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_other_words_learn_around_frozen_ones(half, variant, deterministic):
    model = nw.Word2Vec(**SMALL, **variant, threads=3, deterministic=deterministic)
    vectors = model.set_params(pretrained=half, freeze=True).fit(topical(9000)).vectors
    np.testing.assert_array_equal(vectors[half.words[:-1]], half.matrix[:-1])
    assert purity(vectors) > 0.95


@pytest.mark.parametrize("listed", [False, True])
def test_the_same_words_stay_frozen_in_further_training(trained, half, listed, tmp_path):
    frozen, free = trained.words[0], trained.words[2 if listed else 1]
    freeze = {int(frozen), "absent"} if listed else True
    model = nw.Word2Vec(**SMALL, pretrained=half, freeze=freeze).fit(topical(500))
    before = model.vectors
    model.save(tmp_path / "model.nw")
    for each in (model, nw.load(tmp_path / "model.nw")):
        vectors = each.partial_fit(topical(500)).vectors
        np.testing.assert_array_equal(vectors[frozen], half[frozen])
        assert not np.array_equal(vectors[free], before[free])


def test_partial_fit_can_train_only_the_new_words():
    model = nw.Word2Vec(**SMALL).fit(topical(3000))
    before, text = model.vectors, topical(3000)
    model.set_params(freeze=True).partial_fit(np.where(text == 1, 1000, text))
    np.testing.assert_array_equal(model.vectors[before.words], before.matrix)
    assert int(model.vectors.most_similar(1000, k=1)[0][0]) < 30


def test_earlier_training_goes_before_pretrained(half):
    model = nw.Word2Vec(**SMALL, pretrained=half).fit(topical(500))
    before = model.vectors
    after = model.set_params(learning_rate=1e-9).partial_fit(["absent 0"]).vectors
    np.testing.assert_allclose(after[before.words], before.matrix, atol=1e-6)
    np.testing.assert_allclose(after["absent"], half["absent"], atol=1e-6)


def test_a_start_that_cannot_work_says_why(half):
    for settings, message in [
        ({"freeze": True}, "there are none"),
        ({"freeze": ["typo"], "pretrained": half}, "'typo' cannot be frozen"),
        ({"pretrained": half, "dim": 5}, "dim is 5, but the pretrained vectors have 24"),
        ({"pretrained": nw.WordVectors(["x"], half.matrix[:1])}, "none of the text's words"),
    ]:
        with pytest.raises(ValueError, match=message):
            nw.Word2Vec(**SMALL | settings).fit(topical(50))
    with pytest.raises(TypeError, match="list of words"):
        nw.Word2Vec(freeze="word")
    with pytest.raises(TypeError, match="pretrained must be a WordVectors"):
        nw.Word2Vec(pretrained="vectors.nw")
