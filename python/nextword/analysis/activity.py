"""The values that a recurrent language model's units take as it reads."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.analysis.opened import Opened
from nextword.arrays import Floats
from nextword.lm import RecurrentLM
from nextword.progress import Bar
from nextword.sequence.batches import Sequences, by_length
from nextword.text import Sentence

_BATCH_TOKENS = 2048
_GATES = {"input": "sigmoid", "forget": "sigmoid", "candidate": "tanh", "output": "sigmoid"}


@dataclasses.dataclass(frozen=True)
class Activity:
    """One layer's values. Each array has a column for each unit, and row i is after word i.

    Attributes:
        words: The text's words, as the model split them.
        hidden: The hidden state.
        cell: An LSTM's memory: forget * the last cell + input * candidate. None in an Elman net.
        gates: An LSTM's "input", "forget", "candidate" and "output". Empty in an Elman net.
    """

    words: list[str]
    hidden: Floats
    cell: Floats | None
    gates: dict[str, Floats]


def trace(model: RecurrentLM, sentence: Sentence, *, layer: int = -1) -> Activity:
    """The states and the gates of one layer, by default the last, for each word of a sentence."""
    opened = Opened.of(model, layer)
    words, weights, name = opened.words(sentence), opened.weights, f"layer{opened.layer}"
    ids = opened.ids(words)[:, None]
    with opened.running():
        x, encoding = opened.read(Tensor(opened.embed(ids)), np.ones(ids.shape, np.bool_))
        hidden, *cells = (state[:, 0] for state in encoding.directions[0])
        if not cells:
            return Activity(words, hidden.numpy()[1:], None, {})
        sums = ops.dense(x[:, 0], weights[f"{name}.input"], weights[f"{name}.bias"]).numpy()[1:]
        sums += ops.dense(hidden, weights[f"{name}.recurrent"]).numpy()[:-1]
        gates = {
            gate: ops.activate(Tensor(part), function).numpy()
            for (gate, function), part in zip(_GATES.items(), np.hsplit(sums, 4), strict=True)
        }
    return Activity(words, hidden.numpy()[1:], cells[0].numpy()[1:], gates)


def hidden_states(model: RecurrentLM, sentences: Iterable[Sentence], *, layer: int = -1) -> Floats:
    """`trace(...).hidden` for many sentences, end to end: a row for each word."""
    if isinstance(sentences, str):
        raise TypeError("this takes a list of sentences or a Corpus, not a string")
    opened = Opened.of(model, layer)
    return states_of(opened, list(map(opened.words, sentences)))


def states_of(opened: Opened, sentences: list[list[str]]) -> Floats:
    """The chosen layer's state after each word. Each sentence is read from a fresh start."""
    states = np.empty((sum(map(len, sentences)), opened.units), np.float32)
    if not sentences:
        return states
    sequences = Sequences.of([opened.ids(words) for words in sentences])
    with opened.running(), Bar("reading", len(states), opened.model.progress) as bar:
        for rows in by_length(sequences.lengths, tokens=_BATCH_TOKENS):
            batch = sequences.batch(rows)
            _, encoding = opened.read(Tensor(opened.embed(batch.values)), batch.real)
            is_word = batch.real[1:]
            places = (batch.places[1:] - rows - 1)[is_word]  # without the sentences' starts
            states[places] = encoding.states().numpy()[1:][is_word]
            bar.update(len(places))
    return states
