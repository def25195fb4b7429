"""Opening a saved model of any kind."""

import os
from typing import Any

from nextword import storage
from nextword.files import FilePath
from nextword.lm import LanguageModel
from nextword.model import unpack
from nextword.text.tokenizer import Splitter


def load(
    path: FilePath, *, tokenizer: Splitter | None = None, lowercase: bool | None = None
) -> Any:
    """Opens a model file. Loading runs no code from the file.

    Args:
        path: What a model's `save` wrote.
        tokenizer: The callable that a language model was trained with; a file cannot hold one.
        lowercase: Whether a language model lowers the case of the text that it is given.
    """
    state = storage.read(path)
    try:
        model = unpack(state)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{os.fspath(path)} holds no valid model: {error}") from error
    if tokenizer is not None or lowercase is not None:
        if not isinstance(model, LanguageModel):
            raise ValueError(f"{os.fspath(path)} is no language model, so it takes no tokenizer")
        model._supply_tokenizer(tokenizer, lowercase)
    return model
