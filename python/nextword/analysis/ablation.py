"""What a prediction loses without a word or a unit (Li et al. 2016)."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.analysis.opened import Opened
from nextword.arrays import Doubles, Floats, Ids
from nextword.lm import LanguageModel, RecurrentLM
from nextword.text import Sentence, Token
from nextword.text.tokenizer import spelling

_UNITS_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class Ablation:
    """The effects of some removals, one at a time, on one prediction.

    Attributes:
        target: The word that is predicted.
        log_prob: Its log probability with nothing removed.
        removed: The context's words, or the units' numbers.
        effects: The change in that log probability without each: negative where it helped.
    """

    target: str
    log_prob: float
    removed: list[str] | list[int]
    effects: Doubles


def ablate_words(model: LanguageModel, context: Sentence, target: Token | None = None) -> Ablation:
    """Leaves out each word of a sentence's opening. `target` is by default the likeliest next."""
    if not isinstance(model, LanguageModel):
        raise TypeError(f"this needs a language model, not a {type(model).__name__}")
    words = model._settings.opening(context)
    word = _target(model, words, target)
    shorter = [words[:i] + words[i + 1 :] for i in range(len(words))]
    with np.errstate(divide="ignore"):
        log_probs = np.log([model.distribution(each)[word] for each in [words, *shorter]])
    if log_probs[0] == -np.inf:
        raise ValueError(f"the model gives {target!r} no probability here, so it has none to lose")
    return Ablation(
        model.vocabulary[word], float(log_probs[0]), words, log_probs[1:] - log_probs[0]
    )


def ablate_units(
    model: RecurrentLM, context: Sentence, target: Token | None = None, *, layer: int = -1
) -> Ablation:
    """Holds each unit of a layer, by default the last, at 0 while the model reads the context."""
    opened = Opened.of(model, layer)
    words, units = opened.words(context), np.arange(opened.units)
    word, ids = _target(model, words, target), opened.ids(words)
    groups = np.array_split(np.arange(-1, len(units)), 1 + len(units) // _UNITS_AT_ONCE)
    with opened.running():
        parts = [_log_probs(opened, ids, word, group[:, None] != units) for group in groups]
    log_probs = np.concatenate(parts, dtype=np.float64)
    return Ablation(
        model.vocabulary[word], float(log_probs[0]), units.tolist(), log_probs[1:] - log_probs[0]
    )


def _target(model: LanguageModel, words: list[str], target: Token | None) -> int:
    if target is None:
        return int(model.distribution(words).argmax())
    word = model._settings.normalise(spelling(target))
    if word not in model.vocabulary:
        raise ValueError(f"the target {word!r} is not in the model's vocabulary")
    return model.vocabulary.index(word)


def _log_probs(opened: Opened, ids: Ids, word: int, kept: NDArray[np.bool_]) -> Floats:
    """Reads one copy of the context for each row of `kept`, which masks the chosen layer."""
    network, weights = opened.model._trained, opened.weights
    hidden: dict[int, Tensor] = {}
    cell: dict[int, Tensor] = {}
    for vector in opened.embed(ids[:, None]):
        x = Tensor(np.tile(vector, (1, len(kept), 1)))
        for i in range(network.layout["layers"]):
            sums = ops.dense(x, weights[f"layer{i}.input"], weights[f"layer{i}.bias"])
            feedback = weights[f"layer{i}.recurrent"]
            if network.layout["body"] == "lstm":
                x, cells = ops.lstm(sums, feedback, hidden.get(i), cell.get(i))
                cell[i] = cells[0]
            else:
                x = ops.elman(sums, feedback, hidden.get(i))
            x = x * kept if i == opened.layer else x
            hidden[i] = x[0]
    last = ops.dense(x[0], weights["projection"]) if "projection" in weights else x[0]
    return network.output.loss(last, np.full(len(kept), word, np.int32))[1]
