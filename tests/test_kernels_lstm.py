import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nextword import kernels
from support.layouts import laid_out

pytestmark = pytest.mark.numeric

# steps, batch, inputs, units. The last ones are shared among threads by rows and by units.
SIZES = [
    (1, 1, 1, 1),
    (4, 3, 5, 7),
    (3, 1, 20, 33),
    (5, 50, 9, 16),
    (9, 21, 30, 70),
    (3, 5, 8, 300),
]
TOLERANCES = {np.float32: 2e-5, np.float64: 1e-13}


def arguments(steps, batch, inputs, units, dtype=np.float64):
    """x, w, u, b, h, c"""
    random = np.random.default_rng(0)
    shapes = [(steps, batch, inputs), (inputs, 4 * units), (units, 4 * units), (4 * units,)]
    x, w, u, b, h, c = (random.standard_normal(s, dtype) for s in shapes + 2 * [(batch, units)])
    return [x, w / max(inputs, 1) ** 0.5, u / max(units, 1) ** 0.5, b, h, c]


def textbook(x, w, u, b, h, c):
    """The hidden states and the cells. It takes complex numbers too."""
    states = []
    for row in x:
        i, f, g, o = np.split(row @ w + h @ u + b, 4, axis=-1)
        c = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        h = np.tanh(c) / (1 + np.exp(-o))
        states.append((h, c))
    return np.array(states).swapaxes(0, 1)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_forward_follows_the_equations(dtype, size, threads):
    random = np.random.default_rng(threads)
    x, w, u, b, h, c = (laid_out(a, random) for a in arguments(*size, dtype))
    expected = textbook(x, w, u, b, h, c)
    states = kernels.lstm(x, w, u, b, h, c, threads=threads)
    assert states.hidden.dtype == dtype
    assert_allclose(states[:2], expected, atol=TOLERANCES[dtype])
    for step, row in enumerate(x):
        kernels.lstm_step(row, w, u, b, h, c, out=(h, c), threads=threads)
        assert_allclose((h, c), expected[:, step], atol=TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_backward_matches_complex_step_derivatives(dtype, size, threads):
    random = np.random.default_rng(threads)
    values = arguments(*size, dtype)
    x, w, u, b, h, c = (laid_out(a, random) for a in values)
    states = kernels.lstm(x, w, u, b, h, c)
    slopes = laid_out(random.standard_normal((2, *states.hidden.shape), dtype), random)
    gradients = kernels.lstm_backward(x, w, u, states, *slopes, h=h, c=c, threads=threads)
    for index, gradient in enumerate(gradients):
        direction = random.standard_normal(values[index].shape)
        nudged = [
            a + 1e-30j * direction if i == index else a.astype(float) for i, a in enumerate(values)
        ]
        expected = (textbook(*nudged).imag * slopes).sum() * 1e30
        error = abs((gradient * direction).sum() - expected)
        assert error <= 10 * TOLERANCES[dtype] * np.linalg.norm(gradient), gradients._fields[index]


@pytest.mark.external
def test_pytorchs_weights_give_pytorchs_results():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    peer, x = torch.nn.LSTM(6, 20).double(), torch.randn(7, 3, 6).double()
    expected, _ = peer(x)
    expected.sum().backward()
    w, u, b, more_b = (p.detach().numpy().T for p in peer.parameters())
    states = kernels.lstm(x.numpy(), w, u, b + more_b)
    assert_allclose(states.hidden, expected.detach().numpy(), atol=1e-13)
    d = kernels.lstm_backward(x.numpy(), w, u, states, np.ones_like(states.hidden))
    for ours, parameter in zip([d.w, d.u, d.b, d.b], peer.parameters(), strict=True):
        assert_allclose(ours, parameter.grad.numpy().T, atol=1e-12)


def test_what_is_left_out_is_zero():
    x, w, u, *rest = arguments(4, 3, 5, 7)
    zeros = [np.zeros_like(a) for a in rest]
    states = kernels.lstm(x, w, u)
    assert_array_equal(states.hidden, kernels.lstm(x, w, u, *zeros).hidden)
    assert_array_equal(kernels.lstm_step(x[0], w, u), kernels.lstm_step(x[0], w, u, *zeros))
    ones = np.ones_like(states.cells)
    short = kernels.lstm_backward(x, w, u, states, None, ones)
    full = kernels.lstm_backward(x, w, u, states, 0 * ones, ones, h=zeros[1], c=zeros[2])
    for left, right in zip(short, full, strict=True):
        assert_array_equal(left, right)


def test_the_batch_axis_may_be_left_out():
    x, w, u, b, h, c = arguments(4, 2, 5, 7)
    expected = kernels.lstm(x, w, u, b, h, c).hidden[:, 0]
    states = kernels.lstm(x[:, 0], w, u, b, h[0], c[0])
    assert_allclose(states.hidden, expected)
    assert_allclose(kernels.lstm_step(x[0, 0], w, u, b, h[0], c[0])[0], expected[0])
    assert kernels.lstm_backward(x[:, 0], w, u, states, expected).h.shape == (7,)


def test_out_may_overlap_the_arguments():
    x, w, u, b, h, c = arguments(4, 3, 7, 7)
    expected = kernels.lstm_step(x[0], w, u, b, h, c)
    assert_array_equal(kernels.lstm_step(x[0], w, u, b, h, c, out=(c, h)), expected)
    states = kernels.lstm(x, w, u, b)
    expected = kernels.lstm_backward(x, w, u, states, states.cells)
    kernels.lstm_backward(x, w, u, states, states.cells, out=(x, w, u, b, h, c))
    for actual, wanted in zip((x, w, u, b, h, c), expected, strict=True):
        assert_array_equal(actual, wanted)


def test_nan_stays_in_its_sequence_and_huge_inputs_saturate():
    x, w, u, b, _, _ = arguments(4, 3, 5, 7, np.float32)
    x[2, 0, 0], x[:, 1] = np.nan, 1e30
    hidden = kernels.lstm(x, w, u, b).hidden
    assert np.isnan(hidden[2:, 0]).all()
    assert np.isnan(hidden).sum() == hidden[2:, 0].size


@pytest.mark.parametrize("size", [(0, 3, 5, 7), (4, 0, 5, 7), (4, 3, 0, 7), (4, 3, 5, 0)])
def test_empty_arrays(size):
    x, w, u, b, h, c = values = arguments(*size)
    states = kernels.lstm(*values)
    assert states.hidden.shape == (size[0], size[1], size[3])
    gradients = kernels.lstm_backward(x, w, u, states, 0 * states.hidden, h=h, c=c)
    for gradient, value in zip(gradients, values, strict=True):
        assert_array_equal(gradient, np.zeros_like(value), strict=True)
    assert kernels.lstm_step(np.zeros(x.shape[1:]), w, u, b, h, c)[0].shape == h.shape
