"""The kernels other than matmul, against NumPy, SciPy, PyTorch and the machine's limits."""

import ctypes
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench import Case, Job, Side, Trial
from bench.jobs import _kernel_peers as peers
from bench.jobs._calls import seconds_per_call


class Work(NamedTuple):
    """`size` is a shape, or an LSTM's steps, batch and units. `option` is k or the axis."""

    kernel: str
    size: tuple[int, ...]
    option: int = -1
    dtype: str = "float32"

    @property
    def label(self) -> str:
        option = f", {'k' if self.kernel == 'top_k' else 'axis'}={self.option}"
        notes = option * (self.option >= 0) + ", float64" * (self.dtype == "float64")
        return f"{self.kernel} {' x '.join(map(str, self.size))}{notes}"

    def arguments(self) -> list[Any]:
        import numpy as np

        random = np.random.default_rng(0)

        def values(*shape: int, scale: float = 1) -> Any:
            return (random.random(shape, self.dtype) - 0.5) * (2 * scale)

        if self.kernel.startswith("lstm"):
            *steps, batch, units = self.size
            w, u = (values(units, 4 * units, scale=units**-0.5) for _ in "wu")
            x, h, c = values(*self.size), values(batch, units), values(batch, units)
            d_hidden = [values(*steps, batch, units)] * (self.kernel == "lstm_backward")
            return [x, w, u, values(4 * units), h, c, *d_hidden]
        x = values(*self.size, scale=5)
        if self.kernel.startswith("cross_entropy"):
            return [x, random.integers(x.shape[1], size=len(x))]
        return [x] if self.kernel in ("sigmoid", "tanh") else [x, self.option]


def measure(trial: Trial, library: Callable[[], peers.Library], works: list[Work]) -> None:
    prepare = library()
    for work in works:
        if work.kernel in prepare:
            call = prepare[work.kernel](*work.arguments())
            trial.rate(1 / seconds_per_call(call), "calls/s", work.label)


def limit(trial: Trial, works: list[Work]) -> None:
    import numpy as np

    source = Path(__file__).with_name("_limits.c")
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
    trial.command("cc", *flags, source, "-o", "limits.so")
    machine = ctypes.CDLL(str(trial.folder / "limits.so"))
    machine.multiply_add.restype = ctypes.c_double
    spin = partial(machine.multiply_add, ctypes.c_long(10**6), (ctypes.c_float * 64)(0.5))
    peak = spin() / seconds_per_call(spin)

    def copies_per_second(x: Any) -> float:
        room, repeats = np.empty(x.nbytes + 64, np.uint8), 10
        aligned = room[-room.ctypes.data % 64 :]
        copy = partial(machine.copy, x.ctypes, aligned.ctypes, ctypes.c_long(x.nbytes), repeats)
        return repeats / seconds_per_call(copy)

    for work in works:
        if work.kernel.startswith("lstm"):
            products = 6 if work.kernel == "lstm_backward" else 2
            operations = products * 2 * math.prod(work.size) * 4 * work.size[-1]
            trial.rate(peak / operations / (1 + (work.dtype == "float64")), "calls/s", work.label)
        elif work.kernel in ("sigmoid", "tanh") and work.size != SMALL:
            trial.rate(copies_per_second(work.arguments()[0]), "calls/s", work.label)


SMALL, MIDDLE, LARGE = (32, 64), (128, 1000), (700, 10_000)


def on_matrices(*kernels: str, more: tuple[tuple[int, int], ...] = ()) -> Iterator[Work]:
    for kernel in kernels:
        yield from (Work(kernel, size) for size in (SMALL, MIDDLE, LARGE, *more))
        yield Work(kernel, MIDDLE, dtype="float64")


def case(name: str, *works: Work) -> Case:
    def side(title: str, library: Callable[[], peers.Library], **options: Any) -> Side:
        return Side(title, partial(measure, library=library, works=list(works)), **options)

    sides = [
        side("nextword", peers.nextword),
        side("NumPy", peers.numpy, target=2, packages=["numpy"]),
        side("PyTorch", peers.pytorch, target=2, packages=["torch"]),
    ]
    if name in ("elementwise", "softmax"):
        sides.append(side("SciPy", peers.scipy, target=2, packages=["scipy"]))
    if name in ("elementwise", "lstm"):
        sides.append(Side("the limit", partial(limit, works=list(works)), target=0.8))
    return Case(name, sides)


JOB = Job(
    "Kernels",
    """
    One call from Python on all cores, in float32 unless noted, each allocating its result.
    PyTorch is given tensors. NumPy's rows, except tanh, are the usual few lines of array code.
    An LSTM's size is steps x batch x units, with as many inputs as units. The backward rows go
    from the arguments to their gradients, so they include whatever forward work that takes.

    A kernel should be twice as fast as every peer **or** reach 0.8 of the limit. For an LSTM the
    limit is its products' arithmetic at the rate of a loop of multiply-adds in registers. For an
    elementwise function it is a C loop that copies the array on all cores.
    """,
    [
        case("elementwise", *on_matrices("sigmoid", "tanh")),
        case(
            "softmax",
            *on_matrices("softmax", "log_softmax", more=((4096, 10),)),
            Work("softmax", (1, 50_000)),
            Work("softmax", (1000, 1000), 0),
        ),
        case(
            "cross_entropy",
            *on_matrices("cross_entropy", "cross_entropy_backward", more=((4096, 10),)),
        ),
        case(
            "top_k",
            Work("top_k", SMALL, 5),
            Work("top_k", MIDDLE, 1),
            Work("top_k", LARGE, 10),
            Work("top_k", (1, 1_000_000), 10),
            Work("top_k", (1, 50_000), 1000),
            Work("top_k", (1, 10_000), 40, "float64"),
        ),
        case(
            "lstm",
            *(Work("lstm_step", size) for size in [(1, 32), (1, 256), (20, 200), (64, 512)]),
            *(
                Work(kernel, size)
                for kernel in ("lstm", "lstm_backward")
                for size in [(10, 4, 32), (100, 1, 128), (35, 20, 200), (35, 64, 512)]
            ),
            Work("lstm", (35, 20, 200), dtype="float64"),
        ),
    ],
)
