import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from support.interrupt import interrupted


def random_vectors(size, dim, seed=0):
    """The vectors, and their exact directions."""
    vectors = nw.WordVectors(range(size), np.random.default_rng(seed).normal(size=(size, dim)))
    wide = vectors.matrix.astype(np.float64)
    return vectors, wide / np.linalg.norm(wide, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("size", "dim", "queries", "k"), [(5, 2, 5, 9), (3001, 37, 900, 4), (9000, 300, 3, 2000)]
)
def test_a_batch_matches_a_full_sort(size, dim, queries, k):
    vectors, unit = random_vectors(size, dim)
    cosines = unit[:queries] @ unit.T
    np.fill_diagonal(cosines, -np.inf)
    expected = -np.sort(-cosines)[:, : min(k, size - 1)]
    for threads in (1, 5):
        found = vectors.neighbours(range(queries), k, threads=threads)
        np.testing.assert_allclose(found.cosines, expected, atol=1e-6)
        np.testing.assert_allclose(np.take_along_axis(cosines, found.rows, 1), expected, atol=1e-6)
        np.testing.assert_array_equal(found.words.astype(int), found.rows)


def test_a_batch_of_vectors_and_its_mistakes():
    vectors, unit = random_vectors(20, 3)
    assert vectors.neighbours(5 * unit[[4, 2]], 1).words.tolist() == [["4"], ["2"]]
    assert vectors.neighbours([9], restrict_vocab=3).rows.shape == (1, 3)
    assert vectors.neighbours([], 2).rows.shape == (0, 2)
    with pytest.raises(ValueError, match="vector 1 of the query has no direction"):
        vectors.neighbours(np.array([[1.0, 0, 0], [0, 0, 0]]))
    with pytest.raises(KeyError, match="'x'"):
        vectors.neighbours([1, "x"])


def test_of_equals_the_earlier_word_comes_first():
    vectors = nw.WordVectors(range(9000), np.ones((9000, 16)))
    assert vectors.neighbours([1], 3, threads=4).rows.tolist() == [[0, 2, 3]]


@given(st.integers(0, 999), st.integers(4, 400))
def test_3cosmul_matches_its_formula(seed, size):
    vectors, unit = random_vectors(size, 30, seed)
    a, b, c = (1 + unit[:3] @ unit[3:].T) / 2
    expected = b * c / (a + 1e-6)
    found = vectors.most_similar([1, 2], [0], 5, method="3cosmul")
    assert [int(word) - 3 for word, _ in found] == np.argsort(-expected)[:5].tolist()
    assert [score for _, score in found] == pytest.approx(-np.sort(-expected)[:5], rel=1e-4)


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_the_analogy_test_answers_as_most_similar_does(tmp_path, method):
    vectors, _ = random_vectors(1500, 20)
    lines = [
        f"{a} {b} {c} {vectors.most_similar([b, c], a, 1, method=method)[0][0]}\n"
        for a, b, c in np.random.default_rng(0).integers(1500, size=(400, 3))
    ]
    (tmp_path / "questions").write_text("".join(lines))
    assert vectors.evaluate_analogies(tmp_path / "questions", method=method).accuracy == 1


def test_the_odd_one_out():
    vectors = nw.WordVectors(["oak", "elm", "ash", "cod"], [[9, 1], [1, 0], [2, -1], [0, 50]])
    assert vectors.odd_one_out(["oak", "cod", "elm", "ash"]) == "cod"
    with pytest.raises(KeyError, match="'fir'"):
        vectors.odd_one_out(["oak", "cod", "elm", "fir"])
    with pytest.raises(ValueError, match="three words or more"):
        vectors.odd_one_out(["oak", "cod"])


def test_ctrl_c_stops_a_batch():
    vectors, unit = random_vectors(400_000, 4)
    with interrupted():
        vectors.neighbours(unit)
