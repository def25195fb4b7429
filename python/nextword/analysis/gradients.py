"""How the gradient shrinks or grows on its way back through time (Bengio et al. 1994)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextword._core.nn import Tensor
from nextword.analysis.opened import Opened
from nextword.arrays import Doubles, Floats
from nextword.estimator import check_value, seeded
from nextword.lm import RecurrentLM
from nextword.nn import Sequential
from nextword.nn.context import running
from nextword.nn.layers import LSTM, SimpleRNN
from nextword.nn.layers.base import Pass
from nextword.nn.training import frozen
from nextword.sequence.batches import Sequences, by_length, offsets_of
from nextword.text import Text
from nextword.text.corpus import require_words

_SEQUENCES = 128


def gradient_by_distance(
    model: RecurrentLM | Sequential, data: Any, *, distance: int = 100, seed: int = 0
) -> Doubles:
    """Element d is how much the last hidden state depends on the input d steps before it.

    It is the length of the gradient of that state, along a random direction, with respect to
    the input vector: the median over up to 128 sequences. The model does not change.

    Args:
        model: A recurrent language model, or a network with `SimpleRNN` or `LSTM` layers.
        data: Text for the one, and a batch of inputs for the other.
        distance: The furthest to look. The result is shorter if the sequences are.
        seed: Fixes the directions.
    """
    check_value("distance", distance, int, {"at least": 1})
    random = seeded(seed)
    if isinstance(model, Sequential):
        gradient, real = _through_layers(model, data, random)
    else:
        gradient, real = _through_language_model(Opened.of(model), data, distance, random)
    sizes = np.linalg.norm(gradient.astype(np.float64), axis=-1)
    sizes[np.isnan(sizes)] = np.inf  # what an overflow leaves
    away = np.where(real, real.sum(0) - 1 - np.arange(len(real))[:, None], -1)
    return np.array([np.median(sizes[away == d]) for d in range(min(distance + 1, len(real)))])


def _pull(last: Tensor, x: Tensor, random: "np.random.Generator") -> Floats:
    directions = random.standard_normal(last.shape)
    (last * (directions / np.linalg.norm(directions, axis=1, keepdims=True))).sum().backward()
    gradient: Floats = x.grad
    return gradient


def _through_language_model(
    opened: Opened, text: Text, distance: int, random: "np.random.Generator"
) -> tuple[Floats, NDArray[np.bool_]]:
    """Over the longest lines; or, if the model carries its state on, over runs of text."""
    corpus = require_words(opened.model._encode(text), "text")
    offsets, run = corpus.offsets, min(distance + 1, len(corpus.ids))
    if opened.model.continuous:
        offsets = offsets_of([run] * (len(corpus.ids) // run))
    sequences = Sequences(np.roll(corpus.ids, 1), offsets)
    rows = by_length(sequences.lengths, sequences=_SEQUENCES, tokens=_SEQUENCES * 4 * run)[0]
    batch = sequences.batch(rows)
    with opened.running(gradients=True):
        x = Tensor(opened.embed(batch.values), requires_grad=True)
        return _pull(opened.read(x, batch.real)[1].final()[0], x, random), batch.real


def _through_layers(
    model: Sequential, data: Any, random: "np.random.Generator"
) -> tuple[Floats, NDArray[np.bool_]]:
    """From the first recurrent layer's input to the last one's output."""
    places = [i for i, layer in enumerate(model.layers) if isinstance(layer, SimpleRNN | LSTM)]
    if not places or any(getattr(layer, "go_backwards", False) for layer in model.layers):
        raise ValueError(
            "the model needs a SimpleRNN or an LSTM layer, and none that goes backwards"
        )
    given: Any = model._accept(np.asarray(data)[:_SEQUENCES])
    run = Pass(random)
    with running(threads=model.threads, gradients=True), frozen(model.weights, []):
        for layer in model.layers[: places[0]]:
            given = layer.run(given, run)
        y = x = Tensor(given.numpy(), requires_grad=True)
        real = np.ones(x.shape[:2], np.bool_) if run.mask is None else run.mask
        for layer in model.layers[places[0] : places[-1] + 1]:
            y = layer.run(y, run)
        gradient = _pull(y[:, -1] if len(y.shape) == 3 else y, x, random)
    order = np.argsort(~real, axis=1, kind="stable")  # moves any padding to the end
    gradient, real = np.take_along_axis(gradient, order[..., None], 1), np.sort(real)[:, ::-1]
    steps = real.sum(1).max()
    return gradient.swapaxes(0, 1)[:steps], real.T[:steps]
