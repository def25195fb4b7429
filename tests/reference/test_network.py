import numpy as np
import pytest

from nextword import nn
from nextword.reference.network import SGD, Adam, Network


def test_one_step_worked_by_hand():
    network = Network([1, 1], ["linear"])
    network.set_weights([[[2.0]], [1.0]])
    # The outputs are 3 and 5, so the errors are 3 and 1.
    assert network.fit([[1], [2]], [[0], [4]], SGD(0.1)) == [5.0]
    (kernel,), bias = network.get_weights()
    assert kernel + bias == pytest.approx([2 - 0.1 * (3 + 2), 1 - 0.1 * (3 + 1)])


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6, 3)), rng.normal(size=(6, 2))
    network = Network([3, 5, 4, 2], ["relu", "sigmoid", "linear"])
    before = [rng.normal(size=np.shape(w)) for w in network.get_weights()]
    direction = [rng.normal(size=w.shape) for w in before]

    def loss(distance):
        network.set_weights([w + distance * d for w, d in zip(before, direction, strict=True)])
        return np.mean((network.predict(x) - y) ** 2)

    slope = (loss(1e-6) - loss(-1e-6)) / 2e-6
    network.set_weights(before)
    network.fit(x, y, SGD(1.0))
    steps = zip(before, network.get_weights(), direction, strict=True)
    assert sum(np.sum((old - new) * d) for old, new, d in steps) == pytest.approx(slope)


@pytest.mark.parametrize(("rule", "settings"), [(SGD, {"momentum": 0.9}), (Adam, {})])
def test_sequential_takes_the_same_steps(rule, settings):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(50, 3)), rng.normal(size=(50, 2))
    sizes, activations = [3, 5, 4, 2], ["relu", "sigmoid", "linear"]
    network = Network(sizes, activations)
    model = nn.Sequential([nn.Input((3,)), *map(nn.layers.Dense, sizes[1:], activations)])
    model.set_weights(network.get_weights())
    model.compile(getattr(nn.optimizers, rule.__name__)(**settings), "mse")
    run = model.fit(x, y, epochs=10, shuffle=False, verbose=0)
    losses = network.fit(x, y, rule(**settings), epochs=10, shuffle=False)
    assert run.history["loss"] == pytest.approx(losses, rel=1e-5)
    for ours, theirs in zip(model.get_weights(), network.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_momentum_adds_up_steps():
    optimizer = SGD(0.1, momentum=0.5)
    assert optimizer.changes([1.0]) + optimizer.changes([2.0]) == pytest.approx([-0.1, -0.25])


def test_adam_moves_at_its_rate_under_a_steady_gradient_of_any_size():
    optimizer = Adam(0.01)
    for _ in range(3):
        assert optimizer.changes([300.0, -0.5]) == pytest.approx([-0.01, 0.01], rel=1e-4)


def test_it_learns_xor():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]
    network = Network([2, 8, 1], ["sigmoid", "linear"])
    network.fit(x, y, Adam(0.05), epochs=400)
    np.testing.assert_allclose(network.predict(x), y, atol=0.05)


def test_errors():
    with pytest.raises(ValueError, match="not 'tan'"):
        Network([1, 1], ["tan"])
    with pytest.raises(ValueError, match="must hold 2 numbers"):
        Network([2, 1], ["linear"]).predict([[1]])
    with pytest.raises(FloatingPointError, match="diverged"):
        Network([1, 1], ["linear"]).fit([[100]], [[1]], SGD(1.0), epochs=200)
