"""Elementwise functions, softmax, cross-entropy and top-k."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nextword import kernels
from support.layouts import LAYOUTS, laid_out

pytestmark = [pytest.mark.numeric, pytest.mark.parametrize("dtype", [np.float32, np.float64])]

WIDTHS = [1, 2, 3, 7, 8, 9, 15, 16, 17, 33, 64, 65, 200, 1000, 4099]
SPECIAL = [0.0, -0.0, 1.0, -3.0, 1e4, -1e4, 1e30, -1e30, np.inf, -np.inf, np.nan]


def exact_sigmoid(x):
    return np.exp(-np.logaddexp(0, -x.astype(np.longdouble)))


def exact_log_softmax(x, axis=-1):
    shifted = x.astype(np.longdouble) - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def assert_close(actual, expected, epsilons, floor=0.0):
    info = np.finfo(actual.dtype)
    tolerance = float(epsilons * info.eps)
    assert actual.shape == np.shape(expected)
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * floor + float(info.tiny))


def test_sigmoid_and_tanh_are_accurate_over_their_whole_range(dtype):
    magnitudes = np.concatenate([np.geomspace(1e-30, 1e3, 20_000), np.linspace(0, 20, 50_000)])
    x = np.concatenate([magnitudes, -magnitudes]).astype(dtype)
    assert_close(kernels.sigmoid(x), exact_sigmoid(x), 3)
    assert_close(kernels.tanh(x), np.tanh(x.astype(np.longdouble)), 6)
    assert abs(kernels.tanh(x)).max() == kernels.sigmoid(x).max() == 1


def test_sigmoid_and_tanh_at_their_limits(dtype):
    x = np.array([0, -0.0, 1e30, -1e30, np.inf, -np.inf, np.nan], dtype)
    assert_array_equal(kernels.sigmoid(x), [0.5, 0.5, 1, 0, 1, 0, np.nan])
    assert_array_equal(kernels.tanh(x), [0, 0, 1, -1, 1, -1, np.nan])
    assert np.signbit(kernels.tanh(x)[:2]).tolist() == [False, True]


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "softmax", "log_softmax"])
def test_layout_threads_and_neighbours_change_no_bit(dtype, name):
    kernel, random = getattr(kernels, name), np.random.default_rng(0)
    for shape in [(1,), (2100,), (5, 1), (37, 10), (3, 4, 5, 19), (301, 257), (3, 40_001)]:
        x = 5 * random.standard_normal(shape, dtype)
        expected = kernel(x, threads=1)
        assert_array_equal(kernel(x[..., -1:, :] if x.ndim > 1 else x).flat[-1], expected.flat[-1])
        for layout in LAYOUTS.values():
            source, out = layout(x), laid_out(np.zeros_like(x), random)
            assert_array_equal(kernel(source), expected, strict=True)
            assert_array_equal(kernel(source, out=out, threads=random.integers(1, 9)), expected)
            assert_array_equal(kernel(source, out=source), expected)


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "softmax", "log_softmax"])
def test_out_may_overlap_the_argument(dtype, name):
    kernel = getattr(kernels, name)
    for choose in [lambda r: r[1:, 1:], lambda r: r[:-1, :-1].T, lambda r: r[-2::-1, :-1]]:
        room = np.random.default_rng(1).random((41, 41), dtype)
        expected = kernel(room[:-1, :-1].copy())
        assert_array_equal(kernel(room[:-1, :-1], out=choose(room)), expected)


@pytest.mark.parametrize("width", [*WIDTHS, 300_000])
def test_softmax_is_accurate(dtype, width):
    x = np.random.default_rng(2).standard_normal((19 if width < 5000 else 1, width), dtype) + 1000
    assert_close(kernels.softmax(x), np.exp(exact_log_softmax(x)), 8)
    assert_close(kernels.log_softmax(x), exact_log_softmax(x), 4, floor=1)


@pytest.mark.parametrize("axis", [0, 1, 2, -2, None, (0, 2), (-1, 1), ()])
def test_softmax_over_any_axes(dtype, axis):
    x = np.random.default_rng(3).random((5, 18, 150), dtype)
    expected = exact_log_softmax(x, axis)
    assert_close(kernels.softmax(x, axis), np.exp(expected), 8)
    assert_close(kernels.log_softmax(x, axis=axis, out=x), expected, 4, floor=1)


@pytest.mark.external
@pytest.mark.parametrize("padding", [0, 20, 150])
def test_masks_huge_logits_and_nan_match_scipy(dtype, padding):
    special = pytest.importorskip("scipy.special")
    x = np.array(list(itertools.product(SPECIAL, repeat=3)), dtype)
    x = np.pad(x, [(0, 0), (padding // 3, padding)], constant_values=-np.inf)
    targets = np.full(len(x), padding // 3)
    with np.errstate(all="ignore"):
        probabilities, logs = special.softmax(x, -1), special.log_softmax(x, -1)
    assert_close(kernels.softmax(x), probabilities, 8)
    assert_close(kernels.log_softmax(x), logs, 8, floor=1)
    assert_close(kernels.cross_entropy(x, targets), -logs[:, padding // 3], 8, floor=1)
    probabilities[:, padding // 3] -= 1
    assert_close(kernels.cross_entropy_backward(x, targets), probabilities, 8, floor=1)


def test_a_masked_logit_has_no_probability_at_all(dtype):
    x = np.array([3e38, -np.inf, 3e38, -3e38], dtype)
    assert kernels.softmax(x).tolist() == [0.5, 0, 0.5, 0]
    assert kernels.cross_entropy(x, 1) == np.inf


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 10), (2, 150, 333)])
def test_cross_entropy_and_its_gradient(dtype, shape, axis):
    random = np.random.default_rng(4)
    x = random.standard_normal(shape, dtype)
    targets = random.integers(shape[axis], size=x.sum(axis).shape)
    weights = random.random(targets.shape)
    one_hot = np.moveaxis(np.eye(shape[axis])[targets], -1, axis)
    logs = exact_log_softmax(x, axis)
    losses, slopes = -(logs * one_hot).sum(axis), np.exp(logs) - one_hot
    assert_close(kernels.cross_entropy_backward(x, targets, axis, d_losses=0.5), slopes / 2, 8, 1)
    for layout, id_type in zip(LAYOUTS.values(), itertools.cycle(["i8", "i4", "u2"])):
        logits, ids = layout(x), laid_out(targets.astype(id_type), random)
        out = laid_out(np.zeros(targets.shape, dtype), random)
        assert_close(kernels.cross_entropy(logits, ids, axis, out=out, threads=3), losses, 8, 1)
        kernels.cross_entropy_backward(logits, ids, axis, d_losses=layout(weights), out=logits)
        assert_close(logits, slopes * np.expand_dims(weights, axis), 8, 1)


def sorted_indices(x, k):
    """NaN first, then falling; np.lexsort is stable."""
    return np.lexsort((-x, ~np.isnan(x)))[..., :k]


ROWS = {
    "normal": lambda random, n: random.standard_normal(n),
    "rising": lambda _, n: np.arange(n),
    "falling": lambda _, n: -np.arange(n),
    "equal": lambda _, n: np.zeros(n),
    "ties": lambda random, n: random.integers(4, size=n),
    "special": lambda random, n: random.choice([*SPECIAL, -np.nan, 1e-42, 1e-320], n),
    "masked": lambda random, n: np.where(random.random(n) < 0.01, random.random(n), -np.inf),
    "periodic": lambda random, n: (np.arange(n) % 16 < 2) * 9 + random.random(n),
    "close": lambda random, n: np.where(random.random(n) < 0.1, -1e30, 1 + 1e-6 * random.random(n)),
}


@pytest.mark.parametrize("kind", ROWS)
def test_top_k_is_the_start_of_a_stable_sort(dtype, kind):
    random = np.random.default_rng(5)
    for width in [*WIDTHS, 70_000]:
        x = np.array([ROWS[kind](random, width) for _ in range(2)], dtype)
        order = sorted_indices(x, width)
        for k in {min(k, width) for k in (0, 1, 2, 3, 8, 9, 40, 130, 600, width // 4, width)}:
            values, indices = kernels.top_k(x, k)
            assert_array_equal(indices, order[:, :k], f"{width, k}", strict=True)
            assert_array_equal(values, np.take_along_axis(x, indices, -1), strict=True)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_top_k_along_any_axis(dtype, axis):
    random = np.random.default_rng(6)
    x = random.random((6, 70, 200), dtype)
    expected = np.argsort(-x, axis, kind="stable").take(range(4), axis)
    for layout in LAYOUTS.values():
        out = tuple(laid_out(np.zeros(expected.shape, t), random) for t in (dtype, np.int64))
        kernels.top_k(layout(x), 4, axis, out=out, threads=3)
        assert_array_equal(out[1], expected)
        assert_array_equal(out[0], np.take_along_axis(x, expected, axis))


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (2, 0, 3)])
def test_empty_arrays_give_empty_arrays(dtype, shape):
    x = np.zeros(shape, dtype)
    for kernel in (kernels.sigmoid, kernels.tanh, kernels.softmax, kernels.log_softmax):
        assert_array_equal(kernel(x), x, strict=True)
    assert kernels.top_k(x, 0)[1].shape == (*shape[:-1], 0)
    if shape[-1]:
        targets = np.zeros(shape[:-1], int)
        assert kernels.cross_entropy(x, targets).shape == shape[:-1]
        assert kernels.cross_entropy_backward(x, targets).shape == shape
