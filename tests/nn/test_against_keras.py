"""From the same weights, the same script gives Keras's numbers."""

import os

import numpy as np
import pytest

from nextword import nn
from support.networks import NETWORKS, VECTORS, build

pytestmark = [pytest.mark.external, pytest.mark.filterwarnings("ignore")]


@pytest.fixture(scope="module")
def keras():
    os.environ["KERAS_BACKEND"] = "torch"
    return pytest.importorskip("keras")


def compare(keras, make, x, y, compiled):
    ours, theirs = make(nn), make(keras)
    theirs.set_weights(ours.get_weights())
    for layer in theirs.layers:  # Keras 3.16 drops the mask that these layers compute
        layer.supports_masking |= getattr(layer, "return_sequences", False)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x, verbose=0), atol=1e-5)
    histories = []
    for k, model in [(nn, ours), (keras, theirs)]:
        model.compile(**compiled(k))
        fitted = model.fit(x, y, epochs=4, shuffle=False, verbose=0, validation_split=0.3)
        histories.append(fitted.history)
    assert set(histories[0]) == set(histories[1])
    for name, values in histories[1].items():
        np.testing.assert_allclose(histories[0][name], values, rtol=1e-4, atol=1e-6, err_msg=name)
    for found, expected in zip(ours.get_weights(), theirs.get_weights(), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize("name", NETWORKS)
def test_layers(keras, name):
    model, x = build(nn, name)
    y = np.random.default_rng(1).normal(size=model.predict(x).shape).astype(np.float32)

    def make(k):
        return build(k, name, **({"seed": 0} if k is nn else {}))[0]

    compare(keras, make, x, y, lambda k: {"optimizer": k.optimizers.SGD(0.3), "loss": "mse"})


def classifier(units, activation):
    def make(k):
        layers = [k.Input((5,)), k.layers.Dense(4, "tanh"), k.layers.Dense(units, activation)]
        return k.Sequential(layers, **({"seed": 0} if k is nn else {}))

    return make


LABELS = np.array([0, 2, 1, 1, 0, 2])
ONE_HOT = np.eye(3, dtype=np.float32)[LABELS]

OPTIMIZERS = [
    *(lambda o, name=name: name for name in ("sgd", "adagrad", "rmsprop", "adam", "adamw")),
    lambda o: o.SGD(0.1, 0.9),
    lambda o: o.SGD(0.1, momentum=0.9, nesterov=True, weight_decay=0.1),
    lambda o: o.SGD(0.5, clipnorm=0.1),
    lambda o: o.SGD(0.5, clipvalue=0.02),
    lambda o: o.SGD(0.5, global_clipnorm=0.1),
    lambda o: o.Adagrad(0.1, 0.01),
    lambda o: o.RMSprop(0.01, 0.8, 0.5),
    lambda o: o.Adam(0.05, 0.8, 0.9, 1e-2),
    lambda o: o.AdamW(0.05, 0.3),
    lambda o: o.SGD(o.schedules.ExponentialDecay(0.5, 2, 0.5, staircase=True)),
    lambda o: o.SGD(o.schedules.PolynomialDecay(0.5, 2, 0.1, 2)),
    lambda o: o.SGD(o.schedules.CosineDecay(0.1, 3, 0.2, warmup_target=0.5, warmup_steps=2)),
    lambda o: o.SGD(o.schedules.PiecewiseConstantDecay([1], [0.5, 0.1])),
]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_optimizers(keras, optimizer):
    def compiled(k):
        return {"optimizer": optimizer(k.optimizers), "loss": "mse"}

    compare(keras, classifier(3, None), VECTORS, ONE_HOT, compiled)


@pytest.mark.parametrize(
    ("units", "activation", "y", "loss"),
    [
        (3, None, ONE_HOT, lambda losses: "mae"),
        (1, "sigmoid", LABELS % 2, lambda losses: "binary_crossentropy"),
        (1, "softplus", LABELS % 2, lambda losses: "binary_crossentropy"),
        (3, "softmax", ONE_HOT, lambda losses: "categorical_crossentropy"),
        (3, "softplus", ONE_HOT, lambda losses: "categorical_crossentropy"),
        (3, "softmax", LABELS, lambda losses: "sparse_categorical_crossentropy"),
        (3, None, LABELS, lambda losses: losses.SparseCategoricalCrossentropy(from_logits=True)),
    ],
)
def test_losses_and_accuracy(keras, units, activation, y, loss):
    def compiled(k):
        return {"optimizer": "sgd", "loss": loss(k.losses), "metrics": ["accuracy"]}

    compare(keras, classifier(units, activation), VECTORS, y, compiled)


@pytest.mark.parametrize(
    "name",
    ["glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_normal", "uniform"],
)
def test_initializers(keras, name):
    kernels = []
    keras.utils.set_random_seed(0)
    for k, seed in [(nn, {"seed": 0}), (keras, {})]:
        layer = k.layers.Conv1D(100, 5, kernel_initializer=name)
        kernels.append(k.Sequential([k.Input((5, 200)), layer], **seed).get_weights()[0])
    assert kernels[0].std() == pytest.approx(kernels[1].std(), rel=0.03)
    assert kernels[0].max() == pytest.approx(kernels[1].max(), rel=0.05)
