"""A stack of layers: building it, running it, and its weights. `Sequential` adds training."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nextword._core.nn import Tensor
from nextword.estimator import check_value
from nextword.nn import data
from nextword.nn.context import running
from nextword.nn.layers.base import Input, Layer, OpenShape, Pass, weights_of
from nextword.nn.weights import Weight, Weighted

# Shapes are found by running zeros through. An axis of any size is tried at both of these.
_TRIAL_SIZES = (512, 768)


class Stack(Weighted):
    """Layers that each feed the next."""

    def __init__(
        self,
        layers: Iterable[Layer | Input] = (),
        *,
        name: str = "sequential",
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        check_value("seed", seed, int | None, {"at least": 0})
        check_value("threads", threads, int | None, {"at least": 1, "at most": 4096})
        self.name, self.threads = name, threads
        self.layers: list[Layer] = []
        self._random = np.random.default_rng(seed)
        self._declared: OpenShape | None = None  # of one sample, as the user gave it
        self._seen: OpenShape | None = None  # or as the first data had it
        for layer in layers:
            self.add(layer)

    def add(self, layer: Layer | Input) -> None:
        """Puts a layer on top. It is built at once if the input's shape is known."""
        if isinstance(layer, Input):
            if self.layers or self._declared is not None:
                raise ValueError("an Input goes first, and only once")
            self._declared = layer.shape
            return
        if not isinstance(layer, Layer):
            raise TypeError(f"a Sequential takes layers, not {layer!r}")
        if not self.layers and self._declared is None and layer.input is not None:
            self._declared = layer.input.shape
        if layer.name is None:
            stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(layer).__name__).lower()
            same = sum(type(other) is type(layer) for other in self.layers)
            layer.name = f"{stem}_{same}" if same else stem
        self.layers.append(layer)
        try:
            if self._sample_shape is not None:
                self._build_layers()
        except BaseException:
            self.layers.pop()
            raise

    def build(self, input_shape: Sequence[int | None]) -> None:
        """Makes the weights for batches of this shape, whose first size is the batch's."""
        check_value("input_shape", input_shape, Sequence, {})
        self._declared = Input(input_shape[1:]).shape
        self._build_layers()

    def _build_layers(self) -> None:
        self._trial(_TRIAL_SIZES[0])
        if None in (self._declared or ()):
            try:
                self._trial(_TRIAL_SIZES[1])
            except ValueError as error:
                raise ValueError(
                    f"the shape {self._declared} leaves open a size that the weights depend on; "
                    "give that size, or pool over that axis"
                ) from error

    @property
    def _sample_shape(self) -> OpenShape | None:
        return self._seen if self._declared is None else self._declared

    def _trial(self, any_size: int, sample: OpenShape | None = None) -> list[tuple[int, ...]]:
        """Builds what is not yet built, and returns the shape that each layer gives one sample."""
        sample = self._sample_shape if sample is None else sample
        if sample is None:
            raise ValueError(
                "the model is not built: start it with an Input, or give it data first"
            )
        x: Any = np.zeros([1, *(size or any_size for size in sample)], np.float32)
        run, shapes = Pass(self._random), []
        with running(threads=self.threads, gradients=False):
            for i, layer in enumerate(self.layers):
                x = layer.run(x if i else layer.accept(x), run)
                shapes.append(x.shape[1:])
        return shapes

    def _accept(self, x: Any) -> data.Batch:
        """Checks users' input, and builds the layers from it if nothing else has."""
        if not self.layers:
            raise ValueError("the model has no layers; add some first")
        batch = self.layers[0].accept(x)
        given, declared = batch.shape, self._declared
        if 0 in given[1:]:
            raise ValueError(f"x has shape {given}, so its rows are empty")
        lacks_last_axis = (
            declared is not None and len(batch.shape) == len(declared) and declared[-1] == 1
        )
        if lacks_last_axis or (declared is None and len(batch.shape) == 1):
            batch = batch.reshape(*batch.shape, 1)
        sample = batch.shape[1:]
        if declared is not None and (
            len(sample) != len(declared)
            or any(size not in (None, found) for size, found in zip(declared, sample, strict=True))
        ):
            raise ValueError(f"x has shape {given}, but the model takes {(None, *declared)}")
        seen = self._seen  # of which only the features are fixed; ids have none
        if declared is None and seen and isinstance(batch, Tensor) and sample[-1] != seen[-1]:
            raise ValueError(f"x has shape {given}, but the model was built on {(None, *seen)}")
        if self._sample_shape is None:
            self._trial(0, sample)
            self._seen = sample
        return batch

    def _forward(self, x: Any, run: Pass) -> Tensor:
        run.mask = None
        for layer in self.layers:
            x = layer.run(x, run)
        return x  # type: ignore[no-any-return]

    def __call__(self, x: ArrayLike | Tensor, training: bool = False) -> Tensor:
        """The output for one batch, recorded for `backward`."""
        with running(threads=self.threads):
            return self._forward(self._accept(x), Pass(self._random, training))

    def _family(self, trainable_only: bool = False) -> Iterator[Layer]:
        return iter(dict.fromkeys(m for layer in self.layers for m in layer.family(trainable_only)))

    def _list_weights(self, trainable_only: bool) -> list[Weight]:
        return weights_of(self._family(trainable_only), trainable_only)

    @property
    def trainable(self) -> bool:
        """Whether any layer is. Setting it sets every layer's."""
        return any(layer.trainable for layer in self.layers)

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for layer in self._family():
            layer.trainable = value

    def _output_shapes(self) -> list[OpenShape]:
        return [
            (None, *(a if a == b else None for a, b in zip(*shapes, strict=True)))
            for shapes in zip(*map(self._trial, _TRIAL_SIZES), strict=True)
        ]

    def summary(self, print_fn: Callable[[str], object] = print) -> None:
        """Prints each layer's output shape and its number of weights."""
        rows = [("Layer (type)", "Output shape", "Params")] + [
            (f"{layer.name} ({type(layer).__name__})", str(shape), f"{layer.count_params():,}")
            for layer, shape in zip(self.layers, self._output_shapes(), strict=True)
        ]
        first, second, third = (max(map(len, column)) for column in zip(*rows, strict=True))
        trainable = sum(weight.numpy().size for weight in self.trainable_weights)
        print_fn(f'Model: "{self.name}"')
        for name, shape, count in rows:
            print_fn(f"{name:{first}}   {shape:{second}}   {count:>{third}}")
        print_fn(f"Total params: {self.count_params():,}")
        print_fn(f"Trainable params: {trainable:,}")
