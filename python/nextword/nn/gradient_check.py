"""Checks `backward` against finite differences."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from nextword._core.nn import Tensor
from nextword.arrays import Floats
from nextword.estimator import check_value, seeded
from nextword.nn.context import running

_MOST_ELEMENTS = 200
_FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


def check_gradients(
    function: Callable[..., Tensor],
    inputs: Sequence[Tensor | ArrayLike],
    *,
    step: float = 1e-2,
    tolerance: float = 1e-2,
    seed: int = 0,
) -> float:
    """Compares the gradients of `function(*inputs)` with central differences.

    The result may have any shape; it is summed with random weights. Of a large input, 200 elements
    are tried. Keep the inputs further than `step` from a kink, such as ReLU's at 0.

    Args:
        function: Gives the same tensor each time that it is called with the same values.
        inputs: Arrays, or tensors with `requires_grad`, such as a layer's weights.
        step: How far each element is moved. Float32 needs a wide step.
        tolerance: The error allowed beyond rounding, as a share of the input's largest slope.
        seed: Fixes the weights and the elements that are tried.

    Returns:
        The largest error, on that scale.

    Raises:
        AssertionError: Naming the element and both slopes.
    """
    check_value("step", step, float, {"above": 0})
    check_value("tolerance", tolerance, float, {"above": 0})
    tensors = [x if isinstance(x, Tensor) else Tensor(x, requires_grad=True) for x in inputs]
    if not tensors or not all(tensor.requires_grad for tensor in tensors):
        raise ValueError("give at least one input, and make each tensor with requires_grad=True")
    random = seeded(seed)
    for tensor in tensors:
        tensor.zero_grad()
    with running(gradients=True):
        result = function(*tensors)
        weights = random.uniform(0.5, 1.5, result.shape) * random.choice([-1, 1], result.shape)
        if result.requires_grad:
            (result * weights).sum().backward()
    rounding = 2 * _FLOAT32_EPSILON * float(np.linalg.norm(result.numpy() * weights)) / step

    def total() -> float:
        with running(gradients=False):
            return float((function(*tensors).numpy() * weights).sum())

    worst = 0.0
    for number, tensor in enumerate(tensors):
        values = tensor.numpy().reshape(-1)
        claimed = np.zeros(values.size) if tensor.grad is None else tensor.grad.reshape(-1)
        tensor.zero_grad()
        tried = random.permutation(values.size)[:_MOST_ELEMENTS]
        measured = np.array([_slope(total, values, i, step) for i in tried])
        scale = max(np.abs(measured).max(initial=0), np.abs(claimed).max(initial=0), 1e-30)
        for i, slope in zip(tried, measured, strict=True):
            error = (abs(claimed[i] - slope) - rounding) / scale
            if not error <= tolerance:
                place = tuple(map(int, np.unravel_index(i, tensor.shape)))
                raise AssertionError(
                    f"input {number}, element {place}: backward gives {claimed[i]:.6g}, "
                    f"but differences give {slope:.6g}"
                )
            worst = max(worst, float(error))
    return worst


def _slope(total: Callable[[], float], values: Floats, i: int, step: float) -> float:
    original = values[i]
    above, below = np.float32(original + step), np.float32(original - step)
    try:
        values[i] = above
        rise = total()
        values[i] = below
        rise -= total()
    finally:
        values[i] = original
    return rise / (float(above) - float(below))
