"""Non-negative sparse vectors, whose dimensions can be read."""

import dataclasses
from typing import Self

import numpy as np

from nextword import kernels
from nextword._core import derived as core
from nextword.arrays import Floats
from nextword.estimator import Estimator, check_value, not_fitted, setting
from nextword.progress import Bar
from nextword.vectors.geometry import centred, with_matrix
from nextword.vectors.text_model import require_vectors
from nextword.vectors.word_vectors import WordVectors

# While the atoms still move, codes start from their last values and need not settle.
_SWEEPS_WHILE_LEARNING, _FINAL_SWEEPS = 3, 100


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class SparseVectors(Estimator):
    """Non-negative sparse embedding (Murphy et al. 2012).

    Each word's vector x, centred and at unit length, gets the code a >= 0 that minimises
    `|x - a @ atoms|**2 / 2 + penalty * sum(a) + ridge * |a|**2 / 2`. The atoms have unit length,
    and are learned too. The paper has no ridge; without it, near words often share few atoms.
    """

    dim: int = setting(500, "Numbers in each sparse vector.", at_least=1, at_most=1 << 14)
    penalty: float = setting(0.1, "A higher one gives more zeros.", above=0, below=1)
    ridge: float = setting(1.0, "A higher one gives similar words more similar codes.", at_least=0)
    learn_from: int = setting(20_000, "Learn the atoms from this many first words.", at_least=1)
    iterations: int = setting(15, "Turns at improving the codes and the atoms.", at_least=1)
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __post_init__(self) -> None:
        self._fitted: tuple[WordVectors, Floats] | None = None

    @property
    def vectors(self) -> WordVectors:
        """The codes."""
        return self._require_fitted()[0]

    @property
    def atoms(self) -> Floats:
        """For each dimension, its direction among the dense vectors."""
        return self._require_fitted()[1]

    @property
    def sparsity(self) -> float:
        """The share of zeros in the codes."""
        return 1 - int(np.count_nonzero(self.vectors.matrix)) / self.vectors.matrix.size

    def _require_fitted(self) -> tuple[WordVectors, Floats]:
        if self._fitted is None:
            raise not_fitted(self)
        return self._fitted

    def fit(self, vectors: WordVectors) -> Self:
        """Learns the atoms, gives every word its code, and returns the model."""
        targets = centred(require_vectors(vectors).matrix, self.learn_from)
        codes = np.zeros((len(targets), self.dim), np.float32)
        first_targets, first_codes = targets[: self.learn_from], codes[: self.learn_from]
        if self.dim > len(first_targets):
            raise ValueError(
                f"dim={self.dim} needs at least as many words to learn from, "
                f"and there are {len(first_targets)}; lower it"
            )
        atoms = np.random.default_rng(self.seed).choice(first_targets, self.dim, replace=False)
        total = self.iterations * len(first_targets) + len(targets)
        with Bar("sparse vectors", total, self.progress, " words") as bar:

            def improve(x: Floats, a: Floats, sweeps: int) -> None:
                core.improve_codes(
                    x, atoms, a, self.penalty, self.ridge, sweeps, self.threads or 0, bar.update
                )

            for _ in range(self.iterations):
                improve(first_targets, first_codes, _SWEEPS_WHILE_LEARNING)
                self._improve_atoms(first_targets, first_codes, atoms)
            improve(targets, codes, _FINAL_SWEEPS)
        self._fitted = with_matrix(vectors, codes), atoms
        return self

    def _improve_atoms(self, targets: Floats, codes: Floats, atoms: Floats) -> None:
        """Moves each atom in turn to its best place (Mairal et al. 2010, algorithm 2)."""
        overlaps = kernels.matmul(codes.T, codes, threads=self.threads)
        pulls = kernels.matmul(codes.T, targets, threads=self.threads)
        np.fill_diagonal(overlaps, 0)
        for atom, overlap, pull in zip(atoms, overlaps, pulls, strict=True):
            best = pull - kernels.matmul(overlap, atoms, threads=1)
            if length := np.sqrt(best @ best):
                atom[:] = best / length

    def top_words(self, k: int = 5, *, restrict_vocab: int | None = None) -> list[list[str]]:
        """For each dimension, up to `k` words with the highest values in it.

        `restrict_vocab` takes them from only that many of the first words.
        """
        check_value("k", k, int, {"at least": 1})
        check_value("restrict_vocab", restrict_vocab, int | None, {"at least": 1})
        codes, words = self.vectors.matrix[:restrict_vocab], self.vectors.words
        values, rows = kernels.top_k(codes.T, min(k, len(codes)), threads=self.threads)
        return [[words[row] for row in best[v > 0]] for v, best in zip(values, rows, strict=True)]
