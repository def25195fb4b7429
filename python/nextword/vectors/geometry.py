"""Scaling, centring and rotating vectors."""

import numpy as np
from numpy.typing import ArrayLike

from nextword import kernels
from nextword.arrays import Floats
from nextword.vectors.word_vectors import WordVectors


def unit_rows(matrix: Floats) -> Floats:
    """Each row at unit length; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", matrix, matrix))[..., np.newaxis]
    lengths[lengths == 0] = 1
    unit: Floats = matrix / lengths
    return unit


def centred(matrix: Floats, first: int | None = None) -> Floats:
    """The rows' directions, less the mean direction of the `first` rows, at unit length again."""
    unit = unit_rows(matrix)
    return unit_rows(unit - unit[:first].mean(axis=0, dtype=np.float64).astype(np.float32))


def with_matrix(vectors: WordVectors, matrix: ArrayLike) -> WordVectors:
    """Other vectors for the same words."""
    return WordVectors(vectors.words, matrix, lowercase=vectors._tokenizer.lowercase)


def best_rotation(x: Floats, y: Floats, threads: int | None) -> Floats:
    """The orthogonal W with the least |x W - y|. It is U V', where x'y is U S V'."""
    u, _, v = np.linalg.svd(kernels.matmul(x.T, y, threads=threads))
    rotation: Floats = u @ v
    return rotation
