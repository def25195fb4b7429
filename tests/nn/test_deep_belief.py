import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import nn
from support.interrupt import interrupted

SMALL = {"hidden": [16, 8], "epochs": 10, "batch_size": 8, "learning_rate": 0.02}


@pytest.fixture(scope="module")
def shapes():
    rng = np.random.default_rng(0)
    prototypes, which = rng.random((3, 5, 5)) < 0.5, rng.integers(3, size=300)
    x = prototypes[which] ^ (rng.random((300, 5, 5)) < 0.05)
    return x, np.array(["ash", "elm", "oak"])[which]


def test_it_classifies_with_the_labels_it_was_given(shapes):
    x, y = shapes
    net = nn.DeepBeliefNet(**SMALL).fit(x[:200], y[:200])
    assert net.score(x[200:], y[200:]) > 0.97
    np.testing.assert_allclose(net.predict_proba(x).sum(axis=1), 1, atol=1e-6)
    assert net.losses[-1] < net.losses[0] / 2
    assert net.predict(x[:0]).shape == (0,)


def test_fine_tuning_starts_from_the_stack_of_rbms(shapes):
    x, y = shapes
    net = nn.DeepBeliefNet(**SMALL | {"learning_rate": 1e-12}).fit(x, y)
    first = nn.RBM(**net.rbms[0].get_params()).fit(x)
    second = nn.RBM(**net.rbms[1].get_params()).fit(first.transform(x))
    np.testing.assert_allclose(net.transform(x), second.transform(first.transform(x)), atol=1e-5)
    net.set_params(learning_rate=0.01).partial_fit(x, y)
    assert np.abs(net.network.get_weights()[0] - first.weights).max() > 0.01
    np.testing.assert_array_equal(net.rbms[0].weights, first.weights)


def test_training_resumes_alike_after_saving_or_pickling(shapes, tmp_path):
    net = nn.DeepBeliefNet(**SMALL).fit(*shapes)
    net.save(tmp_path / "net.nw")
    copies = [nw.load(tmp_path / "net.nw"), pickle.loads(pickle.dumps(net))]
    assert [other.score(*shapes) for other in copies] == [net.score(*shapes)] * 2
    net.partial_fit(*shapes)
    for other in copies:
        assert other.partial_fit(*shapes).losses == net.losses
        assert other.info() == net.info()


def test_failures_leave_the_model_as_it_was(shapes):
    x, y = shapes
    net = nn.DeepBeliefNet(**SMALL).fit(x, y)
    before = net.predict_proba(x)
    with pytest.raises(FloatingPointError, match="diverged"):
        net.set_params(learning_rate=1e38).partial_fit(x, y)
    with interrupted():
        net.set_params(learning_rate=0.1, epochs=1 << 30).partial_fit(x, y)
    with pytest.raises(ValueError, match="x / 255"):
        net.fit(x * np.uint8(255), y)
    with pytest.raises(ValueError, match=r"trained with \[16, 8\]"):
        net.set_params(hidden=[4]).partial_fit(x, y)
    np.testing.assert_array_equal(net.predict_proba(x), before)


@pytest.mark.parametrize("hidden", [256, [], "64", [8, 0], [2.5]])
def test_bad_sizes(hidden):
    with pytest.raises((TypeError, ValueError), match="hidden"):
        nn.DeepBeliefNet(hidden=hidden)


def test_it_is_silent_unless_asked(shapes, capsys):
    net = nn.DeepBeliefNet(**SMALL).fit(*shapes)
    net.score(*shapes)
    assert capsys.readouterr() == ("", "")
    net.set_params(progress=True).partial_fit(*shapes)
    assert "fine-tuning" in capsys.readouterr().err


@pytest.mark.external
def test_digits(mnist):
    x, y, test_x, test_y = mnist
    net = nn.DeepBeliefNet(hidden=[256], pretrain_epochs=5, epochs=10).fit(x, y)
    assert net.score(test_x, test_y) > 0.94
