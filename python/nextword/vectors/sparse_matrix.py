"""A sparse matrix with the few operations that counted vectors need, and its truncated SVD."""

import dataclasses
from typing import Self

import numpy as np

from nextword import kernels
from nextword._core import derived as core
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import check_value, thread_count
from nextword.progress import Bar

_LINE = 16  # numbers in a cache line
_NEGLIGIBLE = 1e-12  # of the largest squared length: below it, float32 holds only rounding errors


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SparseMatrix:
    """Compressed rows: row i has the entries from `offsets[i]` to `offsets[i + 1]`.

    `scipy.sparse.csr_array((m.values, m.columns, m.offsets), m.shape)` is the same matrix.
    """

    offsets: Integers
    columns: Ids
    values: Floats
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.width

    @property
    def _arrays(self) -> tuple[Integers, Ids, Floats]:
        return self.offsets, self.columns, self.values

    def __repr__(self) -> str:
        return f"<SparseMatrix of shape {self.shape} with {len(self.values):,} entries>"

    def rows(self) -> Integers:
        """The row of each entry."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.offsets))

    def row_sums(self) -> Doubles:
        sums, filled = np.zeros(self.shape[0]), np.flatnonzero(np.diff(self.offsets))
        sums[filled] = np.add.reduceat(self.values, self.offsets[filled])
        return sums

    def to_dense(self) -> Floats:
        dense = np.zeros(self.shape, np.float32)
        np.add.at(dense, (self.rows(), self.columns), self.values)
        return dense

    def transposed(self, threads: int | None = None) -> Self:
        return type(self)(
            *core.transpose(self._arrays, self.width, thread_count(threads)), self.shape[0]
        )

    def times(self, dense: Floats, threads: int | None = None) -> Floats:
        """The product with a dense matrix of float32."""
        check_value("dense", dense, np.ndarray, {})
        if len(dense) != self.width:
            raise ValueError(f"cannot multiply shape {self.shape} by shape {dense.shape}")
        return core.multiply(self._arrays, dense, thread_count(threads))


def principal_axes(matrix: Floats, threads: int | None) -> tuple[Doubles, Doubles]:
    """A tall matrix's singular values, largest first, and its right singular vectors as columns.

    A value too small to be told from rounding is given as 0.
    """
    precise = matrix.astype(np.float64)
    squares, axes = np.linalg.eigh(kernels.matmul(precise.T, precise, threads=threads))
    squares[squares <= _NEGLIGIBLE * squares[-1]] = 0
    return np.sqrt(squares[::-1]), axes[:, ::-1]


def _orthonormal(matrix: Floats, threads: int | None) -> Floats:
    """A basis of the columns' span, and then columns of zeros."""
    lengths, axes = principal_axes(matrix, threads)
    scales = np.reciprocal(lengths, out=lengths, where=lengths > 0)
    return kernels.matmul(matrix, (axes * scales).astype(np.float32), threads=threads)


def truncated_svd(
    matrix: SparseMatrix,
    rank: int,
    *,
    iterations: int,
    seed: int,
    threads: int | None = None,
    progress: bool | None = None,
) -> tuple[Floats, Floats]:
    """The first left singular vectors, as columns, and their singular values.

    This is subspace iteration from a random start (Halko et al. 2011, algorithm 4.4), with some
    columns to spare. Past the matrix's own rank, vectors and values are zeros.
    """
    width = -(-(rank + max(10, rank // 5)) // _LINE) * _LINE
    transposed = matrix.transposed(threads)
    right = np.random.default_rng(seed).random((matrix.width, width), np.float32)
    right -= 0.5
    with Bar("SVD", iterations + 1, progress, " passes") as bar:
        for _ in range(iterations + 1):
            left = _orthonormal(matrix.times(right, threads), threads)
            right = transposed.times(left, threads)
            bar.update(1)
    values, axes = principal_axes(right, threads)
    rotation = (axes * (values > 0))[:, :rank].astype(np.float32)
    return kernels.matmul(left, rotation, threads=threads), values[:rank].astype(np.float32)
