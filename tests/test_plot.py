import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

from nextword import nn, plot
from nextword.nn.layers import Dense, Input

CORNERS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def xor():
    model = nn.Sequential([Input((2,)), Dense(2, "relu"), Dense(1)])
    model.set_weights([[[1, 1], [1, 1]], [0, -1], [[1], [-2]], [0]])
    return model


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_matplotlib_is_an_extra():
    done = python(
        "import sys, nextword; print('matplotlib' in sys.modules);"
        "sys.modules['matplotlib'] = None; import nextword.plot"
    )
    assert done.stdout == "False\n"
    assert done.stderr.endswith('needs matplotlib: pip install "nextword[plot]"\n')


def test_loss_curves(ax):
    run = SimpleNamespace(history={"loss": [100, 10, 1], "val_loss": [90, 20, 30]})
    plot.loss_curves({"a": run, "b": [5]}, ax=ax)
    assert legend(ax) == ["a", "a, validation", "b"]
    assert ax.lines[1].get_xydata().tolist() == [[1, 90], [2, 20], [3, 30]]
    assert ax.get_yscale() == "log"
    with pytest.raises(ValueError, match=r"no 'accuracy'.*val_loss"):
        plot.loss_curves(run, metric="accuracy", ax=ax)


def test_a_loss_of_zero_keeps_the_axis_linear(ax):
    assert plot.loss_curves([100, 1, 0], ax=ax).get_yscale() == "linear"


def test_fitted_curve_and_basis(ax):
    model = nn.Sequential([Input((1,)), Dense(2, "relu"), Dense(1)])
    model.set_weights([[[1, -1]], [0, 0], [[1], [1]], [0]])
    plot.basis(model, [2, -1], ax=plot.fitted_curve(model, [2, -1], [5, 6], ax=ax))
    points, curve, *units = (line.get_xydata().T for line in ax.lines)
    assert points.tolist() == [[2, -1], [5, 6]]
    x = curve[0]
    assert (x[0], x[-1]) == (-1, 2)
    expected = [abs(x), x.clip(0), (-x).clip(0)]
    np.testing.assert_allclose([y for _, y in (curve, *units)], expected, atol=1e-6)


@pytest.mark.parametrize("kind", ["sequential", "softmax", "perceptron", "function"])
def test_each_point_lies_on_a_tint_of_its_own_colour(ax, xor, kind):
    y, model = XOR, xor
    if kind == "softmax":
        y, model = [0, 1, 2, 1], nn.Sequential([Input((2,)), Dense(3, "softmax")])
        model.set_weights([[[0, 0, 2], [0, 4, 0]], [1, 0, 0]])
    elif kind == "perceptron":
        y = ["b", "a", "b", "b"]
        model = nn.Perceptron().fit(CORNERS, y)
    elif kind == "function":
        y, model = [False, False, True, True], lambda x: x[:, 0] > 0.5
    image = plot.decision_boundary(model, CORNERS, y, ax=ax).images[0]
    pixels, (low, high, *_) = image.get_array(), image.get_extent()
    assert legend(ax) == [str(label) for label in sorted(set(y))]
    for points in ax.collections:
        columns, rows = ((points.get_offsets() - low) / (high - low) * len(pixels)).astype(int).T
        assert np.allclose(pixels[rows, columns], 0.78 + 0.22 * points.get_facecolor()[0, :3])


def test_a_deep_belief_net_has_regions_in_the_margin_too(ax):
    net = nn.DeepBeliefNet(hidden=[4]).fit(CORNERS, XOR)
    assert plot.decision_boundary(net, CORNERS, XOR, ax=ax).get_xlim()[0] < 0


def test_hidden_representation(ax, xor):
    plot.hidden_representation(xor, CORNERS, XOR, ax=ax)
    plot.hidden_representation(xor, CORNERS, XOR, layer=1, ax=ax)
    points = [collection.get_offsets().tolist() for collection in ax.collections]
    assert points == [[[0, 0], [2, 1]], [[1, 0], [1, 0]], [[0, 0], [0, 0]], [[1, 0], [1, 0]]]


def test_principal_components_keep_the_distances_within_a_plane(ax):
    model = SimpleNamespace(transform=lambda x: np.array(x) @ [[0, 3, 0], [0, 0, 4]] + 7)
    points = plot.hidden_representation(model, CORNERS, [0] * 4, ax=ax).collections[0].get_offsets()
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx([0, 4, 3, 5])


def test_filters(ax):
    weights = np.array([[1, -2], [4, 2], [0, 0]]).T
    sheet = plot.filters(weights, (1, 2), ax=ax).images[0].get_array()
    assert sheet.filled(9).tolist() == [[0.5, -1, 9, 1, 0.5], [9] * 5, [0, 0, 9, 9, 9]]
    with pytest.raises(ValueError, match="give shape"):
        plot.filters(weights, ax=ax)


def test_filters_of_each_kind_of_model(ax):
    net = nn.DeepBeliefNet(hidden=[4]).fit(np.eye(9), range(9))
    for model in (net, net.network, net.rbms[0], nn.Perceptron().fit(np.eye(9), range(9))):
        assert plot.filters(model, count=4, ax=ax).images[-1].get_array().shape == (7, 7)


def test_labels_are_plain_text(ax):
    labels = ["$\\oops{$", "_x"]
    plot.decision_boundary(nn.Perceptron().fit(CORNERS[:2], labels), CORNERS[:2], labels, ax=ax)
    assert legend(ax) == labels
    plot.loss_curves({labels[0]: [1, 2]}, metric=labels[0], ax=ax.figure.add_subplot())
    ax.figure.draw_without_rendering()  # a formula that cannot be parsed would raise here


def test_misuse(ax, xor):
    with pytest.raises(ValueError, match="plane shows 2"):
        plot.decision_boundary(xor, [[0, 0, 0]], [0], ax=ax)
    with pytest.raises(ValueError, match="no layer 2"):
        plot.hidden_representation(xor, CORNERS, XOR, layer=2, ax=ax)
    with pytest.raises(ValueError, match=r"x has shape \(4, 2\)"):
        plot.fitted_curve(xor, CORNERS, XOR, ax=ax)
    with pytest.raises(TypeError, match="RBM has no predict"):
        plot.decision_boundary(nn.RBM(), CORNERS, XOR, ax=ax)
    with pytest.raises(TypeError, match=r"what Sequential\.fit returned"):
        plot.loss_curves(xor, ax=ax)
    with pytest.raises(ValueError, match="no weights yet"):
        plot.filters(nn.Sequential([Dense(1)]), ax=ax)
