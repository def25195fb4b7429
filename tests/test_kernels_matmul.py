import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nextword import kernels
from support.layouts import LAYOUTS, laid_out

pytestmark = [pytest.mark.numeric, pytest.mark.parametrize("dtype", [np.float32, np.float64])]


def whole(random, dtype, *shape):
    """Small whole numbers, whose products are exact in any order of summing."""
    return random.integers(-4, 5, shape).astype(dtype)


def test_every_small_shape(dtype):
    random = np.random.default_rng(0)
    a, b = whole(random, dtype, 26, 17), whole(random, dtype, 17, 70)
    for x, y in itertools.product([a, np.asfortranarray(a)], [b, np.asfortranarray(b)]):
        for rows, depth, columns in itertools.product(range(27), [0, 1, 5, 17], range(71)):
            left, right = x[:rows, :depth], y[:depth, :columns]
            assert np.array_equal(kernels.matmul(left, right), left @ right), (rows, depth, columns)


def test_odd_shapes_layouts_and_thread_counts(dtype):
    random = np.random.default_rng(1)
    sizes = [1, 2, 3, 4, 5, 8, 15, 16, 17, 31, 47, 48, 49, 64, 65, 100, 129, 256, 513, 1100]
    for _ in range(400):
        rows, depth, columns = random.choice(sizes, 3)
        if rows * depth * columns > 4e7:
            continue
        a, b = whole(random, dtype, rows, depth), whole(random, dtype, depth, columns)
        out = laid_out(np.full((rows, columns), np.nan, dtype), random)
        threads = random.choice([1, 2, 3, 7, 16])
        kernels.matmul(laid_out(a, random), laid_out(b, random), out=out, threads=threads)
        assert_array_equal(out, np.einsum("ik,kj", a, b), f"{rows, depth, columns, threads}")


@pytest.mark.parametrize(
    "shape", [(600, 1030, 700), (3, 40_000, 20), (5000, 3, 300), (2, 70, 9000)]
)
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_rounding_is_within_the_bound_for_a_sum(dtype, shape, orders):
    random = np.random.default_rng(2)
    a = np.array(random.standard_normal(shape[:2]), dtype, order=orders[0])
    b = np.array(random.standard_normal(shape[1:]), dtype, order=orders[1])
    error = abs(kernels.matmul(a, b) - a.astype(float) @ b.astype(float))
    assert (error <= 8 * np.finfo(dtype).eps * (abs(a) @ abs(b))).all()


@pytest.mark.parametrize("name", LAYOUTS)
def test_nothing_beside_out_is_written(dtype, name):
    random = np.random.default_rng(3)
    for rows, columns in [(1, 1), (3, 19), (19, 3), (50, 70)]:
        a, b = LAYOUTS[name](whole(random, dtype, rows, 9)), whole(random, dtype, 9, columns)
        room = np.full((rows + 2, columns + 2), 0.5, dtype)
        kernels.matmul(a, b, out=room[1:-1, 1:-1])
        assert_array_equal(room, np.pad(a @ b, 1, constant_values=0.5))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((7,), (7,)),
        ((7,), (7, 5)),
        ((5, 7), (7,)),
        ((7,), (3, 7, 5)),
        ((2, 3, 5, 7), (7,)),
        ((9, 1, 7), (7, 5)),
        ((3, 5, 7), (7, 20)),
        ((5, 7), (3, 7, 20)),
        ((2, 1, 5, 7), (3, 7, 1)),
        ((70, 33, 40), (70, 40, 35)),
        ((2, 130, 140), (2, 140, 150)),
        ((0, 5, 7), (1, 7, 2)),
        ((3, 5, 0), (3, 0, 2)),
        ((0,), (0,)),
    ],
)
def test_vectors_and_stacks_follow_numpy(dtype, left, right):
    random = np.random.default_rng(4)
    a, b = whole(random, dtype, *left), whole(random, dtype, *right)
    assert type(kernels.matmul(a, b)) is type(a @ b)
    assert_array_equal(kernels.matmul(a, b), a @ b, strict=True)
    for _ in range(20):
        out = laid_out(np.ones(np.shape(a @ b), dtype), random)
        assert kernels.matmul(laid_out(a, random), laid_out(b, random), out=out, threads=3) is out
        assert_array_equal(out, a @ b)


def test_broadcast_operands(dtype):
    row = np.arange(40, dtype=dtype)
    rows = np.broadcast_to(row, (40, 40))
    for a, b in itertools.product([rows, rows.T], repeat=2):
        assert_array_equal(kernels.matmul(a, b), a.copy() @ b.copy())


def test_out_may_be_an_operand(dtype):
    a = whole(np.random.default_rng(5), dtype, 150, 150)
    expected = a @ a.T
    assert_array_equal(kernels.matmul(a, a.T, out=a), expected)


@pytest.mark.parametrize("shape", [(3, 20, 3), (20, 20, 1), (1, 20, 20), (60, 21, 70)])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_nan_and_infinity_reach_only_their_row_and_column(dtype, shape, orders):
    a, b = np.ones(shape[:2], dtype, orders[0]), np.ones(shape[1:], dtype, orders[1])
    a[0, -1], b[0, -1] = np.inf, np.nan
    assert_array_equal(kernels.matmul(a, b), (a[:, :, None] * b).sum(1))


@pytest.mark.parametrize(
    ("depth", "columns"), [(7, 5), (200, 16), (200, 800), (1300, 77), (600, 1100)]
)
def test_a_row_does_not_depend_on_its_neighbours(dtype, depth, columns):
    random = np.random.default_rng(6)
    a, b = random.random((130, depth), dtype), random.random((depth, columns), dtype)
    together = kernels.matmul(a, b)
    for first, count, threads in [
        (0, 1, 1),
        (5, 2, 2),
        (9, 4, 5),
        (1, 7, 1),
        (3, 20, 3),
        (60, 70, 8),
    ]:
        rows = slice(first, first + count)
        assert_array_equal(kernels.matmul(a[rows], b, threads=threads), together[rows])


def test_a_transposed_operand_larger_than_a_block_in_every_direction(dtype):
    random = np.random.default_rng(7)
    a, b = whole(random, dtype, 601, 2101).T, whole(random, dtype, 601, 1003)
    assert_array_equal(kernels.matmul(a, b, threads=1), a @ b)
