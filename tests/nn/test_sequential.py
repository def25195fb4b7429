from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from nextword import nn
from nextword.nn import layers

X = np.linspace(-1, 1, 64)


def line(optimizer="sgd", loss="mse", **options):
    model = nn.Sequential([layers.Dense(1, input_dim=1, kernel_initializer="zeros")], seed=0)
    model.compile(optimizer, loss, **options)
    return model


def test_the_classroom_script(capsys):
    keras, x, y = nn, X, X**2
    m = keras.Sequential(seed=0)
    m.add(keras.layers.Dense(64, activation="sigmoid", input_dim=1))
    m.add(keras.layers.Dense(1, activation="linear"))
    m.compile(optimizer="adam", loss="mse")
    h = m.fit(x, y, epochs=100, verbose=2)
    assert h.history["loss"][-1] < h.history["loss"][0]
    assert m.predict(x).shape == (64, 1)
    printed = capsys.readouterr()
    assert printed.out.splitlines()[-1].startswith("Epoch 100/100")
    assert not printed.err


def test_a_hand_worked_step(capsys):
    model = line(nn.optimizers.SGD(0.1), metrics=["mae"])
    history = model.fit([1, 2], [2, 4], verbose=0).history
    assert history == {"loss": [10], "mae": [3]}
    assert [w.item() for w in model.get_weights()] == pytest.approx([1, 0.6])
    assert model.evaluate([1], [2], verbose=0) == pytest.approx([0.16, 0.4])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("loss", ["mse", lambda y, p: (y - p) ** 2])
def test_a_flat_y_never_broadcasts(loss):
    model = line(loss=loss)
    model.set_weights([[[3]], [1]])
    assert model.evaluate(X, 3 * X + 1, verbose=0) == pytest.approx(0, abs=1e-10)


def test_a_function_meets_each_row_with_its_own_target():
    model = nn.Sequential([layers.Activation("linear")])
    model.compile("sgd", lambda y, p: (y - p) ** 2)
    assert model.evaluate([[[1], [1]], [[5], [5]]], [1, 5], verbose=0) == 0


def test_a_last_layer_that_is_used_earlier_too_keeps_its_activation():
    squash = layers.Activation("sigmoid")
    model = nn.Sequential([squash, squash])
    model.compile("sgd", "binary_crossentropy")
    assert model.evaluate([0], [1], verbose=0) == pytest.approx(np.log(1 + np.exp(-0.5)))


def test_validation_takes_the_last_rows_and_does_not_train_on_them():
    history = line().fit([1, 1, 1, 1], [0, 0, 0, 5], validation_split=0.25, verbose=0).history
    assert history == {"loss": [0], "val_loss": [25]}


def test_early_stopping_restores_the_best_weights():
    model = line(nn.optimizers.SGD(0.05))
    stop = nn.EarlyStopping(patience=3, restore_best_weights=True)
    losses = model.fit(
        X, 2 * X, epochs=99, verbose=0, callbacks=[stop], validation_data=(X, X)
    ).history["val_loss"]
    assert 0 < stop.best_epoch == np.argmin(losses) == len(losses) - 4
    assert model.evaluate(X, X, verbose=0) == min(losses)


def test_divergence_is_an_error_that_leaves_the_weights_as_they_were():
    model = line(nn.optimizers.SGD(1e3, momentum=0.5))
    with pytest.raises(FloatingPointError, match="lower learning rate"):
        model.fit(X, X, epochs=99, verbose=0)
    assert not model.predict(X).any()
    model.optimizer.learning_rate = 0.1
    assert model.fit(X, X, epochs=50, verbose=0).history["loss"][-1] < 1e-3


def test_weights_that_are_not_finite_are_not_saved(tmp_path):
    model = line()
    model.set_weights([[[np.nan]], [0]])
    with pytest.raises(ValueError, match="not finite"):
        model.save(tmp_path / "m.nw")
    assert not list(tmp_path.iterdir())


def test_a_whole_model_can_be_frozen():
    model = line()
    model.trainable = False
    model.add(layers.Dense(1))
    model.fit(X, X + 1, verbose=0)
    assert not any(weight.any() for weight in model.layers[0].get_weights())
    assert model.trainable_weights == model.layers[1].weights


def test_the_first_data_fixes_the_features_but_not_the_steps():
    model = nn.Sequential([layers.LSTM(2)])
    model.predict(np.ones((1, 4, 3)))
    model.predict(np.ones((1, 9, 3)))
    with pytest.raises(ValueError, match=r"\(1, 4, 2\), but .* built on \(None, 4, 3\)"):
        model.predict(np.ones((1, 4, 2)))


def test_models_are_made_and_loaded_under_the_names_that_keras_uses(tmp_path):
    model, path = nn.models.Sequential([layers.Dense(1, input_dim=1)]), tmp_path / "m.nw"
    model.save(path)
    assert (nn.models.load_model(path).predict(X) == model.predict(X)).all()
    nn.Perceptron().fit([[0], [1]], [0, 1]).save(path)
    with pytest.raises(ValueError, match="holds a Perceptron"):
        nn.models.load_model(path)


def test_two_threads_cannot_train_the_same_weights():
    def rate(step):
        with ThreadPoolExecutor() as pool:
            return pool.submit(rival.fit, X, X, verbose=0).result()

    model = line(nn.optimizers.SGD(rate))
    rival = nn.Sequential(model.layers)
    rival.compile("sgd", "mse")
    with pytest.raises(RuntimeError, match="already being trained"):
        model.fit(X, X, verbose=0)
    rival.fit(X, X, verbose=0)


def test_summary():
    model = nn.Sequential([nn.Input((None,)), layers.Embedding(10, 4, trainable=False)])
    model.add(layers.Conv1D(5, 3))
    model.add(layers.LSTM(2))
    lines = []
    model.summary(lines.append)
    assert [" ".join(text.split()) for text in lines[2:]] == [
        "embedding (Embedding) (None, None, 4) 40",
        "conv1d (Conv1D) (None, None, 5) 65",
        "lstm (LSTM) (None, 2) 64",
        "Total params: 169",
        "Trainable params: 129",
    ]


def test_an_optimizer_steps_tensors_of_ones_own():
    w, optimizer = nn.Tensor([4.0], requires_grad=True), nn.optimizers.SGD(0.25)
    for expected in (2, 1):
        (w * w).sum().backward()
        optimizer.step([w])
        assert w.item() == expected


@pytest.mark.numeric
@pytest.mark.parametrize("name", ["sgd", "adagrad", "rmsprop", "adam", "adamw"])
def test_sparse_gradients_update_as_dense_ones_do(name):
    ids = np.random.default_rng(0).integers(3000, size=(3, 40))
    results = []
    for penalty in (None, nn.regularizers.L2(0)):  # any penalty makes the gradient dense
        model = nn.Sequential([layers.Embedding(3000, 21, embeddings_regularizer=penalty)], seed=0)
        model.compile(name, "mse")
        model.fit(ids, np.ones((3, 40, 21)), batch_size=1, verbose=0)
        results.append(model.get_weights()[0])
    np.testing.assert_allclose(*results, atol=1e-7)


def test_utilities():
    assert nn.utils.to_categorical([2, 0]).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert nn.utils.pad_sequences([[1], [2, 3, 4], []], 2).tolist() == [[0, 1], [3, 4], [0, 0]]
    assert nn.utils.pad_sequences([[1], [2, 3]], padding="post").tolist() == [[1, 0], [2, 3]]


class PerBatch(nn.callbacks.Callback):
    def on_batch_end(self, batch, logs):
        pass


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m: m.fit(X, X[1:]), "64 rows and y has 63"),
        (lambda m: m.fit([], []), "0 rows"),
        (lambda m: m.fit(X, np.ones((64, 2))), r"\(64, 2\), but .* \(64, 1\)"),
        (lambda m: m.predict(np.ones((3, 2))), r"\(3, 2\), but the model takes \(None, 1\)"),
        (lambda m: m.fit([1, np.nan], [1, 2]), "row 1 of x holds NaN"),
        (lambda m: m.fit([[1], [1, 2]], [1, 2]), "pad sequences"),
        (lambda m: m.predict(SimpleNamespace(toarray=None)), "x is a sparse matrix"),
        (lambda m: m.predict(np.float16([1, np.inf])), "row 1 of x holds NaN"),
        (lambda m: m.predict([[], []]), "rows are empty"),
        (lambda m: nn.Sequential([layers.Dense(1, input_shape=(None,))]), "leaves open a size"),
        (lambda m: m.fit([1], ["cat"]), "y must be an array of numbers"),
        (lambda m: m.fit(X, X, sample_weight=X), "sample_weight"),
        (lambda m: m.fit(X, X, verbose=3), "verbose"),
        (lambda m: m.fit(X, X, verbose=0, callbacks=[nn.EarlyStopping()]), "watches 'val_loss'"),
        (lambda m: m.fit(X, X, callbacks=[PerBatch()]), "on_batch_end would never be called"),
        (lambda m: m.compile("nadam", "mse"), "'nadam' is not one of"),
        (lambda m: m.compile("adam", "mse", metrics=["auc"]), "'auc' is not one of"),
        (lambda m: m.compile("adam", "mse", jit_compile=True), "jit_compile"),
        (lambda m: nn.optimizers.Adam(amsgrad=True), "amsgrad"),
        (lambda m: nn.optimizers.Adam(beta_1=1), "beta_1 must be"),
        (lambda m: line(loss="categorical_crossentropy").fit([1], [1]), "binary_crossentropy"),
        (lambda m: line(loss="binary_crossentropy").fit([1], [2]), "takes probabilities"),
        (lambda m: line(loss=lambda y, p: p.numpy()).fit(X, X), "loss returned ndarray"),
        (lambda m: nn.Sequential([layers.Dense(1)]).fit(X, X), "compile"),
        (lambda m: nn.Sequential([layers.Dense(1)]).summary(), "not built"),
    ],
)
def test_misuse_says_what_is_wrong(misuse, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        misuse(line())
