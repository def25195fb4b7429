import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import nn
from nextword.nn import layers
from support.networks import NETWORKS, VECTORS, build


@pytest.mark.numeric
@pytest.mark.parametrize("name", NETWORKS)
def test_gradients(name):
    model, x = build(nn, name, seed=3)
    assert nn.check_gradients(lambda *_: model(x), model.weights, step=1e-3) <= 1e-2


@pytest.mark.parametrize("name", NETWORKS)
def test_training_goes_on_unchanged_after_saving_and_pickling(name, tmp_path):
    model, x = build(nn, name, seed=0)
    y = np.ones_like(model.predict(x))
    model.compile(
        nn.optimizers.Adam(nn.optimizers.schedules.CosineDecay(0.1, 5)), "mse", metrics=["mae"]
    )
    model.fit(x, y, verbose=0)
    model.save(tmp_path / "model.nw")
    models = [model, nw.load(tmp_path / "model.nw"), pickle.loads(pickle.dumps(model))]
    first, *others = (m.fit(x, y, epochs=3, shuffle=False, verbose=0).history for m in models)
    assert others == [first, first]


@pytest.mark.parametrize(
    "reader",
    [
        lambda: layers.LSTM(3),
        lambda: layers.SimpleRNN(3, go_backwards=True),
        lambda: layers.Bidirectional(layers.LSTM(3), "mul"),
        layers.GlobalAveragePooling1D,
        layers.GlobalMaxPooling1D,
    ],
)
def test_padding_changes_nothing(reader):
    model = nn.Sequential([layers.Embedding(9, 4, mask_zero=True), reader()], seed=0)
    padded = model.predict([[0, 0, 3, 5, 1], [3, 5, 1, 0, 0], [3, 0, 5, 0, 1], [0] * 5])
    np.testing.assert_allclose(padded[:3], model.predict([[3, 5, 1]] * 3), atol=1e-7)
    assert not padded[3].any()


def test_dropout_acts_only_in_training():
    layer, ones = layers.Dropout(0.5), np.ones((100, 100))
    assert layer(ones).numpy().all()
    assert (layer(ones, training=True).numpy() == 0).mean() == pytest.approx(0.5, abs=0.05)


def test_first_weights():
    lstm = layers.LSTM(5)
    lstm(np.zeros((1, 2, 3)))
    _, recurrent, bias = lstm.get_weights()
    np.testing.assert_allclose(recurrent @ recurrent.T, np.eye(5), atol=1e-6)
    assert bias.tolist() == [0] * 5 + [1] * 5 + [0] * 10
    given = layers.Embedding(2, 2, weights=[[[1, 2], [3, 4]]])
    assert given([[1]]).numpy().tolist() == [[[3, 4]]]


class Gated(nn.Layer):
    def __init__(self, units, **layer):
        super().__init__(**layer)
        self.inner = [layers.Dense(units), layers.Dropout(0.5)]
        self.units = units

    def build(self, input_shape):
        self.gate = self.add_weight((input_shape[-1], self.units))

    def call(self, x):
        return self.inner[1](self.inner[0](x)) * (x @ self.gate).sigmoid()


def test_a_layer_of_ones_own_trains_and_saves(tmp_path):
    model, twin = (nn.Sequential([Gated(2, input_dim=5)], seed=0) for _ in range(2))
    assert [w.shape for w in model.weights] == [(5, 2), (5, 2), (2,)]
    np.testing.assert_array_equal(model.predict(VECTORS), twin.predict(VECTORS))
    assert not model(VECTORS, training=True).numpy().all()
    model.compile("adam", "mse")
    model.fit(VECTORS, VECTORS[:, :2], verbose=0)
    assert all((a != b).any() for a, b in zip(model.get_weights(), twin.get_weights(), strict=True))
    model.save(tmp_path / "m.nw")
    np.testing.assert_array_equal(
        nw.load(tmp_path / "m.nw").predict(VECTORS), model.predict(VECTORS)
    )


class Scaled(nn.Layer):
    def build(self, input_shape):
        self.scale = self.add_weight((1,), "ones", trainable=False)
        self.parts = {"pair": [(layers.Dense(1, use_bias=False),)]}

    def call(self, x):
        return self.parts["pair"][0][0](x) * self.scale


def test_nested_layers_train_and_a_fixed_weight_does_not():
    model = nn.Sequential([Scaled(input_dim=5)], seed=0)
    model.compile("sgd", "mse")
    before = model.get_weights()
    model.fit(VECTORS, VECTORS[:, 0], verbose=0)
    assert [(a != b).any() for a, b in zip(before, model.get_weights(), strict=True)] == [0, 1]


def layer_of(call, base=nn.Layer):
    return type("Mine", (base,), {"call": call})()


@pytest.mark.parametrize("outer", [False, True])
@pytest.mark.parametrize("inner", [None, False, True])
def test_an_inner_layer_trains_as_told_or_else_as_the_outer_one_does(outer, inner):
    layer = layer_of(lambda self, x: layers.Dropout(0.5)(x, training=inner))
    first, second = (layer(np.ones((1, 99)), training=outer).numpy() for _ in range(2))
    assert (first != second).any() == (outer if inner is None else inner)


def test_a_layer_of_ones_own_can_ask_for_the_mask():
    real = layer_of(lambda self, x, mask=None: x * mask[:, :, None])
    model = nn.Sequential([layers.Embedding(3, 1, "ones", mask_zero=True), real])
    assert model.predict([[2, 0, 1]]).ravel().tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: layers.Dense(0), "units must be at least 1"),
        (lambda: layers.Dense(1, "gelu"), "'gelu' is not one of linear"),
        (lambda: layers.Dense(1, kernel_initializer="xavier"), "'xavier' is not one of"),
        (lambda: layers.Dense(1, kernel_constraint="non_neg"), "kernel_constraint"),
        (lambda: layers.LSTM(1, stateful=True), "LSTM has no option stateful"),
        (lambda: layers.LSTM(1)(np.ones((1, 0, 1))), "at least one step"),
        (lambda: layers.LSTM(1, "relu"), "must be tanh"),
        (lambda: layers.LSTM(1)(VECTORS), r"takes \(batch, steps, features\), not \(None, 5\)"),
        (lambda: layers.Conv1D(1, 4)(np.ones((1, 3, 1))), "4 steps does not fit a sequence of 3"),
        (lambda: layers.Embedding(3, 2)([[3]]), "id 3 is out of range: there are 3"),
        (lambda: layers.Embedding(3, 2)([[0.5]]), "0.5 is not a whole number"),
        (lambda: layers.Dense(1).set_weights([[[1]]]), "to build it"),
        (lambda: layer_of(lambda self, x: x, layers.Flatten), "Mine.call would never run"),
        (lambda: layer_of(lambda self, x: x, nn.losses.MeanSquaredError), "would never run"),
        (lambda: layer_of(lambda self, x: x.numpy())([1]), "Mine.call returned ndarray"),
    ],
)
def test_misuse_says_what_is_wrong(misuse, message):
    with pytest.raises((ValueError, TypeError), match=message):
        misuse()
