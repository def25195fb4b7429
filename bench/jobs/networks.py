"""Training dense networks through `nn.Sequential`."""

from functools import partial

from bench import Case, Job, Side, Trial
from bench.jobs import _mnist

PYTHON_EPOCHS = 5


def cubic():
    import numpy as np

    x = np.linspace(0, 10, 5000, dtype=np.float32)[:, None]
    return x, 3 * (x - 4) ** 3 + 2 * x**2 + x + 4


def classroom(trial: Trial, epochs: int, library: str = "nextword.nn") -> None:
    import importlib
    import os

    os.environ["KERAS_BACKEND"] = "torch"
    keras = importlib.import_module(library)
    x, y = cubic()
    with trial.timed():
        m = keras.Sequential()
        m.add(keras.layers.Dense(64, activation="sigmoid", input_dim=1))
        m.add(keras.layers.Dense(1, activation="linear"))
        m.compile(optimizer="adam", loss="mse")
        h = m.fit(x, y, epochs=epochs, verbose=0)
    trial.quality(loss=h.history["loss"][-1])


def train_in_pytorch(layers, loss_of, x, y, batch_size: int, epochs: int):
    """Keras's first weights and Adam, fused, with no DataLoader. Gives the last epoch's loss."""
    import torch

    for layer in layers[::2]:
        torch.nn.init.xavier_uniform_(layer.weight)
        torch.nn.init.zeros_(layer.bias)
    optimizer = torch.optim.Adam(layers.parameters(), eps=1e-7, fused=True)
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    for _ in range(epochs):
        order, total = torch.randperm(len(x)), 0.0
        for xs, ys in zip(x[order].split(batch_size), y[order].split(batch_size), strict=True):
            optimizer.zero_grad()
            loss = loss_of(layers(xs), ys)
            loss.backward()
            optimizer.step()
            total += loss.item() * len(xs)
    return total / len(x)


def classroom_in_pytorch(trial: Trial, epochs: int) -> None:
    import torch
    from torch import nn

    torch.set_num_threads(1)  # its best, for products this small
    x, y = cubic()
    layers = nn.Sequential(nn.Linear(1, 64), nn.Sigmoid(), nn.Linear(64, 1))
    train_in_pytorch(layers, nn.functional.mse_loss, x[:32], y[:32], 32, 1)  # loads its modules
    with trial.timed():
        loss = train_in_pytorch(layers, nn.functional.mse_loss, x, y, 32, epochs)
    trial.quality(loss=loss)


def classroom_in_numpy(trial: Trial, epochs: int) -> None:
    import numpy as np

    x, y = cubic()
    random = np.random.default_rng(0)
    with trial.timed():
        weights, gradient, mean, square = np.zeros((4, 193), np.float32)
        w1, b1, w2, b2 = np.split(weights, [64, 128, 192])
        w1[:], w2[:] = random.uniform(-1, 1, (2, 64)) * (6 / 65) ** 0.5
        step = 0
        for _ in range(epochs):
            order, total = random.permutation(len(x)), 0.0
            for first in range(0, len(x), 32):
                rows = order[first : first + 32]
                xs = x[rows]
                h = 1 / (1 + np.exp(-(xs * w1 + b1)))
                error = h @ w2 + b2 - y[rows, 0]
                total += float(error @ error)
                dy = error * (2 / len(rows))
                dz = dy[:, None] * w2 * h * (1 - h)
                np.concatenate([xs[:, 0] @ dz, dz.sum(0), dy @ h, [dy.sum()]], out=gradient)
                step += 1
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient * gradient - square)
                rate = 0.001 * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
                weights -= rate * mean / (np.sqrt(square) + 1e-7)
    trial.quality(loss=total / len(x))


def classroom_in_python(trial: Trial, epochs: int) -> None:
    from nextword.reference.network import Adam, Network

    x, y = (array.tolist() for array in cubic())
    with trial.timed():
        losses = Network([1, 64, 1], ["sigmoid", "linear"]).fit(x, y, Adam(), epochs=epochs)
    trial.quality(loss=losses[-1])


def digits(trial: Trial, batch_size: int, epochs: int) -> None:
    from nextword import nn

    x, y, test_x, test_y = _mnist.load()
    with trial.timed():
        layers = [nn.layers.Dense(256, "relu"), nn.layers.Dense(10, "softmax")]
        model = nn.Sequential(layers)
        model.compile("adam", "sparse_categorical_crossentropy")
        model.fit(x, y, batch_size, epochs, verbose=0)
    trial.quality(accuracy=100 * (model.predict(test_x).argmax(1) == test_y).mean())


def digits_in_pytorch(trial: Trial, batch_size: int, epochs: int) -> None:
    import torch
    from torch import nn

    torch.set_flush_denormal(True)  # the moments of pixels that are always 0 would slow it
    x, y, test_x, test_y = _mnist.load()
    layers = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    train_in_pytorch(layers, nn.functional.cross_entropy, x[:32], y[:32], 32, 1)
    with trial.timed():
        train_in_pytorch(layers, nn.functional.cross_entropy, x, y, batch_size, epochs)
    right = layers(torch.from_numpy(test_x)).argmax(1).numpy() == test_y
    trial.quality(accuracy=100 * right.mean())


def pytorch(run, target: float | None, **settings: int) -> Side:
    return Side("PyTorch", partial(run, **settings), target, packages=["torch"])


def ours(epochs: int) -> Side:
    return Side("nextword", partial(classroom, epochs=epochs))


def mnist(batch_size: int, epochs: int, target: float) -> Case:
    settings = {"batch_size": batch_size, "epochs": epochs}
    sides = [Side("nextword", partial(digits, **settings))]
    return Case(f"mnist-{batch_size}", [*sides, pytorch(digits_in_pytorch, target, **settings)])


KERAS = partial(classroom, epochs=100, library="keras")
JOB = Job(
    "Dense networks",
    f"""
    The `cubic` cases fit 3(x-4)³ + 2x² + x + 4 at 5,000 points with 64 sigmoid units, Adam and
    batches of 32, for the epochs in their names; the `mnist` cases train a 784-256-10 network with
    Adam on 8,000 digits, at the batch size in their names, for 10 and 20 epochs. Imports and
    PyTorch's first step are not timed. PyTorch has its fused Adam and no `DataLoader`; Keras runs
    on PyTorch. The NumPy side is written by hand for this one network. Pure Python is
    `nextword.reference`, for {PYTHON_EPOCHS} epochs.
    """,
    [
        Case(
            "cubic-100",
            [
                ours(100),
                pytorch(classroom_in_pytorch, 10, epochs=100),
                Side("Keras", KERAS, max_repeats=1, packages=["keras", "torch"]),
                Side("NumPy", partial(classroom_in_numpy, epochs=100)),
            ],
        ),
        Case("cubic-500", [ours(500), Side("NumPy", partial(classroom_in_numpy, epochs=500))]),
        Case(
            f"cubic-{PYTHON_EPOCHS}",
            [
                ours(PYTHON_EPOCHS),
                Side("pure Python", partial(classroom_in_python, epochs=PYTHON_EPOCHS)),
            ],
        ),
        mnist(32, 10, target=3),
        mnist(256, 20, target=2),
    ],
)
