"""What all kernels share: types, errors, copies and the GIL."""

import re
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nextword import kernels

X = np.zeros((2, 3), np.float32)
W, U = np.zeros((3, 20)), np.zeros((5, 20))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "f2", "f4", ">f4", "f8", ">f8"])
def test_other_types_are_promoted_as_in_numpy(dtype):
    x = np.eye(3, dtype=dtype)
    expected = np.eye(3, dtype=np.result_type(x, np.float32))
    assert_array_equal(kernels.matmul(x, np.eye(3, dtype=np.float32)), expected, strict=True)
    assert_array_equal(kernels.tanh(x), kernels.tanh(expected), strict=True)


def test_lists_and_numbers():
    assert kernels.matmul([[1, 2]], [3, 4]).tolist() == [11]
    assert kernels.sigmoid(0) == 0.5
    assert isinstance(kernels.sigmoid(np.float32(0)), np.float32)
    assert_allclose(kernels.cross_entropy([0, 0], 1), np.log(2))
    assert kernels.cross_entropy(np.zeros((0, 3)), []).shape == (0,)
    assert kernels.top_k([1, 3, 2], np.int32(2))[1].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: kernels.matmul(X, X), "(2, 3) by (2, 3): 3 columns meet 2 rows"),
        (lambda: kernels.matmul(X, 2), "(2, 3) by ()"),
        (lambda: kernels.matmul(np.ones((4, 1, 1)), np.ones((5, 1, 1))), "stacks of 4 and 5"),
        (lambda: kernels.tanh(X, out=X.T), "out has shape (3, 2), but the result has (2, 3)"),
        (lambda: kernels.softmax(X, None, out=X.T), "(3, 2), but the result has (2, 3)"),
        (lambda: kernels.tanh(X, out=np.broadcast_to(X, (2, 3))), "read-only"),
        (lambda: kernels.tanh(X, threads=0), "threads must be at least 1, not 0"),
        (lambda: kernels.softmax(X, 2), "axis 2 is out of bounds for array of dimension 2"),
        (lambda: kernels.cross_entropy(X, [0, 3]), "target 3 is outside 3 classes"),
        (lambda: kernels.cross_entropy(X, [0, 2**32]), "target 4294967296 is outside 3"),
        (lambda: kernels.cross_entropy_backward(X, [-1, 0]), "target -1 is outside 3"),
        (lambda: kernels.cross_entropy(X[:, :0], [0, 0]), "target 0 is outside 0"),
        (lambda: kernels.cross_entropy(X, [[0], [1]]), "(2, 1), but logits of shape (2, 3)"),
        (lambda: kernels.cross_entropy_backward(X, [0, 0], d_losses=[1]), "shape (1,), but"),
        (lambda: kernels.top_k(X, 4), "k is 4, but axis -1 has 3"),
        (lambda: kernels.top_k(X, -1), "k is -1"),
        (lambda: kernels.top_k(X, 1, out=(X,)), "out holds 1 arrays, but there are 2"),
        (lambda: kernels.lstm(X[0], W, U), "x has shape (3,); it must be (steps"),
        (lambda: kernels.lstm(X, W, U.T), "u has shape (20, 5)"),
        (lambda: kernels.lstm(X.T, W, U), "(3, 20), but x of shape (3, 2) calls for (2, 20)"),
        (lambda: kernels.lstm(X, W[:, :8], U), "(3, 8), but u of shape (5, 20) calls for (3, 20)"),
        (lambda: kernels.lstm(X, W, U, np.zeros(5)), "b has shape (5,)"),
        (lambda: kernels.lstm_step(X, W, U, c=np.zeros((1, 5))), "c has shape (1, 5), but x"),
        (lambda: kernels.lstm_backward(X, W, U, kernels.lstm(X, W, U), X), "d_hidden has shape"),
        (lambda: kernels.lstm_backward(X, W, U, (X, X, X), None), "states.hidden has shape"),
    ],
)
def test_a_wrong_value_is_named(call, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        call()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: kernels.tanh(X + 1j), "x holds complex64"),
        (lambda: kernels.matmul(X, None), "b holds object"),
        (lambda: kernels.tanh(X, out=X.astype(float)), "out is float64, but the result is float32"),
        (lambda: kernels.tanh(X, out=[]), "out must be a NumPy array, not list"),
        (lambda: kernels.top_k(X, 1, out=X), "out must be a tuple of 2 arrays"),
        (lambda: kernels.cross_entropy(X, [0.0, 1.0]), "integer class ids, not float64"),
    ],
)
def test_a_wrong_type_is_named(call, words):
    with pytest.raises(TypeError, match=re.escape(words)):
        call()


def test_a_bad_target_leaves_out_untouched():
    logits = np.ones((5000, 10))
    with pytest.raises(ValueError, match="target 10"):
        kernels.cross_entropy_backward(logits, [0] * 4999 + [10], out=logits)
    assert (logits == 1).all()


def test_strided_arguments_are_not_copied():
    x, out = np.ones((600, 600))[::2, ::-2].T, np.empty((300, 300))
    targets = np.zeros(300, int)
    tracemalloc.start()
    kernels.matmul(x, x.T, out=out.T)
    kernels.tanh(x, out=x)
    kernels.softmax(x, 0, out=out)
    kernels.cross_entropy_backward(x, targets, out=x)
    kernels.top_k(x, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


@pytest.mark.parametrize(
    "call",
    [
        lambda x: kernels.matmul(x, x),
        kernels.tanh,
        kernels.softmax,
        lambda x: kernels.top_k(x, 5),
        lambda x: kernels.cross_entropy(x, [0] * len(x)),
        lambda x: kernels.lstm(x, x, x[: len(x) // 4]),
    ],
)
def test_the_gil_is_released(call):
    """With no switches on a timer, the other thread can run only while a kernel lets it."""
    x, go, ran = np.ones((400, 400)), threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call(x) is not None and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
