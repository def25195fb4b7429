"""Every op: its values against NumPy, and its gradient against differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from nextword import nn
from nextword._core import nn as ops
from nextword.nn.context import running

pytestmark = pytest.mark.numeric

IDS = np.array([[0, 3], [3, 1]], np.int32)
KINDS = np.array([[0, 2, 1], [1, 0, 2], [0, 2, 0], [2, 0, 1]], np.uint8)
TARGETS = np.linspace(0, 1, 57).reshape(3, 19)


def spread(*shapes):
    """Distinct values, none near 0 or each other, so that no kink is within a step."""
    random = np.random.default_rng(0)
    sizes = [int(np.prod(shape)) for shape in shapes]
    levels = (np.arange(sum(sizes)) - sum(sizes) // 2 + 0.5) * max(0.03, 3 / sum(sizes))
    parts = np.split(random.permutation(levels), np.cumsum(sizes)[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x):
    return x - np.logaddexp.reduce(x, -1, keepdims=True)


def windows(x, count, size, stride, dilation, padding):
    """(batch, count, size, channels), with NaN beyond the ends."""
    padded = np.pad(x, [(0, 0), (padding, size * dilation), (0, 0)], constant_values=np.nan)
    return padded[:, np.arange(count)[:, None] * stride + np.arange(size) * dilation]


def recur(cell, inputs, weights, *state, kinds=KINDS):
    states = []
    for x, kind in zip(inputs, kinds[:, :, None], strict=True):
        state = [s * (kind != 1) for s in state]
        new = cell(x + state[0] @ weights, *state[1:])
        state = [np.where(kind == 2, old, s) for old, s in zip(state, new, strict=True)]
        states.append(np.concatenate(state, -1))
    return np.array(states)


def lstm_cell(gates, c):
    i, f, g, o = np.split(gates, 4, -1)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def both(function, *shapes):
    return function, function, shapes


CASES = {
    "add": both(lambda a, b: a + b, (2, 1, 19), (3, 1)),
    "subtract": both(lambda a, b: 2 - a - b, (3, 19), (19,)),
    "multiply": both(lambda a, b: a * b * a, (3, 19), ()),
    "divide": both(lambda a, b: a / (b * b + 1) + 3 / (a + 9), (4, 5), (4, 1)),
    "negate, abs": both(lambda a: -abs(a), (3, 7)),
    "power": both(lambda a: a**2 + a**3 + (a + 4) ** 0.5 + (a + 4) ** -1.5, (3, 7)),
    "matmul": both(lambda a, b, v: a @ b @ v, (2, 3, 5), (5, 4), (4,)),
    "array on the left": both(lambda a: np.ones((2, 3)) @ (np.arange(4.0) * a), (3, 4)),
    "sum": both(lambda a: a.sum(1) * a.sum() + a.sum((0, -1), keepdims=True)[0, 0], (2, 3, 4)),
    "mean": both(lambda a: a.mean(0) * a.mean() + a.mean(-1, keepdims=True), (3, 19)),
    "max": both(lambda a: a.max(1) + a.max() + a.max(-1, keepdims=True)[:, 0], (2, 3, 4)),
    "slices": both(lambda a: a[1:, ::-2, None] * a[0, 1, 2] + a[..., -1:].sum(), (3, 5, 4)),
    "index arrays": both(lambda a: a[[0, 0, 2], [1, 1, 0]] + a[np.eye(3) > 0], (3, 3)),
    "reshape, transpose": both(
        lambda a: a.transpose(2, 0, 1).reshape(-1, 6).transpose(), (2, 3, 4)
    ),
    "maximum": (
        lambda a, b: a.maximum(b) * a.minimum(0),
        lambda a, b: np.maximum(a, b) * np.minimum(a, 0),
        [(3, 7), (7,)],
    ),
    "exp, log": (lambda a: (a.exp() + 1).log(), lambda a: np.logaddexp(a, 0), [(3, 19)]),
    "sigmoid": (nn.Tensor.sigmoid, sigmoid, [(3, 19)]),
    "tanh": (nn.Tensor.tanh, np.tanh, [(3, 19)]),
    "relu": (nn.Tensor.relu, lambda a: np.maximum(a, 0), [(3, 19)]),
    "softplus": (nn.Tensor.softplus, lambda a: np.logaddexp(a, 0), [(3, 19)]),
    "step": (lambda a: ops.activate(a, "step"), lambda a: a > 0, [(3, 19)]),
    "softmax": (nn.Tensor.softmax, lambda a: np.exp(log_softmax(a)), [(2, 3, 19)]),
    "log_softmax": (nn.Tensor.log_softmax, log_softmax, [(2, 3, 19)]),
    "concatenate": (
        lambda a, b: nn.concatenate([a, b, a], -2),
        lambda a, b: np.concatenate([a, b, a], -2),
        [(2, 3, 4), (2, 1, 4)],
    ),
    "dense": (
        lambda x, w, b: ops.dense(x, w, b, "tanh"),
        lambda x, w, b: np.tanh(x @ w + b),
        [(2, 3, 3), (3, 7), (7,)],
    ),
    "dense, transposed": (
        lambda x, w: ops.dense(x, w, transposed=True),
        lambda x, w: x @ w.T,
        [(3, 5), (19, 5)],
    ),
    "embedding": (lambda t: ops.embedding(t, IDS), lambda t: t[IDS], [(9, 5)]),
    "convolve": (
        lambda x, w, b: ops.convolve(x, w, b, np.array([3], np.int32)),
        lambda x, w, b: (
            np.maximum(np.nan_to_num(windows(x[None], 8, 4, 1, 1, 1)).reshape(8, 8) @ w + b, 0)
            * np.c_[[0, 1, 1, 0, 1, 1, 0, 0]]
        ),
        [(8, 2), (8, 3), (3,)],
    ),
    "embedding_sum": (
        lambda t: ops.embedding_sum(t, np.array([[[0, 69], [69, 69]], [[-1, 64], [-1, -2]]], "i4")),
        lambda t: np.array([[t[0] + t[69], 2 * t[69]], [t[64], 0 * t[0]]]),
        [(70, 3)],
    ),
    "embedding, twice": (
        lambda t: ops.embedding(t, IDS) * ops.embedding(t, IDS + 1),
        lambda t: t[IDS] * t[IDS + 1],
        [(9, 5)],
    ),
    "embedding, tied": (
        lambda t: t.sum(0) * ops.embedding(t, IDS) + t[0],
        lambda t: t.sum(0) * t[IDS] + t[0],
        [(9, 5)],
    ),
    "unfold": (
        lambda x: ops.unfold(x, 4, 3, 2, 2, 3),
        lambda x: np.nan_to_num(windows(x, 4, 3, 2, 2, 3)).reshape(2, 4, -1),
        [(2, 7, 3)],
    ),
    "max_pool": (
        lambda x: ops.max_pool(x, 4, 3, 2, 1, 1),
        lambda x: np.nanmax(windows(x, 4, 3, 2, 1, 1), 2),
        [(2, 7, 19)],
    ),
    "mean_pool": (
        lambda x: ops.mean_pool(x, 4, 3, 2, 1, 1),
        lambda x: np.nanmean(windows(x, 4, 3, 2, 1, 1), 2),
        [(2, 7, 19)],
    ),
    "lstm": (
        lambda x, w, h, c: nn.concatenate(ops.lstm(x / 4, w / 8, h / 4, c / 4, KINDS), -1),
        lambda x, w, h, c: recur(lstm_cell, x / 4, w / 8, h / 4, c / 4),
        [(4, 3, 12), (3, 12), (3, 3), (3, 3)],
    ),
    "elman": (
        lambda x, w, h: ops.elman(x, w / 4, h, KINDS),
        lambda x, w, h: recur(lambda z: [np.tanh(z)], x, w / 4, h),
        [(4, 3, 5), (5, 5), (3, 5)],
    ),
    "output_loss": (
        lambda h, w, b: 3 * ops.output_loss(h, w, b, IDS)[0],
        lambda h, w, b: -3 * log_softmax(h @ w.T + b)[range(4), IDS.ravel()].mean(),
        [(4, 3), (7, 3), (7,)],
    ),
    "cross_entropy": (
        lambda z: ops.cross_entropy(z, IDS) / 2,
        lambda z: -log_softmax(z)[range(4), IDS.ravel()].mean() / 2,
        [(4, 19)],
    ),
    "squared_error": (
        lambda x: ops.squared_error(x, nn.Tensor(TARGETS)),
        lambda x: ((x - TARGETS) ** 2).mean(),
        [(3, 19)],
    ),
    "absolute_error": (
        lambda x: ops.absolute_error(x, nn.Tensor(0 * TARGETS)),
        lambda x: abs(x).mean(),
        [(3, 19)],
    ),
    "binary_cross_entropy": (
        lambda z: ops.binary_cross_entropy(z, nn.Tensor(TARGETS)),
        lambda z: -(TARGETS * np.log(sigmoid(z)) + (1 - TARGETS) * np.log(sigmoid(-z))).mean(),
        [(3, 19)],
    ),
}


@pytest.mark.parametrize(("op", "oracle", "shapes"), CASES.values(), ids=CASES)
def test_value_and_gradient(op, oracle, shapes):
    inputs = spread(*shapes)
    expected, found = oracle(*inputs), op(*map(nn.Tensor, inputs))
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found.numpy(), expected, rtol=1e-5, atol=1e-5)
    assert nn.check_gradients(op, inputs, tolerance=2e-3) <= 2e-3


@pytest.mark.parametrize("shared", [False, True])
def test_dropout(shared):
    ones = nn.Tensor(np.ones((4, 50, 999)))
    dropped = ops.dropout(ones, 0.25, 7, shared).numpy()
    assert set(np.unique(dropped)) == {0, np.float32(4 / 3)}
    assert (dropped == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert np.array_equal(dropped[0], dropped[3]) == shared
    other = ops.dropout(ones, 0.25, 8, shared).numpy()
    assert ((dropped == 0) & (other == 0)).mean() == pytest.approx(1 / 16, abs=0.01)
    nn.check_gradients(lambda x: ops.dropout(x, 0.5, 1, shared), spread((3, 19)))


def gradients(function, inputs, threads):
    tensors = [nn.Tensor(x, requires_grad=True) for x in inputs]
    with running(threads=threads):
        result = function(*tensors)
        (result * np.cos(np.arange(result.numpy().size)).reshape(result.shape)).sum().backward()
    return [result.numpy(), *(t.grad for t in tensors)]


@pytest.mark.parametrize(
    ("tokens", "words", "width"), [(1, 200, 1), (70, 50, 300), (530, 2500, 21)]
)
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_output_loss_equals_its_parts(tokens, words, width, threads):
    random = np.random.default_rng(0)
    inputs = [random.normal(size=s) for s in [(tokens, width), (words, width), (words,)]]
    targets = random.integers(words, size=tokens, dtype=np.int32)
    fused = gradients(lambda *x: ops.output_loss(*x, targets)[0], inputs, threads)
    parts = gradients(
        lambda *x: ops.cross_entropy(ops.dense(*x, transposed=True), targets), inputs, 1
    )
    for found, expected in zip(fused, parts, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(("steps", "batch", "units"), [(9, 40, 37), (5, 6, 290), (3, 1, 600)])
def test_lstm_is_the_same_however_threads_share_it(steps, batch, units):
    random = np.random.default_rng(0)
    shapes = [(steps, batch, 4 * units), (units, 4 * units), (batch, units), (batch, units)]
    inputs = [random.normal(size=shape) for shape in shapes]
    inputs[1] /= units**0.5
    kinds = random.choice([0, 0, 0, 1, 2], (steps, batch)).astype(np.uint8)

    def run(*tensors):
        return nn.concatenate(ops.lstm(*tensors, kinds), -1)

    serial = gradients(run, inputs, 1)
    np.testing.assert_allclose(serial[0], recur(lstm_cell, *inputs, kinds=kinds), atol=2e-5)
    for threads in (2, 7):
        for found, expected in zip(gradients(run, inputs, threads), serial, strict=True):
            np.testing.assert_array_equal(found, expected)


@given(arrays.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=4))
def test_broadcasting(shapes):
    a, b = (np.arange(np.prod(s, dtype=int)).reshape(s) + 1.0 for s in shapes.input_shapes)
    x, y = nn.Tensor(a, requires_grad=True), nn.Tensor(b, requires_grad=True)
    product = x * y
    np.testing.assert_array_equal(product.numpy(), a * b)
    product.sum().backward()
    # Each term of the sum is one element of x times one of y.
    assert (x.grad * a).sum() == (y.grad * b).sum() == (a * b).sum()


@given(st.data())
def test_indexing(data):
    shape = data.draw(arrays.array_shapes(min_dims=0, max_dims=4, min_side=0))
    key = data.draw(arrays.basic_indices(shape, allow_newaxis=True))
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    x = nn.Tensor(values, requires_grad=True)
    np.testing.assert_array_equal(x[key].numpy(), values[key], strict=False)
    x[key].sum().backward()
    np.testing.assert_array_equal(x.grad, np.isin(values, values[key]))
