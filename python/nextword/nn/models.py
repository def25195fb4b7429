"""The model and its loader, where Keras's scripts look for them."""

import nextword
from nextword.files import FilePath
from nextword.nn.sequential import Sequential

__all__ = ["Sequential", "load_model"]


def load_model(filepath: FilePath) -> Sequential:
    """`nextword.load`, for a file that `Sequential.save` wrote."""
    model = nextword.load(filepath)
    if not isinstance(model, Sequential):
        raise ValueError(
            f"{filepath} holds a {type(model).__name__}, not a Sequential; use nextword.load"
        )
    return model
