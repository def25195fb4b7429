import numpy as np
import pytest

from nextword import nn
from nextword.nn.examples import as_labels, as_probabilities, as_rows


@pytest.mark.parametrize(
    "x",
    [
        [[0, 1], [1, 1]],
        np.array([[False, True], [True, True]]),
        np.array([[0, 1], [1, 1]], np.uint8, order="F"),
        np.array([[[0], [1]], [[1], [1]]], ">f8"),
        np.array([[0, 1], [1, 1]], object),
    ],
)
def test_tables_of_any_kind(x):
    rows = as_probabilities(x, 2)
    assert rows.tolist() == [[0, 1], [1, 1]]
    assert rows.flags.c_contiguous


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[0, 1], [0, np.nan]], "nan in row 1, column 1; drop"),
        ([[None, 1]], "nan in row 0, column 0"),
        ([[1e300, 1]], "inf in row 0"),
        ([[0, -0.5]], "-0.5 in row 0, column 1, but values must be from 0 to 1"),
        ([[0, 1], [0]], "all of one length"),
        ([["a", "b"]], "rows of numbers"),
        ([0, 1], r"pass \[x\]"),
        ([[0, 1, 0]], "3 values, but the model takes 2"),
    ],
)
def test_bad_tables(x, message):
    with pytest.raises(ValueError, match=message):
        as_probabilities(x, 2)


def test_a_ready_table_is_not_copied():
    x = np.ones((3, 2), np.float32)
    assert np.shares_memory(as_rows(x, np.float32), x)


@pytest.mark.parametrize("pair", [("a", "bb"), (-1, 1), (False, True), (2.0, 1.0)])
def test_labels_come_back_as_they_were_given(pair):
    for y in (pair, np.array(pair), np.array(pair, object), [[label] for label in pair]):
        predicted = nn.Perceptron().fit([[0], [1]], y).predict([[0], [1]]).tolist()
        assert repr(predicted) == repr(list(pair))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", np.nan], "nan in row 1"),
        ([1, None], "None in row 1"),
        ([1, "a"], "1 in row 0"),
        ([1, np.nan], "nan in row 1"),
        ([0.5, 1], "0.5 in row 0"),
        ([[0, 1], [1, 0]], "argmax"),
        ([0, 1, 0], r"\(3,\).* 2 examples"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        as_labels(y, 2)


def test_scoring_refuses_labels_of_another_kind():
    with pytest.raises(ValueError, match="like '0'"):
        nn.Perceptron().fit([[0], [1]], [0, 1]).score([[0], [1]], ["0", "1"])
