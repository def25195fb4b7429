import pickle

import numpy as np
import pytest

from nextword import nn
from nextword._core import nn as ops


def leaf(values):
    return nn.Tensor(values, requires_grad=True)


def test_a_hand_worked_gradient_adds_up_over_paths_and_calls():
    x = leaf([1.0, 2.0])
    for times in (1, 2):
        square = x * x
        (square * x + square).sum().backward()
        assert x.grad.tolist() == [5 * times, 16 * times]  # 3x^2 + 2x
    x.zero_grad()
    assert x.grad is None


def test_nothing_is_recorded_without_gradients():
    x = leaf([1.0])
    with nn.no_grad():
        assert not (x * 2).requires_grad
    assert (x * 2).requires_grad
    (x * x.detach()).sum().backward()
    assert x.grad.tolist() == [1]


def test_a_second_backward_pass_is_refused():
    x = leaf([1.0])
    middle = x * 2
    middle.sum().backward()
    with pytest.raises(ValueError, match="already run"):
        (middle * 3).sum().backward()


def test_a_long_chain_is_differentiated_and_freed():
    x = y = z = leaf(1.0)
    for _ in range(100_000):
        y, z = y + x, z + x
    y.backward()
    del z
    assert x.grad == 100_001


def test_values_are_shared_with_numpy_and_survive_pickling():
    x = leaf([[1, 2], [3, 4]])
    x.numpy()[0, 0] = 9
    np.array(x)[0, 1] = 9
    copy = pickle.loads(pickle.dumps(x))
    assert np.asarray(copy).tolist() == [[9, 2], [3, 4]]
    assert copy.requires_grad


def test_long_sums_stay_accurate():
    assert nn.Tensor(np.full(3_000_000, 0.1)).mean().item() == pytest.approx(0.1, rel=1e-5)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda x: x + np.ones(4), r"\(2, 3\) with \(4,\)"),
        (lambda x: x @ x, r"\(2, 3\) by \(2, 3\)"),
        (lambda x: x.sum(2), "no axis 2"),
        (lambda x: x.reshape(4), "size 6 into shape"),
        (lambda x: x[2], "index 2"),
        (lambda x: x[:0].max(), "empty"),
        (lambda x: x.item(), r"\(2, 3\)"),
        (lambda x: x.backward(), "single number"),
        (lambda x: x.detach().sum().backward(), "requires_grad"),
        (lambda x: x + None, "None"),
        (lambda x: nn.concatenate([x, x[0]]), r"\(2, 3\) and \(3,\)"),
        (lambda x: ops.embedding(x, np.int32([2])), "id 2 .* 2 rows"),
        (lambda x: ops.cross_entropy(x, np.int32([0, -1])), "-1 .* 3 classes"),
        (lambda x: ops.lstm(x, x), "steps, batch"),
    ],
)
def test_misuse_says_what_is_wrong(misuse, message):
    with pytest.raises((ValueError, IndexError, TypeError), match=message):
        misuse(leaf(np.ones((2, 3))))


def test_no_method_takes_none_for_its_tensor():
    for name, method in vars(nn.Tensor).items():
        if callable(method) and "pybind11" not in name:
            with pytest.raises(TypeError):
                method(None)


def test_the_checker_catches_a_wrong_gradient():
    with pytest.raises(AssertionError, match=r"input 0, element \(\d,\): backward gives"):
        nn.check_gradients(lambda x: x * x.detach(), [[1.0, 2.0]])


def test_comparisons_give_arrays_and_tensors_stay_hashable():
    x = nn.Tensor([-1, 0, 2])
    assert (x == 0).tolist() == [False, True, False]
    assert (x > nn.Tensor([0, 0, 0])).tolist() == (np.zeros(3) < x).tolist() == [False, False, True]
    assert len({x, x, nn.Tensor(x.numpy())}) == 2
