"""Matrix products, against the OpenBLAS in NumPy."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bench import Case, Job, Side, Trial
from bench.jobs._calls import seconds_per_call

Product = tuple[int, int, int, str]
"""Rows, depth, columns, and which of a and b are transposed."""

SQUARE = [(n, n, n, "") for n in (16, 32, 64, 100, 128, 256, 512, 1000, 2048)]
THIN = [
    (1, 512, 512, ""),
    (1, 2048, 2048, ""),
    (2048, 2048, 1, ""),
    (16, 2048, 2048, ""),
    (2048, 16, 2048, ""),
    (2048, 2048, 16, ""),
    (16, 2048, 16, ""),
    (2048, 16, 16, ""),
    (16, 16, 2048, ""),
]
TRANSPOSED = [
    *((n, n, n, which) for n in (16, 64, 256, 1024) for which in ("a", "b", "ab")),
    (1, 2048, 2048, "b"),
    (16, 2048, 2048, "b"),
    (2048, 2048, 16, "a"),
    (16, 2048, 16, "b"),
]
DOUBLE = [*SQUARE[::2], *THIN[1:6], (512, 512, 512, "a"), (512, 512, 512, "b")]


def measure(
    trial: Trial, matmul: Callable[..., Any], products: Sequence[Product], dtype: str
) -> None:
    import numpy as np

    random, worst = np.random.default_rng(0), 0.0

    def matrix(rows: int, columns: int, transposed: bool) -> Any:
        values = random.random((rows, columns), dtype) - 0.5
        return np.asfortranarray(values) if transposed else values

    for rows, depth, columns, which in products:
        a, b = matrix(rows, depth, "a" in which), matrix(depth, columns, "b" in which)
        seconds = seconds_per_call(partial(matmul, a, b))
        label = f"{rows} x {depth} x {columns}" + "".join(f", {name}.T" for name in which)
        trial.rate(2e-9 * rows * depth * columns / seconds, "GFLOP/s", label)
        exact = np.einsum("k,kj", a[-1], b, dtype=np.longdouble)
        worst = max(worst, abs(matmul(a, b)[-1] - exact).max() / abs(exact).max())
    trial.quality(error_in_epsilons=round(worst / np.finfo(dtype).eps))


def ours(trial: Trial, products: Sequence[Product], dtype: str) -> None:
    from nextword import kernels

    measure(trial, kernels.matmul, products, dtype)


def openblas(trial: Trial, products: Sequence[Product], dtype: str) -> None:
    import numpy as np
    from threadpoolctl import ThreadpoolController

    for library in ThreadpoolController().select(internal_api="openblas").info():
        print("{internal_api} {version}: {architecture}, {num_threads} threads".format(**library))
    measure(trial, np.matmul, products, dtype)


def case(name: str, products: Sequence[Product], dtype: str = "float32") -> Case:
    settings = {"products": products, "dtype": dtype}
    peer = Side("OpenBLAS", partial(openblas, **settings), 0.9, packages=["numpy", "threadpoolctl"])
    return Case(name, [Side("nextword", partial(ours, **settings)), peer])


JOB = Job(
    "Matrix products",
    """
    `kernels.matmul(a, b)` and `numpy.matmul(a, b)`, called from Python on all cores, each
    allocating its result. Sizes are rows x depth x columns, in float32 unless noted; `a.T` marks
    a column-major operand. The run prints which of its kernels OpenBLAS chose.
    """,
    [
        case("square", SQUARE),
        case("thin", THIN),
        case("transposed", TRANSPOSED),
        case("float64", DOUBLE, "float64"),
    ],
)
