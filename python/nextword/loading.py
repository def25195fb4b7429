"""Opening a saved model of any kind."""

import os
from typing import Any

from nextword import checkpoint, storage
from nextword.estimator import Estimator
from nextword.files import FilePath
from nextword.lm import NgramLM
from nextword.model import Model, unpack
from nextword.text.tokenizer import Splitter

# What an entry of the wrong type or size may cause, before any check of ours sees it.
_MALFORMED = ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError


def load(
    path: FilePath,
    *,
    tokenizer: Splitter | None = None,
    lowercase: bool | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Opens a model file or an ARPA file. Loading runs no code from the file.

    Args:
        path: What a model's `save` wrote, or an ARPA file, which may be compressed.
        tokenizer: How the model splits text. A model file cannot hold a callable, nor an ARPA
            file any setting.
        lowercase: Whether it lowers the case of the text that it is given.
        threads: The model's setting, which no file holds. It applies to reading ARPA too.
        progress: Likewise.
    """
    Estimator(threads=threads, progress=progress)  # checks them
    if storage.is_compressed_model_file(path):
        raise ValueError(f"{os.fspath(path)} is a compressed model file; decompress it first")
    is_saved = storage.is_model_file(path)
    model = _saved_model(path) if is_saved else NgramLM._from_arpa(path, threads, progress)
    if isinstance(model, Estimator):
        model.set_params(threads=threads, progress=progress)
    if tokenizer is not None or lowercase is not None:
        if not hasattr(model, "_supply_tokenizer"):
            raise ValueError(f"{os.fspath(path)} is no language model, so it takes no tokenizer")
        model._supply_tokenizer(tokenizer, lowercase)
    return model


def _saved_model(path: FilePath) -> Model:
    state = storage.read(path)
    if state.get("kind") == checkpoint.KIND:
        raise ValueError(
            f"{os.fspath(path)} is a checkpoint, and no model; repeat its training to finish it"
        )
    try:
        return unpack(state)
    except MemoryError as error:
        raise MemoryError(f"{os.fspath(path)} cannot be loaded: {error}") from error
    except _MALFORMED as error:
        raise ValueError(f"{os.fspath(path)} holds no valid model: {error}") from error
