"""The restricted Boltzmann machine."""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword import kernels
from nextword._core import tapeless as core
from nextword.arrays import Doubles, Floats
from nextword.estimator import Estimator, check_value, not_fitted, seeded, setting
from nextword.model import Model
from nextword.nn.examples import as_probabilities, require_examples
from nextword.nn.training import require_finite
from nextword.progress import Bar
from nextword.sharing import undisturbed
from nextword.storage import State
from nextword.workspace import require_room

_INITIAL_SCALE = 0.01


@dataclasses.dataclass
class _Machine:
    weights: Floats
    visible_bias: Floats
    hidden_bias: Floats
    chains: Floats  # the hidden states of the persistent chains
    epochs: int = 0

    def arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.weights, self.visible_bias, self.hidden_bias, self.chains


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class RBM(Estimator, Model):
    """Binary visible units v and hidden units h, with P(v, h) ∝ exp(v W h + b v + c h).

    An input between 0 and 1 is the probability that its unit is on. The same seed and number of
    threads give the same model.
    """

    kind: ClassVar[str] = "rbm"

    hidden: int = setting(256, "Hidden units.", at_least=1, at_most=1 << 20)
    learning_rate: float = setting(0.05, "The step along a batch's mean gradient.", above=0)
    batch_size: int = setting(10, "Examples, and Gibbs chains, in each step.", at_least=1)
    epochs: int = setting(10, "Passes over the examples.", at_least=1, at_most=1 << 30)
    k: int = setting(1, "Gibbs steps for each update.", at_least=1, at_most=1 << 30)
    persistent: bool = setting(True, "Keep the chains going, or restart them from each batch.")
    mask: np.ndarray[Any, Any] | Sequence[Any] | None = setting(
        None, "Which connections exist: booleans of shape (visible, hidden)."
    )
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __post_init__(self) -> None:
        self._machine: _Machine | None = None

    @property
    def weights(self) -> Floats:
        """W, of shape (visible, hidden). Writing to it, or to a bias, changes the model."""
        return self._require_trained().weights

    @property
    def visible_bias(self) -> Floats:
        """b."""
        return self._require_trained().visible_bias

    @property
    def hidden_bias(self) -> Floats:
        """c."""
        return self._require_trained().hidden_bias

    def fit(self, x: ArrayLike) -> Self:
        """Trains from the start by contrastive divergence, and returns the model."""
        rows = require_examples(as_probabilities(x))
        self._machine = self._train(self._untrained(rows), rows)
        return self

    def partial_fit(self, x: ArrayLike) -> Self:
        """Trains for `epochs` more, and returns the model."""
        if self._machine is None:
            return self.fit(x)
        if self.hidden != len(self.hidden_bias):
            raise ValueError(
                f"hidden is {self.hidden}, but the model was trained with {len(self.hidden_bias)}; "
                "set it back, or call fit to start afresh"
            )
        machine = copy.deepcopy(self._machine)
        self._machine = self._train(machine, require_examples(self._visible(x)))
        return self

    @undisturbed
    def transform(self, x: ArrayLike) -> Floats:
        """P(h = 1 | v) = sigmoid(c + v W) for each row: the learned features."""
        return self._up(self._visible(x))

    @undisturbed
    def reconstruct(self, x: ArrayLike) -> Floats:
        """P(v = 1 | h) = sigmoid(b + W h), with h = `transform(x)`."""
        return self._down(self.transform(x))

    @undisturbed
    def gibbs(self, x: ArrayLike, steps: int = 1, seed: int | None = None) -> Floats:
        """Runs a chain from each row, drawing h and then v in each step, and returns the last v."""
        return self._run_chains(self._visible(x), steps, seeded(seed))

    @undisturbed
    def sample(self, count: int = 1, steps: int = 1000, seed: int | None = None) -> Floats:
        """Draws rows of 0s and 1s from the model, each by a chain of its own."""
        check_value("count", count, int, {"at least": 0, "below": 2**31})
        rng = seeded(seed)
        all_off = np.zeros((count, len(self.hidden_bias)), np.float32)
        return self._run_chains(_draw(self._down(all_off), rng), steps, rng)

    @undisturbed
    def free_energy(self, x: ArrayLike) -> Doubles:
        """F(v) = -b v - sum(softplus(c + v W)) for each row, so that P(v) ∝ exp(-F(v))."""
        rows = self._visible(x)
        terms = np.logaddexp(0, self._affine(rows, self.weights, self.hidden_bias))
        energies: Doubles = -terms.sum(axis=1, dtype=np.float64) - rows @ self.visible_bias
        return energies

    @undisturbed
    def pseudo_likelihood(self, x: ArrayLike) -> Doubles:
        """For each row, rounded to 0s and 1s, the sum over i of log P(v[i] | the rest of v)."""
        rows = self._visible(x).round()
        parameters = self.weights, self.visible_bias, self.hidden_bias
        with Bar("pseudo-likelihood", len(rows), self.progress, " examples") as bar:
            return core.pseudo_likelihood(*parameters, rows, self.threads or 0, bar.update)

    def _require_trained(self) -> _Machine:
        if self._machine is None:
            raise not_fitted(self)
        return self._machine

    def _visible(self, x: ArrayLike) -> Floats:
        return as_probabilities(x, len(self.visible_bias))

    def _up(self, visible: Floats) -> Floats:
        return self._sigmoid(self._affine(visible, self.weights, self.hidden_bias))

    def _down(self, hidden: Floats) -> Floats:
        return self._sigmoid(self._affine(hidden, self.weights.T, self.visible_bias))

    def _affine(self, x: Floats, weights: Floats, bias: Floats) -> Floats:
        y = np.empty((len(x), len(bias)), np.float32)
        kernels.matmul(x, weights, out=y, threads=self.threads)
        y += bias
        return y

    def _sigmoid(self, x: Floats) -> Floats:
        kernels.sigmoid(x, out=x, threads=self.threads)
        return x

    def _run_chains(self, visible: Floats, steps: int, rng: np.random.Generator) -> Floats:
        check_value("steps", steps, int, {"at least": 1})
        for _ in range(steps):
            visible = _draw(self._down(_draw(self._up(visible), rng)), rng)
        return visible

    def _untrained(self, rows: Floats) -> _Machine:
        """Small weights, and visible biases that give each unit its frequency in the data."""
        what = f"an RBM of {rows.shape[1]:,} x {self.hidden:,} units"
        require_room(8 * rows.shape[1] * int(self.hidden), what, "lower hidden")
        rng = np.random.default_rng(self.seed)
        weights = _INITIAL_SCALE * rng.standard_normal((rows.shape[1], self.hidden), np.float32)
        on = (rows.sum(axis=0) + 1) / (len(rows) + 2)
        on = on.clip(1e-6, 1 - 1e-6)
        chains = np.zeros((0, self.hidden), np.float32)
        return _Machine(weights, np.log(on / (1 - on)), np.zeros(self.hidden, np.float32), chains)

    def _checked_mask(self, shape: tuple[int, ...]) -> Floats | None:
        if self.mask is None:
            return None
        mask = np.asarray(self.mask)
        if mask.shape != shape:
            raise ValueError(f"mask has shape {mask.shape}, but (visible, hidden) is {shape}")
        if not ((mask == 0) | (mask == 1)).all():
            raise ValueError("mask must hold only True and False, or 1 and 0")
        return mask.astype(np.float32, order="C")

    def _train(self, machine: _Machine, rows: Floats) -> _Machine:
        mask = self._checked_mask(machine.weights.shape)
        if mask is not None:
            machine.weights *= mask
        machine.chains = np.resize(machine.chains, (min(self.batch_size, len(rows)), self.hidden))
        with Bar("rbm", self.epochs * len(rows), self.progress, " examples") as bar:
            for _ in range(self.epochs):
                machine.epochs += 1
                bar.note(epoch=machine.epochs)
                rng = np.random.default_rng([self.seed, machine.epochs])
                core.train_rbm(
                    *machine.arrays(),
                    mask,
                    rows,
                    rng.permutation(len(rows)),
                    k=self.k,
                    persistent=self.persistent,
                    learning_rate=self.learning_rate,
                    seed=rng.integers(1 << 63),
                    threads=self.threads or 0,
                    on_progress=bar.update,
                )
                require_finite(machine.arrays())
        return machine

    def info(self) -> dict[str, Any]:
        settings = self._saved_params() | {"mask": self.mask is not None}
        return {"kind": self.kind, "visible": len(self.visible_bias), **settings}

    def _to_state(self) -> State:
        mask = None if self.mask is None else np.asarray(self.mask, bool)
        return {"params": self._saved_params() | {"mask": mask}, **vars(self._require_trained())}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        names = ("weights", "visible_bias", "hidden_bias", "chains")
        weights, b, c, chains = (state[name].astype(np.float32) for name in names)
        if weights.ndim != 2 or (b.shape, c.shape) != (weights.shape[:1], weights.shape[1:]):
            raise ValueError(
                f"weights of shape {weights.shape} cannot have biases of shapes {b.shape} "
                f"and {c.shape}"
            )
        model = cls(**state["params"])
        model._machine = _Machine(weights, b, c, chains, int(state["epochs"]))
        return model


def _draw(probabilities: Floats, rng: np.random.Generator) -> Floats:
    return (rng.random(probabilities.shape, np.float32) < probabilities).astype(np.float32)
