"""The attention op: its values against NumPy, and its gradient against differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import nn
from nextword._core import nn as ops
from nextword.nn.context import running

pytestmark = pytest.mark.numeric


def arguments(steps, lengths, width):
    random = np.random.default_rng(0)
    queries = random.normal(0, 0.6, (steps, len(lengths), width))
    memory = random.normal(0, 0.6, (max(lengths) + 1, len(lengths), width))
    return queries, memory, np.array(lengths, np.int32)


def attend(queries, memory, lengths):
    return [x.numpy() for x in ops.attention(nn.Tensor(queries), nn.Tensor(memory), lengths)]


def test_a_case_worked_by_hand():
    contexts, weights = attend([[[np.log(3), 0]]], [[[1, 0]], [[0, 4]]], np.array([2], np.int32))
    np.testing.assert_allclose(weights, [[[0.75, 0.25]]], rtol=1e-6)
    np.testing.assert_allclose(contexts, [[[0.75, 1]]], rtol=1e-6)


@given(st.integers(0, 60), st.lists(st.integers(1, 90), min_size=1, max_size=5), st.integers(1, 80))
def test_values_match_numpy_and_owe_nothing_to_padding(steps, lengths, width):
    queries, memory, lengths = arguments(steps, lengths, width)
    real = np.arange(len(memory))[:, None] < lengths
    weights = np.exp(np.einsum("tbd,sbd->tbs", queries, memory)) * real.T
    weights /= weights.sum(-1, keepdims=True)
    contexts = np.einsum("tbs,sbd->tbd", weights, memory)
    memory[~real] = np.nan
    found = attend(queries, memory, lengths)
    np.testing.assert_allclose(found[0], contexts, atol=2e-5)
    np.testing.assert_allclose(found[1], weights, atol=2e-5)
    alone, _ = attend(queries[:1, :1], memory[: lengths[0], :1], lengths[:1])
    np.testing.assert_array_equal(alone, found[0][:1, :1])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("sizes", [(1, [1], 1), (3, [4, 1, 2], 5), (19, [21, 6, 17] * 6, 35)])
def test_gradients(sizes, threads):
    queries, memory, lengths = arguments(*sizes)
    with running(threads=threads):
        nn.check_gradients(lambda q, m: ops.attention(q, m, lengths)[0], [queries, memory])
        nn.check_gradients(lambda m: ops.attention(m, m, lengths)[0], [memory])


@pytest.mark.parametrize(
    ("queries", "memory", "lengths", "message"),
    [
        ((2, 1, 3), (4, 1, 3), [5], "a length of 5 in a memory of 4"),
        ((2, 1, 3), (4, 1, 3), [0], "a length of 0"),
        ((2, 1, 3), (4, 2, 3), [1], r"memory of 1 sequences .* not \(4, 2, 3\)"),
        ((2, 1, 2), (4, 1, 3), [1], r"queries of shape \(2, 1, 2\)"),
        ((3,), (4, 1, 3), [1], r"queries of shape \(3,\)"),
    ],
)
def test_shapes_that_disagree_are_refused(queries, memory, lengths, message):
    with pytest.raises(ValueError, match=message):
        attend(np.zeros(queries), np.zeros(memory), np.array(lengths, np.int32))
