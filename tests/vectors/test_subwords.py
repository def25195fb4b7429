import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import storage
from nextword.model import pack
from support.topics import SMALL

STEMS, ENDINGS = ["walk", "jump", "größ", "читай"], ["", "s", "ed", "er"]


def family_text(stems):
    """Lines of the forms of one stem."""
    rng = np.random.default_rng(0)
    return [[stem + end for end in rng.choice(ENDINGS, 8)] for stem in stems * 300]


@pytest.fixture
def model():
    return nw.Word2Vec(**SMALL, subwords=True).fit(nw.Corpus(family_text(STEMS), lowercase=True))


def test_an_unseen_word_lies_among_its_relatives(model):
    vectors = model.vectors
    for stem in STEMS:
        assert stem + "ing" not in vectors
        nearest = {word for word, _ in vectors.most_similar(stem + "ing", k=4)}
        assert nearest == {stem + ending for ending in ENDINGS}
    assert vectors.similarity("walking", "walked") > vectors.similarity("walking", "jumped")
    expected = [vectors["walking"], vectors.matrix[vectors.index("walk")]]
    np.testing.assert_array_equal(vectors[["WALKING", "Walk"]], expected)


def test_a_word_with_no_known_subword_has_no_vector(model):
    with pytest.raises(KeyError, match="neither 'xyz' nor any of its subwords"):
        model.vectors["xyz"]


def test_subwords_are_kept_through_saving(model, tmp_path):
    model.save(tmp_path / "model.nw")
    model.vectors.save(tmp_path / "vectors.nw")
    copies = [nw.load(tmp_path / "model.nw").vectors, nw.load(tmp_path / "vectors.nw")]
    for copy in [*copies, pickle.loads(pickle.dumps(model.vectors))]:
        np.testing.assert_array_equal(copy["Walking"], model.vectors["walking"])
        assert (copy.info(), repr(copy)) == (model.vectors.info(), repr(model.vectors))


def test_partial_fit_adds_subwords_and_keeps_the_old_ones(model):
    before = model.vectors
    after = model.partial_fit([["climb", "climbing"] * 4] * 2000).vectors
    np.testing.assert_array_equal(after["walkabout"], before["walkabout"])
    np.testing.assert_allclose(after[before.words], before.matrix, atol=1e-5)
    assert after.most_similar("climbx", k=1)[0][0].startswith("climb")


def test_words_too_short_for_any_subword_still_train():
    vectors = nw.Word2Vec(**SMALL, subwords=(9, 9)).fit(["a b c"]).vectors
    assert (len(vectors), vectors.info()["subwords"]) == (3, 0)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"matrix": np.zeros((2, 24), np.float32)}, "cannot have a matrix"),
        ({"offsets": np.array([0, 10**9])}, "offsets"),
        ({"spellings": np.zeros(2, np.uint8), "offsets": np.arange(3)}, "repeats"),
        ({"lengths": [0, 3]}, "from 0 to 3"),
    ],
)
def test_a_file_with_bad_subwords_is_refused(model, tmp_path, damage, message):
    state = pack(model.vectors)
    state["subwords"] |= damage
    storage.write(tmp_path / "vectors.nw", state)
    with pytest.raises(ValueError, match=message):
        nw.load(tmp_path / "vectors.nw")
