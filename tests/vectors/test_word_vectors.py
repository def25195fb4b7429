import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from nextword import storage


@pytest.fixture
def compass():
    rows = {"east": [2, 0], "north": [0, 1], "ne": [3, 3], "west": [-1, 0], 7: [3, -4], "0": [0, 0]}
    return nw.WordVectors(rows, list(rows.values()))


def test_looks_words_up(compass):
    assert (len(compass), compass.dim, list(compass)) == (6, 2, compass.words)
    assert compass[7].tolist() == compass["7"].tolist() == compass[np.int32(7)].tolist() == [3, -4]
    assert compass[["north", 7]].tolist() == [[0, 1], [3, -4]]
    assert [word in compass for word in (7, "east", "East", None)] == [True, True, False, False]
    with pytest.raises(KeyError, match="'south' has no vector"):
        compass.most_similar(["east", "south"])
    with pytest.raises(ValueError, match="read-only"):
        compass.matrix[0] = 1


def test_a_decomposed_accent_finds_its_word():
    assert nw.WordVectors(["caf\u00e9"], [[1]]).index("cafe\u0301") == 0


def test_similarity_is_the_cosine(compass):
    assert compass.similarity("east", 7) == pytest.approx(0.6)
    assert compass.similarity("east", "0") == 0


def test_neighbours_by_hand(compass):
    words, cosines = zip(*compass.most_similar("east", k=99), strict=True)
    assert words == ("ne", "7", "north", "0", "west")
    assert cosines == pytest.approx([0.5**0.5, 0.6, 0, 0, -1])
    assert compass.most_similar("north", "west", k=1) == [("ne", pytest.approx(1))]
    assert compass.most_similar(compass["east"], k=1) == [("east", 1)]
    assert compass.most_similar(7, restrict_vocab=1) == [("east", pytest.approx(0.6))]


@given(st.integers(0, 999), st.integers(4, 50), st.integers(1, 60))
def test_neighbours_match_a_full_sort(seed, size, k):
    matrix = np.random.default_rng(seed).normal(size=(size, 5))
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    order = 3 + np.argsort(-unit[3:] @ (unit[0] + unit[1] - unit[2]))
    found = nw.WordVectors(range(size), matrix).most_similar([0, 1], [2], k)
    assert [int(word) for word, _ in found] == order[:k].tolist()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "no direction"),
        ({"positive": ["east", "west"]}, "no direction"),
        ({"positive": np.ones(3)}, r"shape \(2,\), not \(3,\)"),
        ({"method": "3cosmul"}, "no direction"),
        ({"positive": "east", "method": "mul"}, "method must be .3cosadd. or .3cosmul."),
        ({"positive": "east", "k": 0}, "k must be at least 1"),
        ({"positive": "east", "restrict_vocab": -1}, "restrict_vocab must be at least 1"),
    ],
)
def test_bad_queries(compass, query, message):
    with pytest.raises(ValueError, match=message):
        compass.most_similar(**query)


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a"], [[1], [2]], r"shape \(2, 1\)"),
        ([5, "5"], [[1], [2]], "'5' occurs 2 times"),
        (["a", "b"], [[1], [np.nan]], "'b' holds NaN"),
    ],
)
def test_bad_contents(words, matrix, message):
    with pytest.raises(ValueError, match=message):
        nw.WordVectors(words, matrix)


def test_any_word_survives_saving_and_pickling(tmp_path):
    vectors = nw.WordVectors(["new york", "", "<s>", "\u732b\n"], np.eye(4), lowercase=True)
    vectors.save(tmp_path / "v.nw")
    for copy in (nw.load(tmp_path / "v.nw"), pickle.loads(pickle.dumps(vectors))):
        assert copy.words == vectors.words
        assert copy["New York"].tolist() == [1, 0, 0, 0]
        assert copy.info() == {"kind": "vectors", "words": 4, "dim": 4}


def test_a_file_with_bad_offsets_is_refused(compass, tmp_path):
    state = {"kind": "vectors", **compass._to_state()}
    state["offsets"][2] = 99
    storage.write(tmp_path / "v.nw", state)
    with pytest.raises(ValueError, match="offsets must rise"):
        nw.load(tmp_path / "v.nw")
