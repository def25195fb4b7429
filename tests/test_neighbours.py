"""Every kind of model among other threads, processes and libraries."""

import copy
import itertools
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nextword as nw
from nextword import deferred, kernels, model, nn
from support.zoo import LINES, ZOO, answers, train, trained

TRAINERS = [name for name, specimen in ZOO.items() if specimen.data]


@pytest.fixture
def restless():
    """Makes threads take turns as often as they can."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def test_the_zoo_has_every_kind():
    deferred.import_all()
    ours = {kind for kind, cls in model._CLASSES.items() if cls.__module__.startswith("nextword")}
    assert {trained(name).kind for name in ZOO} == ours


@pytest.mark.parametrize("name", ZOO)
def test_a_used_model_can_be_pickled_and_copied(name):
    expected = answers(name, trained(name))
    assert answers(name, pickle.loads(pickle.dumps(trained(name)))) == expected
    assert answers(name, copy.deepcopy(trained(name))) == expected


# Python 3.12 warns of any fork in a process that has threads.
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_query_and_train_after_the_parent_used_threads(method, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    square = np.ones((400, 400), np.float32)
    product = kernels.matmul(square, square, threads=2)
    with multiprocessing.get_context(method).Pool(1) as pool:

        def in_worker(function, *arguments):
            return pool.apply_async(function, arguments).get(120)

        assert (in_worker(kernels.matmul, square, square) == product).all()
        for name in ZOO:
            expected = answers(name, trained(name))
            assert in_worker(answers, name, trained(name)) == expected
            assert answers(name, in_worker(train, name)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ZOO)
def test_many_threads_can_query_a_model_from_its_first_use(name, restless, tmp_path):
    trained(name).save(tmp_path / "model.nw")
    shared, gate = nw.load(tmp_path / "model.nw"), threading.Barrier(8)

    def ask(_):
        gate.wait()
        return [answers(name, shared) for _ in range(3)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(8))) == [[answers(name, trained(name))] * 3] * 8


@pytest.mark.parametrize("name", TRAINERS)
def test_a_query_sees_one_model_though_a_fit_comes_between_any_two_calls(name):
    """A thread can lose its turn at any call, so the fit's result is put in place at each."""
    _, data, ask = ZOO[name]
    subject = train(name)
    old = vars(subject)
    new = vars(copy.copy(subject).fit(*data(1)))
    whole = []
    for attributes in (old, new):
        subject.__dict__ = attributes
        whole.append(ask(subject, LINES))

    def interrupt(frame, event, argument):
        if event == "call" and next(calls) == moment:
            subject.__dict__ = new

    for moment in itertools.count(0, 7):  # noqa: B007
        subject.__dict__, calls = old, itertools.count()
        sys.setprofile(interrupt)
        try:
            parts = ask(subject, LINES)
        finally:
            sys.setprofile(None)
        for part, *allowed in zip(parts, *whole, strict=True):
            assert any(np.array_equal(part, each) for each in allowed)
        if vars(subject) is old:
            break


@pytest.mark.parametrize("name", TRAINERS)
def test_a_fit_shows_only_the_old_model_or_the_new(name):
    subject, (_, data, _) = train(name), ZOO[name]
    seen = [vars(subject).copy()]

    def look(frame, event, argument):
        now = vars(subject)
        if event == "call" and any(seen[-1].get(key) is not value for key, value in now.items()):
            seen.append(now.copy())

    sys.setprofile(look)
    try:
        subject.fit(*data(1))
        look(None, "call", None)
    finally:
        sys.setprofile(None)
    assert len(seen) == 2


def test_threads_can_add_to_one_gradient(restless):
    table = nn.Tensor(np.zeros((300, 64)), requires_grad=True)

    def work(thread):
        for _ in range(200):
            (table[np.arange(thread, 300, 4)].sum() + table.sum()).backward()
            assert table.grad.min() >= 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (table.grad == 5 * 200).all()


@pytest.mark.external
@pytest.mark.parametrize(
    "order",
    [
        "nextword torch sklearn numpy",
        "torch numpy nextword sklearn",
        "numpy sklearn nextword torch",
    ],
)
def test_other_libraries_with_threads_share_the_process(order):
    pytest.importorskip("sklearn")
    pytest.importorskip("torch")
    uses = {
        "nextword": "from nextword import kernels; assert kernels.matmul(x, x)[0, 0] == 300",
        "torch": "import torch; assert torch.tensor(x).mm(torch.tensor(x)).exp()[0, 0] > 1",
        "sklearn": "from sklearn.cluster import KMeans; KMeans(1).fit(x)",
        "numpy": "import numpy; assert numpy.dot(x, x)[0, 0] == 300",
    }
    steps = [uses[name] for name in order.split()] * 2
    code = "\n".join(["x = [[1.0] * 300] * 300", *steps, "assert 5e-324 * 2 > 0"])
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300)
