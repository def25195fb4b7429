import itertools
import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import nn, storage
from support.interrupt import interrupted

pytestmark = pytest.mark.numeric


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def states(units):
    return np.array(list(itertools.product([0.0, 1.0], repeat=units)))


def numbers(rows):
    """Each binary row's place in `states`."""
    return rows.astype(int) @ 2 ** np.arange(rows.shape[1])[::-1]


def random_machine(visible, hidden, scale=1.0, **settings):
    rbm = nn.RBM(hidden=hidden, epochs=1, **settings).fit(np.zeros((1, visible)))
    rng = np.random.default_rng(0)
    for array in (rbm.weights, rbm.visible_bias, rbm.hidden_bias):
        array[...] = rng.normal(0, scale, array.shape)
    return rbm


def joint(rbm):
    """exp(-energy) of every v (rows) and h (columns), from the definition."""
    v, h = map(states, rbm.weights.shape)
    return np.exp(v @ rbm.weights @ h.T + (v @ rbm.visible_bias)[:, None] + h @ rbm.hidden_bias)


def normalised(weights, axis=None):
    return weights / weights.sum(axis, keepdims=True)


def parameters(rbm):
    """W, with b as an extra column and c as an extra row."""
    return np.block([[rbm.weights, rbm.visible_bias[:, None]], [rbm.hidden_bias, np.zeros(1)]])


def statistics(v, hidden):
    """The sum of v h, laid out as `parameters`."""
    total = np.c_[v, np.ones(len(v))].T @ np.c_[hidden, np.ones(len(v))]
    total[-1, -1] = 0
    return total


def patterns(count=200, width=12):
    rng = np.random.default_rng(1)
    prototypes = rng.random((3, width)) < 0.5
    return prototypes[rng.integers(3, size=count)] ^ (rng.random((count, width)) < 0.03)


def test_gibbs_samples_match_the_exact_distribution():
    rbm, count = random_machine(4, 3), 40_000
    expected = count * normalised(joint(rbm).sum(axis=1))
    seen = np.bincount(numbers(rbm.sample(count, steps=30, seed=0)), minlength=16)
    assert ((seen - expected) ** 2 / expected).sum() < 37.7  # chi-squared, 15 degrees, p = 0.001


def test_one_gibbs_step_follows_the_conditionals():
    rbm = random_machine(4, 3)
    table = joint(rbm)
    expected = normalised(table, 1)[5] @ normalised(table, 0).T
    after = rbm.gibbs(states(4)[[5] * 40_000], seed=0)
    np.testing.assert_allclose(
        normalised(np.bincount(numbers(after), None, 16)), expected, atol=0.01
    )


def test_inference_matches_enumeration():
    rbm, v = random_machine(5, 3), states(5)
    table = joint(rbm)
    marginal, hidden = table.sum(axis=1), normalised(table, 1) @ states(3)
    np.testing.assert_allclose(rbm.free_energy(v), -np.log(marginal), atol=1e-5)
    np.testing.assert_allclose(rbm.transform(v), hidden, atol=1e-6)
    visible = sigmoid(rbm.visible_bias + hidden @ rbm.weights.T)
    np.testing.assert_allclose(rbm.reconstruct(v), visible, atol=1e-6)
    flips = [marginal[np.arange(32) ^ (1 << i)] for i in range(5)]
    expected = sum(np.log(marginal / (marginal + flipped)) for flipped in flips)
    np.testing.assert_allclose(rbm.pseudo_likelihood(v), expected, atol=1e-5)


@pytest.mark.parametrize(("persistent", "k"), [(False, 1), (False, 3), (True, 1), (True, 30)])
def test_a_large_batch_takes_the_expected_step(persistent, k):
    rbm = random_machine(4, 3, learning_rate=1.0, batch_size=10**9, k=k, persistent=persistent)
    rbm._machine.chains[...] = 0
    v, table, before = states(4), joint(rbm), parameters(rbm)
    up, down = normalised(table, 1), normalised(table, 0).T
    data = np.bincount([3, 12], minlength=16) / 2
    model = (data @ up @ down if not persistent else down[0]) @ np.linalg.matrix_power(
        up @ down, k - 1
    )
    expected = sum(
        share * statistics(v[[i]], up[[i]] @ states(3)) for i, share in enumerate(data - model)
    )
    rbm.partial_fit(v[[3, 12] * 50_000])
    np.testing.assert_allclose(parameters(rbm) - before, expected, atol=0.006)


@pytest.mark.parametrize("density", [0.1, 0.9])
@pytest.mark.parametrize(
    ("visible", "hidden", "batch", "threads"),
    [(1, 1, 1, 1), (33, 17, 5, 2), (70, 300, 41, 1), (301, 150, 70, 2), (500, 333, 19, 5)],
)
def test_a_step_of_any_shape_when_the_samples_are_certain(visible, hidden, batch, threads, density):
    rng = np.random.default_rng(2)
    rbm = random_machine(visible, hidden, 0.1, batch_size=batch, threads=threads)
    certain = np.tile(rng.random(visible) < density, (batch, 1))
    rbm.visible_bias[...] = np.where(certain[0], 40, -40)
    x = rng.random((batch, visible)) * (rng.random((batch, visible)) < density)
    data, model = (statistics(v, sigmoid(rbm.hidden_bias + v @ rbm.weights)) for v in (x, certain))
    expected = parameters(rbm) + rbm.learning_rate * (data - model) / batch
    np.testing.assert_allclose(parameters(rbm.partial_fit(x)), expected, atol=1e-5)


def test_every_slice_of_hidden_units_drives_the_visible_ones():
    rbm = random_machine(300, 150, batch_size=100, threads=4, persistent=False, learning_rate=1.0)
    rng = np.random.default_rng(3)
    hidden = rng.random(150) < 0.5
    rbm.hidden_bias[...] = np.where(hidden, 1e5, -1e5)
    certain = rng.random(300) < 0.5
    rbm.weights[...] = np.abs(rbm.weights) * 10 * np.where(certain, 1, -1)[:, None]
    rbm.visible_bias[...] = np.where(certain, 20, -20) - rbm.weights @ hidden
    before = rbm.visible_bias.copy()
    rbm.partial_fit(np.zeros((100, 300)))
    np.testing.assert_allclose(before - rbm.visible_bias, certain, atol=1e-3)


@pytest.mark.parametrize("persistent", [False, True])
def test_training_raises_the_likelihood(persistent):
    x = patterns()
    rbm = nn.RBM(hidden=4, epochs=150, persistent=persistent).fit(x)
    likelihood = np.log(normalised(joint(rbm).sum(axis=1)))[numbers(x)].mean()
    assert likelihood > -3.6  # the source has -2.7, and independent units about -6


def test_a_mask_keeps_connections_at_zero():
    mask = np.random.default_rng(0).random((12, 20)) < 0.5
    rbm = nn.RBM(hidden=20, mask=mask.tolist()).fit(patterns())
    np.testing.assert_array_equal(rbm.weights != 0, mask)
    with pytest.raises(ValueError, match=r"\(20, 12\).*\(12, 20\)"):
        rbm.set_params(mask=mask.T).fit(patterns())
    with pytest.raises(ValueError, match="only True and False"):
        rbm.set_params(mask=mask * 0.5).fit(patterns())


def test_training_resumes_exactly_after_saving_or_pickling(tmp_path):
    x, settings = patterns(203), {"hidden": 5, "mask": np.tri(12, 5)}
    whole, half = (nn.RBM(epochs=n, **settings).fit(x) for n in (4, 2))
    half.save(tmp_path / "rbm.nw")
    for model in (nw.load(tmp_path / "rbm.nw"), pickle.loads(pickle.dumps(half)), half):
        np.testing.assert_array_equal(parameters(model.partial_fit(x)), parameters(whole))
        assert model.info()["visible"] == 12
    assert not np.array_equal(nn.RBM(epochs=4, seed=1, **settings).fit(x).weights, whole.weights)


def test_a_file_with_wrong_sizes_is_refused(tmp_path):
    state = {"kind": "rbm", **random_machine(4, 3)._to_state(), "hidden_bias": np.zeros(2)}
    storage.write(tmp_path / "rbm.nw", state)
    with pytest.raises(ValueError, match=r"no valid model.*\(4, 3\)"):
        nw.load(tmp_path / "rbm.nw")


def test_failures_leave_the_model_as_it_was():
    rbm = nn.RBM(hidden=4).fit(patterns())
    before = parameters(rbm)
    with pytest.raises(FloatingPointError, match="lower learning rate"):
        rbm.set_params(learning_rate=1e39).partial_fit(patterns())
    with interrupted():
        rbm.set_params(learning_rate=0.1, k=1 << 30).partial_fit(patterns())
    with pytest.raises(ValueError, match="trained with 4"):
        rbm.set_params(hidden=5).partial_fit(patterns())
    np.testing.assert_array_equal(parameters(rbm), before)


def test_misuse():
    with pytest.raises(RuntimeError, match="call fit"):
        nn.RBM().transform([[0]])
    with pytest.raises(ValueError, match="no examples"):
        nn.RBM().fit(np.zeros((0, 3)))
    with pytest.raises(ValueError, match="x / 255"):
        nn.RBM().fit(np.array([[0, 255]], np.uint8))
    with pytest.raises(ValueError, match="steps must be at least 1"):
        random_machine(4, 3).sample(steps=0)
    assert random_machine(4, 3).reconstruct(np.zeros((0, 4))).shape == (0, 4)


def test_progress(capsys):
    nn.RBM(hidden=4, epochs=2, progress=True).fit(patterns())
    assert "400/400" in capsys.readouterr().err
