"""Each library's way to call each kernel. A function takes the arguments and returns the call."""

from collections.abc import Callable
from functools import partial
from typing import Any

Call = Callable[[], Any]
Library = dict[str, Callable[..., Call]]


def _bound(**functions: Callable[..., Any]) -> Library:
    return {name: partial(partial, function) for name, function in functions.items()}


def nextword() -> Library:
    from nextword import kernels

    def lstm_backward(x: Any, w: Any, u: Any, b: Any, h: Any, c: Any, d_hidden: Any) -> Any:
        return kernels.lstm_backward(x, w, u, kernels.lstm(x, w, u, b, h, c), d_hidden, h=h, c=c)

    return _bound(**{name: getattr(kernels, name) for name in kernels.__all__}) | _bound(
        lstm_backward=lstm_backward
    )


def numpy() -> Library:
    import numpy as np

    def sigmoid(x: Any) -> Any:
        return 1 / (1 + np.exp(-x))

    def softmax(x: Any, axis: int) -> Any:
        y = x - x.max(axis, keepdims=True)
        np.exp(y, out=y)
        y /= y.sum(axis, keepdims=True)
        return y

    def log_softmax(x: Any, axis: int) -> Any:
        y = x - x.max(axis, keepdims=True)
        y -= np.log(np.exp(y).sum(axis, keepdims=True))
        return y

    def cross_entropy(x: Any, targets: Any) -> Any:
        y = x - x.max(1, keepdims=True)
        chosen = y[np.arange(len(x)), targets]
        return np.log(np.exp(y, out=y).sum(1)) - chosen

    def cross_entropy_backward(x: Any, targets: Any) -> Any:
        y = softmax(x, 1)
        y[np.arange(len(x)), targets] -= 1
        return y

    def top_k(x: Any, k: int) -> Any:
        rows = np.arange(len(x))[:, None]
        best = x.argpartition(-k)[:, -k:]
        best = best[rows, (-x[rows, best]).argsort()]
        return x[rows, best], best

    def lstm_step(x: Any, w: Any, u: Any, b: Any, h: Any, c: Any) -> Any:
        gates, n = x @ w + h @ u + b, len(u)
        opened = sigmoid(gates)
        c = opened[:, n : 2 * n] * c + opened[:, :n] * np.tanh(gates[:, 2 * n : 3 * n])
        return opened[:, 3 * n :] * np.tanh(c), c

    functions = [sigmoid, softmax, log_softmax, cross_entropy, cross_entropy_backward, top_k]
    return _bound(tanh=np.tanh, lstm_step=lstm_step, **{f.__name__: f for f in functions})


def scipy() -> Library:
    from scipy import special

    return _bound(sigmoid=special.expit, softmax=special.softmax, log_softmax=special.log_softmax)


def pytorch() -> Library:
    import numpy as np
    import torch
    from torch.nn.functional import cross_entropy

    def cross_entropy_backward(x: Any, targets: Any) -> Call:
        x.requires_grad_()
        return lambda: torch.autograd.grad(cross_entropy(x, targets, reduction="sum"), x)

    def lstm_step(x: Any, w: Any, u: Any, b: Any, h: Any, c: Any) -> Call:
        weights = [w.T.contiguous(), u.T.contiguous(), b, torch.zeros_like(b)]
        return partial(torch.lstm_cell, x, (h, c), *weights)

    def layer(w: Any, u: Any, b: Any) -> Any:
        module = torch.nn.LSTM(len(w), len(u), dtype=w.dtype)
        module.load_state_dict(dict(zip(module.state_dict(), [w.T, u.T, b, 0 * b], strict=True)))
        return module

    def lstm(x: Any, w: Any, u: Any, b: Any, h: Any, c: Any) -> Call:
        return torch.no_grad()(partial(layer(w, u, b), x, (h[None], c[None])))

    def lstm_backward(x: Any, w: Any, u: Any, b: Any, h: Any, c: Any, d_hidden: Any) -> Call:
        module, state = layer(w, u, b), (h[None].requires_grad_(), c[None].requires_grad_())
        wanted = [x.requires_grad_(), *module.parameters(), *state]
        return lambda: torch.autograd.grad(module(x, state)[0], wanted, d_hidden)

    def on_tensors(prepare: Callable[..., Call], *arguments: Any) -> Call:
        return prepare(*(torch.tensor(a) if isinstance(a, np.ndarray) else a for a in arguments))

    library = _bound(
        sigmoid=torch.sigmoid,
        tanh=torch.tanh,
        softmax=torch.softmax,
        log_softmax=torch.log_softmax,
        cross_entropy=partial(cross_entropy, reduction="none"),
        top_k=torch.topk,
    ) | {f.__name__: f for f in (cross_entropy_backward, lstm_step, lstm, lstm_backward)}
    return {name: partial(on_tensors, prepare) for name, prepare in library.items()}
