"""Trains and measures the models of the table."""

import dataclasses
import functools
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from nextword.cli.compare.splits import Splits
from nextword.lm import Cached, Dynamic, FeedForwardLM, LanguageModel, Mixture, NgramLM, RecurrentLM
from nextword.model import Model
from nextword.text import Corpus
from nextword.vectors import Word2Vec, WordVectors

_M = TypeVar("_M", bound=Model, covariant=True)

_ORDERS = (2, 3, 5)
_NETWORKS: list[tuple[str, float, Callable[..., LanguageModel]]] = [  # and shares of the time left
    ("feed-forward", 0.2, FeedForwardLM),
    ("Elman", 0.25, functools.partial(RecurrentLM, cell="elman")),
    ("LSTM", 1.0, RecurrentLM),
]
_SCORING_SECONDS = 0.25  # a quicker model scores the text again, so that it is timed fairly
_WORD2VEC_TOKENS = 2_000_000  # a shorter text gets more epochs
_WORD2VEC_MOST_EPOCHS = 50


@dataclasses.dataclass(frozen=True)
class Entry(Generic[_M]):
    """A trained model, and the seconds that it took."""

    name: str
    model: _M
    seconds: float


@dataclasses.dataclass(frozen=True)
class Row:
    """A line of the table. Word vectors have no perplexity and no scoring speed."""

    model: str
    perplexity: float | None
    training_seconds: float
    tokens_per_second: float | None
    file_bytes: int


def language_models(
    parts: Splits, neural: dict[str, Any], seconds: float, machine: dict[str, Any]
) -> list[Entry[LanguageModel]]:
    """Each family's models, and last the mixture of the best of each. None sees the test part.

    The neural models share `seconds`, and what one leaves goes to those after it.
    """
    shared = {"vocabulary": parts.train.vocabulary, **machine}
    ngrams = [_train(f"{n}-gram", NgramLM(order=n, **shared), parts.train) for n in _ORDERS]
    networks, left = [], seconds
    for name, share, kind in _NETWORKS:
        model = kind(**neural, **shared, time_limit=max(share * left, 1e-3))
        networks.append(_train(name, model, parts.train, parts.valid))
        left -= networks[-1].seconds
    if neural["continuous"]:
        lstm = networks[-1]
        adapting = [
            _train("cached LSTM", Cached(lstm.model, **machine), parts.valid),
            _train("dynamic LSTM", Dynamic(lstm.model, **machine), parts.valid, parts.train),
        ]
        networks += [dataclasses.replace(e, seconds=lstm.seconds + e.seconds) for e in adapting]
    families = [ngrams, networks]
    best = [min(f, key=lambda e: e.model.evaluate(parts.valid).perplexity) for f in families]
    mixture = Mixture([entry.model for entry in best], **machine)
    mixed = _train(" + ".join(entry.name for entry in best), mixture, parts.valid)
    mixed = dataclasses.replace(mixed, seconds=sum(entry.seconds for entry in [*best, mixed]))
    return [*(entry for family in families for entry in family), mixed]


def word_vectors(train: Corpus, seed: int, machine: dict[str, Any]) -> list[Entry[WordVectors]]:
    """The vectors; or none, from a text that is long enough only for the language models."""
    trainer = Word2Vec(seed=seed, **machine)
    wanted = min(_WORD2VEC_TOKENS // len(train.ids), _WORD2VEC_MOST_EPOCHS)
    trainer.epochs = max(trainer.epochs, wanted)
    try:
        entry = _train("word vectors", trainer, train)
    except ValueError as error:
        warnings.warn(f"no word vectors: {str(error).partition(';')[0]}", stacklevel=1)
        return []
    return [dataclasses.replace(entry, model=trainer.vectors)]


def _train(name: str, model: Any, *texts: Corpus) -> Entry[Any]:
    start = time.perf_counter()
    model.fit(*texts)
    return Entry(name, model, time.perf_counter() - start)


def measure(entry: Entry[Model], test: Corpus) -> Row:
    """A model's row. Scoring is timed from ids, so it leaves out reading the text."""
    perplexity = speed = None
    if isinstance(entry.model, LanguageModel):
        times: list[float] = []
        while sum(times) < _SCORING_SECONDS:
            start = time.perf_counter()
            perplexity = entry.model.evaluate(test).perplexity
            times.append(time.perf_counter() - start)
        speed = len(test.ids) / statistics.median(times)
    with tempfile.TemporaryDirectory() as folder:
        entry.model.save(path := Path(folder, "model.nw"))
        return Row(entry.name, perplexity, entry.seconds, speed, path.stat().st_size)
