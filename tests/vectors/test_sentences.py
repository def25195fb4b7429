import numpy as np
import pytest

import nextword as nw
from nextword.vectors import SentenceVectors, mean_vectors

VECTORS = nw.WordVectors(["a", "b", "c", "</s>"], [[1, 0, 0], [0, 2, 0], [1, 1, 4], [9, 9, 9]])
LINES = ["a a b", "b c zebra", "a c", "a"]


def test_the_mean_is_over_the_known_words():
    found = mean_vectors(VECTORS, ["a a b", "", "zebra c", "zebra"])
    np.testing.assert_allclose(found, [[2 / 3, 2 / 3, 0], [0, 0, 0], [1, 1, 4], [0, 0, 0]], 1e-6)
    assert not mean_vectors(VECTORS, ["zebra"]).any()


@pytest.mark.parametrize("components", [0, 1, 2])
def test_weighting_follows_the_paper(components):
    shares = {"a": 4 / 9, "b": 2 / 9, "c": 2 / 9}
    weighted = {word: VECTORS[word] * 0.1 / (0.1 + share) for word, share in shares.items()}
    means = np.array([np.mean([weighted[w] for w in s.split() if w in shares], 0) for s in LINES])
    common = np.linalg.svd(means)[2][:components]
    model = SentenceVectors(VECTORS, smoothing=0.1, components=components).fit(LINES)
    np.testing.assert_allclose(model.transform(LINES), means - means @ common.T @ common, atol=1e-6)


def test_frequencies_may_come_from_another_text():
    model = SentenceVectors(VECTORS, smoothing=1, components=0).fit(LINES, frequencies=["b"])
    np.testing.assert_allclose(model.transform(["a", "b"]), [[1, 0, 0], [0, 1, 0]])


def test_a_saved_model_reads_text_as_before(tmp_path):
    def split(line):
        return line.split("-")

    corpus = nw.Corpus([s.replace(" ", "-") for s in LINES], tokenizer=split, lowercase=True)
    model = SentenceVectors(VECTORS).fit(corpus)
    model.save(tmp_path / "model.nw")
    loaded = nw.load(tmp_path / "model.nw", tokenizer=split)
    np.testing.assert_array_equal(loaded.transform(["A-C"]), model.transform([["a", "c"]]))
    assert loaded.info() == model.info()


def test_unseen_words_count_through_their_subwords(tmp_path):
    vectors = nw.Word2Vec(dim=4, subwords=True, min_count=1, sample=0).fit(["walk talk"]).vectors
    lines = ["walk walks 語", "語"]
    found = mean_vectors(vectors, lines)
    np.testing.assert_allclose(found, [vectors[["walk", "walks"]].mean(0), np.zeros(4)], atol=1e-7)
    SentenceVectors(vectors, smoothing=1, components=0).fit(["walk"]).save(tmp_path / "model.nw")
    [weighted, _] = nw.load(tmp_path / "model.nw").transform(lines)
    np.testing.assert_allclose(weighted, (vectors["walk"] / 2 + vectors["walks"]) / 2, atol=1e-7)


def test_errors_name_the_cause():
    with pytest.raises(RuntimeError, match="call fit first"):
        SentenceVectors(VECTORS).transform(LINES)
    with pytest.raises(ValueError, match="no word of the text has a vector"):
        SentenceVectors(VECTORS).fit(["A B"])
    with pytest.raises(ValueError, match="would leave nothing"):
        SentenceVectors(VECTORS).fit(["a b"])
    with pytest.raises(TypeError, match="not Word2Vec"):
        mean_vectors(nw.Word2Vec(), LINES)
