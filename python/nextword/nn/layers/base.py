"""What all layers share."""

import functools
import inspect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, Never

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn import data, initializers, regularizers
from nextword.nn.configurable import Configurable
from nextword.nn.initializers import Initializer
from nextword.nn.regularizers import Regularizer
from nextword.nn.weights import Weight, Weighted
from nextword.workspace import require_room

OpenShape = tuple[int | None, ...]
"""A shape in which None is any size."""


class Pass:
    """One run through the layers, and what travels with the values.

    Attributes:
        training: Whether dropout acts.
        mask: Which (batch, step) entries are real, if some are padding.
        raw: The layer that is to leave out its activation, because the loss includes it.
        random: For layers that are built on the way.
        seeds: For dropout.
    """

    def __init__(self, random: "np.random.Generator", training: bool = False) -> None:
        self.training = training
        self.mask: NDArray[np.bool_] | None = None
        self.raw: Layer | None = None
        self.random = random
        self.seeds: Iterator[int] = itertools.count(
            int(random.integers(1 << 62)) if training else 0
        )


class Input:
    """Tells a `Sequential` the shape of one sample, so that it can build its layers at once."""

    def __init__(self, shape: Sequence[int | None], *, name: str | None = None) -> None:
        if not isinstance(shape, Sequence):
            raise TypeError(f"a shape is a tuple, such as ({shape},), not {shape!r}")
        for size in shape:
            check_value("each size in a shape", size, int | None, {"at least": 1})
        self.shape: OpenShape = tuple(shape)
        self.name = name


class Layer(Weighted, Configurable):
    """For a new layer, make the weights in `build` with `add_weight`, and define `call`.

    Args:
        name: What `summary` calls it.
        trainable: Whether training changes its weights.
        input_shape: In a first layer, the shape of one sample.
        input_dim: The same, for a sample that is a vector.
    """

    supports_masking: bool = False
    """Whether a mask on the input still holds for the output."""

    input_axes: ClassVar[tuple[str, ...] | None] = None
    """The axes after the batch's, if the layer takes only so many."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "call" in vars(cls) and cls.forward is not Layer.forward:
            raise TypeError(
                f"{cls.__name__}.call would never run, since a built-in layer has none; "
                "subclass Layer, and keep the built-in layer in an attribute"
            )

    def __init__(
        self,
        *,
        name: str | None = None,
        trainable: bool = True,
        input_shape: Sequence[int | None] | None = None,
        input_dim: int | None = None,
        **unknown: Never,
    ) -> None:
        if unknown:
            raise TypeError(f"{type(self).__name__} has no option {' or '.join(unknown)}")
        self.name, self.trainable, self.built = name, trainable, False
        shape = input_shape if input_dim is None else (input_dim,)
        self.input = None if shape is None else Input(shape)
        self._own: list[Weight] = []

    def build(self, input_shape: tuple[int, ...]) -> None:
        """Makes the weights. It is called once, with the shape of the first batch."""

    def call(self, x: Tensor) -> Tensor:
        """The layer's output. Add parameters named `training` or `mask` to be given those."""
        raise NotImplementedError(f"{type(self).__name__} must define call(x)")

    def add_weight(
        self,
        shape: Sequence[int],
        initializer: Initializer = "glorot_uniform",
        *,
        regularizer: Regularizer = None,
        trainable: bool = True,
        name: str | None = None,
    ) -> Tensor:
        """A new tensor, saved with the layer. Its name is only for the reader of the code."""
        what = f"a weight of shape {tuple(shape)} in {type(self).__name__}"
        require_room(
            12 * math.prod(map(int, shape)), what, "make the layer smaller"
        )  # float64, then 32
        random = getattr(self, "_random", None) or np.random.default_rng()
        weight = Tensor(initializers.draw(initializer, tuple(shape), random), requires_grad=True)
        self._own.append(Weight(weight, regularizers.get(regularizer), trainable))
        return weight

    def __call__(self, x: ArrayLike | Tensor, training: bool | None = None) -> Tensor:
        """Applies the layer to a batch. Inside another layer, `training` defaults to that one's."""
        outer = _current.get() or Pass(np.random.default_rng())
        if training is None or training == outer.training:
            return self.run(self.accept(x), outer)
        inner = Pass(outer.random, training)
        inner.mask = outer.mask
        y = self.run(self.accept(x), inner)
        outer.mask = inner.mask
        return y

    def accept(self, x: Any) -> data.Batch:
        """Users' data, checked and in the form that `forward` takes."""
        return x if isinstance(x, Tensor) else Tensor(data.as_array(x, "x"))

    def run(self, x: Any, run: Pass) -> Tensor:
        """`forward`, after building the layer if need be."""
        if self.input_axes is not None and len(x.shape) != len(self.input_axes) + 1:
            raise ValueError(
                f"{type(self).__name__} takes (batch, {', '.join(self.input_axes)}), "
                f"not {(None, *x.shape[1:])}; give x those axes, "
                "or give a recurrent layer before it return_sequences=True"
            )
        if not self.built:
            self._random = run.random
            self.build(x.shape)
            self.built = True
        y = self.forward(x, run)
        if not self.supports_masking:
            run.mask = None
        return y

    def forward(self, x: Any, run: Pass) -> Tensor:
        """The built-in layers override this, to see the mask and the rest of the run."""
        token = _current.set(run)
        try:
            told = {name: getattr(run, name) for name in _asked_for(type(self).call)}
            return data.require_tensor(self.call(x, **told), f"{type(self).__name__}.call")
        finally:
            _current.reset(token)

    def family(self, trainable_only: bool = False) -> Iterator["Layer"]:
        """This layer, and the layers in its attributes, directly or in lists or dictionaries."""
        if trainable_only and not self.trainable:
            return
        yield self
        for name, value in vars(self).items():
            if name != "_arguments":
                for layer in _layers_in(value):
                    yield from layer.family(trainable_only)

    def _list_weights(self, trainable_only: bool) -> list[Weight]:
        return weights_of(self.family(trainable_only), trainable_only)


_current: ContextVar[Pass | None] = ContextVar("run", default=None)


@functools.cache
def _asked_for(call: Any) -> set[str]:
    return {"training", "mask"} & inspect.signature(call).parameters.keys()


def _layers_in(value: object) -> Iterator[Layer]:
    if isinstance(value, Layer):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _layers_in(item)


def weights_of(layers: Iterable[Layer], trainable_only: bool) -> list[Weight]:
    """The layers' own weights, each once."""
    own = (weight for layer in dict.fromkeys(layers) for weight in layer._own)
    return [weight for weight in own if weight.trainable or not trainable_only]


def positive(name: str, value: int | Sequence[int]) -> int:
    """A size, which Keras also takes as a tuple of one."""
    size: Any = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    check_value(name, size, int, {"at least": 1, "below": 1 << 30})
    return int(size)
