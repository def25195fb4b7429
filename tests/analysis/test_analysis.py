import functools

import numpy as np
import pytest
from matplotlib.figure import Figure

import nextword as nw
from nextword import analysis, nn, plot
from nextword.nn.layers import LSTM, Dense, Embedding, Input, SimpleRNN
from support.tagged import tagged
from support.texts import sentences

TEXT, SENTENCE = sentences(300), "the cat sat on the zebra"


@functools.cache
def trained(cell="lstm", **settings):
    small = {"embedding": 12, "hidden": 16, "epochs": 4, "learning_rate": 0.03, "threads": 1}
    return nw.RecurrentLM(cell=cell, **small | settings).fit(TEXT)


def by_hand(model, words, without=None):
    """Each layer's hidden states, and the next word's log probabilities, in float64."""
    w = {name: array.astype(float) for name, array in model.get_weights().items()}
    x, layers = w["embedding"][model.vocabulary.encode(["</s>", *words])], []
    for layer in range(model.layers):
        h, c, states = np.zeros(16), np.zeros(16), []
        for row in x @ w[f"layer{layer}.input"] + w[f"layer{layer}.bias"]:
            z = row + h @ w[f"layer{layer}.recurrent"]
            if model.cell == "lstm":
                i, f, _, o = np.split(1 / (1 + np.exp(-z)), 4)
                c = f * c + i * np.tanh(z[32:48])
            h = o * np.tanh(c) if model.cell == "lstm" else np.tanh(z)
            h = h * [(layer, unit) != without for unit in range(16)]
            states.append(h)
        layers.append(x := np.array(states))
    logits = w["embedding"] @ (x[-1] @ w["projection"]) + w["output.bias"]
    return layers, logits - np.logaddexp.reduce(logits)


@pytest.mark.parametrize("layer", [0, 1, -1])
@pytest.mark.parametrize("cell", ["lstm", "elman"])
def test_states_are_those_after_each_word(cell, layer):
    model = trained(cell, layers=2)
    activity = analysis.trace(model, SENTENCE, layer=layer)
    assert activity.words == SENTENCE.split()
    assert np.allclose(activity.hidden, by_hand(model, activity.words)[0][layer][1:], atol=1e-5)
    assert (activity.cell is None) == (not activity.gates) == (cell == "elman")
    text = ["a bird", "", SENTENCE, "the"]
    each = [analysis.trace(model, sentence, layer=layer).hidden for sentence in text]
    assert np.allclose(analysis.hidden_states(model, text, layer=layer), np.vstack(each), atol=1e-6)


def test_the_gates_make_the_states():
    activity = analysis.trace(trained(layers=2), SENTENCE)
    gates, cell = activity.gates, activity.cell
    added = gates["input"] * gates["candidate"]
    assert np.allclose(cell[1:], gates["forget"][1:] * cell[:-1] + added[1:], atol=1e-5)
    assert np.allclose(activity.hidden, gates["output"] * np.tanh(cell), atol=1e-5)


@pytest.mark.parametrize("gain", [0.5, 1.5])
def test_a_linear_net_scales_the_gradient_by_its_gain_at_each_step(gain):
    model = nn.Sequential([Embedding(5, 3, mask_zero=True), SimpleRNN(3, None), Dense(1)])
    x = np.array([[0, 0, 1, 2, 3, 4, 0], [1, 2, 3, 4, 1, 0, 0]])
    model.predict(x)
    model.layers[1].set_weights([np.eye(3), gain * np.eye(3), np.zeros(3)])
    assert np.allclose(analysis.gradient_by_distance(model, x), gain ** np.arange(5))
    assert len(analysis.gradient_by_distance(model, x, distance=2)) == 3
    assert all(weight.grad is None and weight.requires_grad for weight in model.weights)


@pytest.mark.parametrize("continuous", [False, True])
def test_a_language_models_gradient_is_that_of_the_same_layer_in_a_stack(continuous):
    model, line = trained(continuous=continuous), "the old dog sat on a mat"
    weights = model.get_weights()
    stack = nn.Sequential([Input((None,)), Embedding(*weights["embedding"].shape), LSTM(16)])
    names = "embedding", "layer0.input", "layer0.recurrent", "layer0.bias"
    stack.set_weights([weights[name] for name in names])
    ids = model.vocabulary.encode(["</s>", *line.split()])
    expected = analysis.gradient_by_distance(stack, ids[None])
    assert np.allclose(analysis.gradient_by_distance(model, [line]), expected, rtol=1e-4)
    assert len(analysis.gradient_by_distance(model, [line] * 5, distance=20)) == (8, 21)[continuous]


def test_the_lstm_recalls_a_symbol_from_100_steps_back_and_the_elman_net_does_not():
    lstm, elman = (analysis.recall(cell, threads=1) for cell in ("lstm", "elman"))
    assert lstm.accuracy > 0.8
    assert elman.accuracy < 0.7
    assert lstm.before[100] > 1e-3 * lstm.before[0]
    assert elman.before[100] < 1e-8 * elman.before[0]
    assert analysis.recall("elman", 3, steps=200).accuracy > 0.95
    exploding = analysis.recall("elman", gain=4, steps=1).before
    assert exploding[100] > 100 * exploding[0]


def test_a_probe_finds_what_training_put_there():
    train, test = tagged(600), tagged(100, seed=1)
    model = nw.RecurrentLM(embedding=4, hidden=4, epochs=10, learning_rate=0.05, threads=1)
    model.fit([words for words, _ in train])
    marked = [[(w, [x in ("the", "to") for x in w]) for w, _ in d] for d in (train, test)]
    result = analysis.probe(model, *marked)
    assert result.accuracy > 0.99
    assert result.accuracy > result.untrained + 0.05
    assert result.majority == np.mean([not tag for _, tags in marked[1] for tag in tags])


def test_correlated_units_are_ranked_by_pearsons_r():
    random = np.random.default_rng(0)
    flags, states = random.random(200) < 0.3, random.normal(size=(200, 6))
    states[:, 4] -= 3 * flags
    states[:, 1] += flags
    states[:, 0] = 0
    found = analysis.correlated_units(states, flags, k=2)
    assert found == [
        (u, pytest.approx(np.corrcoef(states[:, u], flags)[0, 1], 1e-4)) for u in (4, 1)
    ]


def test_removing_a_word_from_a_bigrams_context():
    model = nw.NgramLM(order=2, smoothing="laplace").fit(["a b c", "b c", "a a"])
    result = analysis.ablate_words(model, "a b")
    assert (result.target, result.removed) == ("c", ["a", "b"])
    size = len(model.vocabulary)
    assert result.log_prob == pytest.approx(np.log(3 / (2 + size)))
    assert result.effects == pytest.approx([0, np.log(1 / (3 + size)) - result.log_prob], abs=1e-6)


@pytest.mark.parametrize("layer", [0, 1])
@pytest.mark.parametrize("cell", ["lstm", "elman"])
def test_removing_a_unit(cell, layer):
    model, words = trained(cell, layers=2), ["the", "cat", "sat"]
    result, on = (
        analysis.ablate_units(model, words, "on", layer=layer),
        model.vocabulary.index("on"),
    )
    assert result.log_prob == pytest.approx(np.log(model.distribution(words)[on]), abs=1e-4)
    expected = [by_hand(model, words, (layer, unit))[1][on] for unit in result.removed]
    assert np.allclose(result.log_prob + result.effects, expected, atol=1e-4)


def test_the_pictures_hold_the_numbers():
    def axes():
        return Figure().add_subplot()

    activity = analysis.trace(trained(), "the $5 $ cat")
    ax = plot.heat_map(activity.words, activity.hidden, units=[3, 1], ax=axes())
    assert np.allclose(ax.images[0].get_array(), activity.hidden[:, [3, 1]].T)
    assert [label.get_text() for label in ax.get_xticklabels()] == activity.words
    ax.figure.draw_without_rendering()
    ax = plot.gradient_sizes({"a": [1, 0.1, 0], "b": [1, 10]}, ax=axes())
    assert (ax.get_yscale(), list(ax.lines[1].get_ydata())) == ("log", [1, 10])
    ablation = analysis.Ablation("x", -1, ["a", "b", "c"], np.array([-2, 0.1, 1]))
    assert [bar.get_height() for bar in plot.effects(ablation, count=2, ax=axes()).patches] == [
        -2,
        1,
    ]
    bars = plot.probe_accuracies(analysis.Probe(0.9, 0.7, 0.2), ax=axes()).patches
    assert [bar.get_height() for bar in bars] == [0.2, 0.7, 0.9]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: analysis.trace(nw.NgramLM(), "a"), TypeError, "a RecurrentLM, not a NgramLM"),
        (lambda m: analysis.trace(nw.RecurrentLM(), "a"), RuntimeError, "not trained yet"),
        (lambda m: analysis.trace(m, "a", layer=1), ValueError, "layer must be at least -1 and"),
        (lambda m: analysis.hidden_states(m, "a b"), TypeError, "a list of sentences"),
        (lambda m: analysis.ablate_words(m, "a", "zebra"), ValueError, "'zebra' is not in the"),
        (lambda m: analysis.correlated_units([[1], [2]], [1]), ValueError, "a flag for each row"),
        (lambda m: analysis.correlated_units([[1], [2]], [1, 1]), ValueError, "not all the same"),
        (lambda m: analysis.gradient_by_distance(nn.Sequential(), []), ValueError, "an LSTM"),
        (lambda m: analysis.probe(m, *[[("qq zz", "X Y")]] * 2), ValueError, "words are unknown"),
        (lambda m: plot.heat_map(["a"], np.eye(2)), ValueError, "a row of values for each"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(trained())
