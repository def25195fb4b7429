import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from nextword import nn
from support.interrupt import interrupted

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = [0, 1, 1, 0]


def test_or_worked_by_hand():
    model = nn.Perceptron(shuffle=False, epochs=1).fit(CORNERS, [0, 1, 1, 1])
    # The first three are wrong, and give (w, b) = (0, 0, -1), (0, 1, 0) and (1, 1, 1).
    assert (model.weights.tolist(), model.bias.tolist()) == ([[1], [1]], [1])
    assert (model.mistakes, model.converged) == ([3], False)


@given(st.tuples(*[st.booleans()] * 4).filter(lambda y: len(set(y)) == 2), st.integers(0, 99))
def test_it_converges_on_every_gate_but_xor_and_its_opposite(y, seed):
    model = nn.Perceptron(seed=seed).fit(CORNERS, y)
    separable = not (y[0] == y[3] != y[1] == y[2])
    assert model.converged == separable == (model.score(CORNERS, y) == 1)
    assert (len(model.mistakes) < 100) == separable


@pytest.mark.external
@pytest.mark.numeric
@pytest.mark.parametrize("classes", [2, 7])
def test_it_matches_scikit_learn(classes):
    linear_model = pytest.importorskip("sklearn.linear_model")
    rng = np.random.default_rng(0)
    x, y = rng.integers(-9, 10, (3000, 37)), rng.integers(classes, size=3000)
    ours = nn.Perceptron(epochs=3, shuffle=False, threads=3).fit(x, y)
    theirs = linear_model.Perceptron(max_iter=3, tol=None, shuffle=False).fit(x, y)
    np.testing.assert_array_equal(ours.weights, theirs.coef_.T)
    np.testing.assert_array_equal(ours.predict(x), theirs.predict(x))


def test_training_resumes_exactly_after_saving_or_pickling(tmp_path):
    y = ["no", "sí", "sí", "no"]
    whole, half = (nn.Perceptron(epochs=n).fit(CORNERS, y) for n in (10, 5))
    half.save(tmp_path / "model.nw")
    for model in (nw.load(tmp_path / "model.nw"), pickle.loads(pickle.dumps(half)), half):
        assert model.partial_fit(CORNERS, y).mistakes == whole.mistakes
        assert model.predict(CORNERS).tolist() == whole.predict(CORNERS).tolist()
        assert model.info()["converged"] is False


def test_classes_can_be_given_ahead():
    model = nn.Perceptron().partial_fit([[-1]], ["low"], classes=["low", "high"])
    assert model.partial_fit([[1]], ["high"]).predict([[-5], [5]]).tolist() == ["low", "high"]
    with pytest.raises(ValueError, match="'middle' is not among"):
        model.partial_fit([[0]], ["middle"])
    with pytest.raises(ValueError, match="two classes"):
        model.fit([[0]], ["low"])


def test_failures_leave_the_model_as_it_was():
    model = nn.Perceptron().fit(CORNERS, [0, 0, 0, 1])
    with pytest.raises(FloatingPointError, match="smaller scale"):
        model.partial_fit([[1e308, 1e308], [-1e308, 1e308]], [0, 1])
    with interrupted():
        model.set_params(epochs=1 << 30).partial_fit(CORNERS, XOR)
    assert model.predict(CORNERS).tolist() == [0, 0, 0, 1]
