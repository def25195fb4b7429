"""The `kenlm` module's interface: `from nextword.compat import kenlm`. See docs/from-kenlm.md.

As in KenLM, logarithms are to base 10, and text is split at ASCII white space and not normalised.
"""

import copy
import dataclasses
import enum
import os
from pathlib import Path
from typing import Any

import nextword
from nextword._core.kenlm import FullScoreReturn, Scorer, State
from nextword.estimator import check_value
from nextword.files import FilePath
from nextword.lm import NgramLM

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
]

LoadMethod = enum.IntEnum(
    "LoadMethod", "LAZY POPULATE_OR_LAZY POPULATE_OR_READ READ PARALLEL_READ", start=0
)
ARPALoadComplain = enum.IntEnum("ARPALoadComplain", "ALL EXPENSIVE NONE", start=0)


@dataclasses.dataclass(slots=True)
class Config:
    """A model file is mapped, unless `load_method` is `READ` or `PARALLEL_READ`.

    Those copy it into the process, where huge pages speed up look-ups. `arpa_complain` is ignored.
    """

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


class Model(Scorer):
    """An n-gram model from an ARPA file or a model file, or an `NgramLM` as it now stands.

    Attributes:
        order: The length of the longest n-gram.
        path: The file's absolute path, as bytes; empty if there is no file.
        vocabulary: The model's words. KenLM has no such attribute.
    """

    def __init__(self, path: FilePath | bytes | NgramLM, config: Config | None = None) -> None:
        check_value("config", config, Config | None, {})
        if isinstance(path, NgramLM):
            model, self.path = path, b""
        else:
            file = Path(os.fsdecode(path)).absolute()
            model, self.path = _load(file, config or Config()), os.fsencode(file)
        self._source = self.path or copy.copy(model)
        self.order, self.vocabulary = len(model._trie.sizes()), model.vocabulary
        super().__init__(model._trie, model.vocabulary._table, model._start_log_prob)

    def perplexity(self, sentence: str | bytes) -> float:
        """That of one sentence, `</s>` included."""
        total = self.score(sentence)
        words = (sentence.encode() if isinstance(sentence, str) else sentence).split()
        return float(10 ** (-total / (len(words) + 1)))

    def __repr__(self) -> str:
        return f"<Model from {os.fsdecode(self.path).rpartition(os.sep)[2] or 'an NgramLM'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._source,)


LanguageModel = Model


def _load(path: Path, config: Config) -> NgramLM:
    """Fails with `OSError`, which is what KenLM's callers catch."""
    try:
        model = nextword.load(path, progress=None if config.show_progress else False)
    except ValueError as error:
        raise OSError(str(error)) from None
    if not isinstance(model, NgramLM):
        raise OSError(f"{path} is no n-gram model; its kind is {model.kind}")
    if config.load_method in (LoadMethod.READ, LoadMethod.PARALLEL_READ):
        return model._with(copy.deepcopy(model._trie))
    return model
