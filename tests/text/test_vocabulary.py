import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import Vocabulary


@given(st.lists(st.text("ab\0\xe9", max_size=20), max_size=60))
def test_it_is_a_list_of_distinct_words(words):
    expected = list(dict.fromkeys(["<unk>", "</s>", *words]))
    vocabulary = Vocabulary(words)
    assert list(vocabulary) == expected
    assert [vocabulary.index(word) for word in expected] == list(range(len(expected)))
    assert vocabulary.encode([*expected, "c"]).tolist() == [*range(len(expected)), 0]
    assert pickle.loads(pickle.dumps(vocabulary)) == vocabulary


def test_indexing_and_membership():
    vocabulary = Vocabulary(["<s>", "a", 7, "</s>"])
    assert (vocabulary[-1], vocabulary[np.int32(2)], vocabulary[2:]) == ("7", "a", ["a", "7"])
    assert [word in vocabulary for word in (7, "7", "<s>", None, True)] == [1, 1, 0, 0, 0]
    assert vocabulary != Vocabulary(["7", "a"])
    assert vocabulary.ids_of(Vocabulary(["7", "z"])).tolist() == [0, 1, 3, 0]
    with pytest.raises(IndexError, match="id 4 is outside a vocabulary of 4"):
        vocabulary[4]
    with pytest.raises(ValueError, match="'z' is not in"):
        vocabulary.index("z")


def test_one_string_is_no_list_of_words():
    with pytest.raises(TypeError, match="list of words"):
        Vocabulary("abc")
    with pytest.raises(TypeError, match="list of words"):
        Vocabulary(["a"]).encode("a a")


@pytest.mark.parametrize("offsets", [[], [0, 5, 9, 10, 99], [0, 9, 5, 11], [0, 5, 9, 10, 11]])
def test_saved_arrays_are_checked(offsets):
    state = {"spellings": np.frombuffer(b"<unk></s>aa", "u1"), "offsets": np.array(offsets, "i8")}
    with pytest.raises(ValueError, match="vocabulary"):
        Vocabulary._from_state(state)
