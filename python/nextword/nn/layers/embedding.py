"""The layer that looks ids up."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Ids
from nextword.nn import data, initializers
from nextword.nn.initializers import Initializer
from nextword.nn.layers.base import Layer, Pass, positive
from nextword.nn.regularizers import Regularizer


class Embedding(Layer):
    """embeddings[x], from ids of shape (...) to (..., output_dim).

    With `mask_zero`, id 0 is padding: recurrent layers, global pooling and the loss pass over it.
    `weights=[matrix]` starts it from given vectors.

    Weights: embeddings (input_dim, output_dim).
    """

    supports_masking = True

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Initializer = "uniform",
        embeddings_regularizer: Regularizer = None,
        *,
        mask_zero: bool = False,
        input_length: int | None = None,
        weights: Sequence[ArrayLike] | None = None,
        **layer: Any,
    ) -> None:
        super().__init__(**layer, input_dim=input_length)
        self.shape = positive("input_dim", input_dim), positive("output_dim", output_dim)
        self.mask_zero = mask_zero
        self._initializer = initializers.checked(embeddings_initializer)
        self._regularizer = embeddings_regularizer
        if weights is not None:
            self.build(())
            self.built = True
            self.set_weights(weights)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"weights": None}

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.embeddings = self.add_weight(
            self.shape, self._initializer, regularizer=self._regularizer
        )

    def accept(self, x: Any) -> Ids:
        return data.as_ids(data.as_array(x, "x"), self.shape[0], "id")

    def forward(self, x: Ids | Tensor, run: Pass) -> Tensor:
        ids = self.accept(x) if isinstance(x, Tensor) else x
        run.mask = ids != 0 if self.mask_zero and ids.ndim == 2 else None
        return ops.embedding(self.embeddings, ids)
