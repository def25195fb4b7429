"""An LSTM language model in plain Python, trained by backpropagation through time.

From the same weights it gives the probabilities of `RecurrentLM(continuous=True)` with tied
embeddings as wide as the layers. It also takes that model's steps, given `optimizer="sgd"`,
`batch_size=1` and `dropout=0`.
"""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from typing import Any, Self

Vector = list[float]
Matrix = list[Vector]


def _sigmoid(z: float) -> float:
    return 0.5 + 0.5 * math.tanh(z / 2)


def _times(matrix: Sequence[Sequence[float]], vector: Vector) -> Vector:
    return [sum(map(mul, row, vector)) for row in matrix]


def _transposed(matrix: Sequence[Sequence[float]]) -> Matrix:
    return [list(column) for column in zip(*matrix, strict=True)]


def _outer_sum(lefts: Matrix, rights: Matrix) -> Matrix:
    """The sum over the steps t of lefts[t][i] * rights[t][j]."""
    columns = _transposed(rights)
    return [_times(columns, row) for row in _transposed(lefts)]


@dataclass
class _Step:
    """What one step of a layer leaves for the backward pass."""

    seen: Vector  # the input, the last hidden state, and a 1 for the bias
    gates: Matrix  # for each unit: i, f, g, o
    cell_before: Vector
    cell: Vector


class _Layer:
    """c = f * c + i * g; h = o * tanh(c). `weights` has a row for each gate of each unit."""

    def __init__(self, weights: Matrix) -> None:
        self.weights, self.units = weights, len(weights) // 4
        self.clear()

    def clear(self) -> None:
        self.hidden, self.cell = [0.0] * self.units, [0.0] * self.units

    def forward(self, inputs: Matrix) -> Matrix:
        self.steps, outputs = [], []
        for x in inputs:
            seen, before = [*x, *self.hidden, 1.0], self.cell
            z = _times(self.weights, seen)
            gates = [
                [_sigmoid(i), _sigmoid(f), math.tanh(g), _sigmoid(o)]
                for i, f, g, o in (z[unit :: self.units] for unit in range(self.units))
            ]
            self.cell = [f * c + i * g for (i, f, g, _), c in zip(gates, before, strict=True)]
            self.hidden = [o * math.tanh(c) for (*_, o), c in zip(gates, self.cell, strict=True)]
            self.steps.append(_Step(seen, gates, before, self.cell))
            outputs.append(self.hidden)
        return outputs

    def backward(self, d_outputs: Matrix) -> tuple[Matrix, Matrix]:
        """The gradients of the weights and of the inputs."""
        n, columns = self.units, _transposed(self.weights)
        d_hidden, d_cell = [0.0] * n, [0.0] * n
        d_zs: Matrix = []
        d_inputs: Matrix = []
        for step, d_output in zip(reversed(self.steps), reversed(d_outputs), strict=True):
            d_z = [0.0] * (4 * n)
            for unit, (i, f, g, o) in enumerate(step.gates):
                squashed, dh = math.tanh(step.cell[unit]), d_hidden[unit] + d_output[unit]
                dc = d_cell[unit] + dh * o * (1 - squashed**2)
                d_z[unit::n] = [
                    dc * g * i * (1 - i),
                    dc * step.cell_before[unit] * f * (1 - f),
                    dc * i * (1 - g**2),
                    dh * squashed * o * (1 - o),
                ]
                d_cell[unit] = dc * f
            d_seen = _times(columns, d_z)
            d_hidden = d_seen[-n - 1 : -1]
            d_zs.insert(0, d_z)
            d_inputs.insert(0, d_seen[: -n - 1])
        return _outer_sum(d_zs, [step.seen for step in self.steps]), d_inputs


class LSTM:
    """p(word) = softmax(embedding[word] . h + bias[word]), where h is the last layer's output.

    `words` must hold `<unk>` and `</s>`. A sentence is a list of words.
    """

    def __init__(self, words: Sequence[str], hidden: int = 32, layers: int = 1, seed: int = 0):
        chance = random.Random(seed)

        def drawn(rows: int, columns: int, limit: float) -> Matrix:
            return [[chance.uniform(-limit, limit) for _ in range(columns)] for _ in range(rows)]

        self._ids = {word: i for i, word in enumerate(words)}
        self._table = drawn(len(words), hidden + 1, 0.1)  # each word's embedding, then its bias
        self._layers = [
            _Layer(drawn(4 * hidden, 2 * hidden + 1, hidden**-0.5)) for _ in range(layers)
        ]
        self.losses: Vector = []

    def set_weights(self, weights: Mapping[str, Any]) -> Self:
        """Takes what `RecurrentLM.get_weights` gives."""
        rows = zip(weights["embedding"], weights["output.bias"], strict=True)
        self._table = [[*map(float, row), float(bias)] for row, bias in rows]
        self._layers = []
        while f"layer{(i := len(self._layers))}.bias" in weights:
            parts = [weights[f"layer{i}.{name}"] for name in ("input", "recurrent", "bias")]
            stacked = [list(map(float, row)) for row in (*parts[0], *parts[1], parts[2])]
            self._layers.append(_Layer(_transposed(stacked)))
        return self

    def token_log_probs(self, sentences: Sequence[Sequence[str]]) -> Vector:
        """The log probability of every word and every `</s>`, read as one passage."""
        ids = self._begin(sentences)
        predictions = map(self._predict, self._read(ids[:-1]))
        return [math.log(p[target]) for p, target in zip(predictions, ids[1:], strict=True)]

    def fit(
        self,
        sentences: Sequence[Sequence[str]],
        *,
        epochs: int = 1,
        bptt: int = 32,
        learning_rate: float = 1.0,
        clip: float = 1.0,
    ) -> Self:
        """Trains on by SGD. The rate rises over the first steps, and falls linearly to 0."""
        tokens = len(self._begin(sentences)) - 1
        step, steps = 0, epochs * math.ceil(tokens / bptt)
        for _ in range(epochs):
            ids, total = self._begin(sentences), 0.0
            for first in range(0, tokens, bptt):
                warmth = min((step + 1) / min(100, math.ceil(steps / 10)), 1)
                rate = learning_rate * warmth * (1 - step / steps)
                total += self._learn(ids[first : first + bptt + 1], rate, clip)
                step += 1
            self.losses.append(total / tokens)
        return self

    def _begin(self, sentences: Sequence[Sequence[str]]) -> list[int]:
        """Clears the memory, and gives the text's ids, with `</s>` standing for `<s>` too."""
        for layer in self._layers:
            layer.clear()
        words = ["</s>", *(word for sentence in sentences for word in (*sentence, "</s>"))]
        return [self._ids.get(word, self._ids["<unk>"]) for word in words]

    def _read(self, ids: Sequence[int]) -> Matrix:
        values = [self._table[i][:-1] for i in ids]
        for layer in self._layers:
            values = layer.forward(values)
        return [[*hidden, 1.0] for hidden in values]

    def _predict(self, vector: Vector) -> Vector:
        logits = _times(self._table, vector)
        top = max(logits)
        weights = [math.exp(logit - top) for logit in logits]
        total = sum(weights)
        return [weight / total for weight in weights]

    def _learn(self, ids: Sequence[int], rate: float, clip: float) -> float:
        """One step on the mean of -log p(each id | those before it). Returns the sum."""
        inputs, targets = ids[:-1], ids[1:]
        vectors = self._read(inputs)
        loss, d_logits = 0.0, []
        for p, target in zip(map(self._predict, vectors), targets, strict=True):
            loss -= math.log(p[target])
            d_logits.append([(q - (word == target)) / len(targets) for word, q in enumerate(p)])

        d_table, columns = _outer_sum(d_logits, vectors), _transposed(self._table)[:-1]
        gradients = [(self._table, d_table)]
        d_values = [_times(columns, d) for d in d_logits]
        for layer in reversed(self._layers):
            d_weights, d_values = layer.backward(d_values)
            gradients.append((layer.weights, d_weights))
        for word, d in zip(inputs, d_values, strict=True):
            d_table[word] = [a + b for a, b in zip(d_table[word], [*d, 0.0], strict=True)]

        norm = math.sqrt(sum(g * g for _, matrix in gradients for row in matrix for g in row))
        rate *= clip / max(norm, clip)
        for weights, gradient in gradients:
            for row, d in zip(weights, gradient, strict=True):
                row[:] = [w - rate * g for w, g in zip(row, d, strict=True)]
        return loss
