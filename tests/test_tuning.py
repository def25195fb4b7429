"""The models under scikit-learn's `clone` and Optuna."""

import inspect
import re
from pathlib import Path

import pytest

import nextword as nw
from nextword import nn, vectors
from nextword.estimator import Estimator
from support.texts import sentences, write_texts

pytestmark = pytest.mark.external

EXPORTED = [getattr(module, name) for module in (nw, nn, vectors) for name in module.__all__]
TRAINERS = dict.fromkeys(
    each
    for each in EXPORTED
    if inspect.isclass(each) and issubclass(each, Estimator) and not inspect.isabstract(each)
)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_clone_has_the_same_settings(trainer):
    clone = pytest.importorskip("sklearn.base").clone
    lm = nw.RecurrentLM(embedding=4, hidden=4, epochs=1).fit(sentences(10))
    given = {"model": lm, "models": [lm], "threads": 3}
    given |= dict.fromkeys(["base", "vectors", "pretrained"], lm.vectors)
    taken = inspect.signature(trainer).parameters
    model = trainer(**{name: value for name, value in given.items() if name in taken})
    copy = clone(model)
    assert copy is not model
    assert copy.get_params() == model.get_params()
    assert copy.set_params(threads=1).threads != model.threads


def test_a_clone_is_untrained():
    clone = pytest.importorskip("sklearn.base").clone
    with pytest.raises(RuntimeError, match="not trained yet"):
        clone(nw.Tagger(epochs=1).fit([("a", "X")])).tag("a")


def test_the_manuals_search_prunes_and_improves(tmp_path, monkeypatch):
    pytest.importorskip("optuna")
    write_texts(tmp_path)
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "tuning.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    study = names["study"]
    pruned = [trial for trial in study.trials if trial.state.name == "PRUNED"]
    assert min(trial.last_step for trial in pruned) < 4
    assert names["best"].evaluate("valid.txt").perplexity == pytest.approx(study.best_value)
    assert study.best_value < names["base"].fit("train.txt").evaluate("valid.txt").perplexity
