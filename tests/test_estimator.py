import dataclasses
from typing import ClassVar, Literal

import numpy as np
import pytest

from nextword.estimator import Estimator, setting


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Trainer(Estimator):
    kind: ClassVar[str] = "no setting"
    size: int = setting(3, "", at_least=1, at_most=9)
    rate: float | Literal["auto"] = setting("auto", "", above=0, below=1)
    scale: float = setting(1.0, "")
    tied: bool = setting(False, "")


def test_params_rebuild_the_trainer():
    trainer = Trainer(size=np.int64(9), scale=2).set_params(rate=0.5)
    expected = {
        "threads": None,
        "progress": None,
        "size": 9,
        "rate": 0.5,
        "scale": 2,
        "tied": False,
    }
    assert trainer.get_params() == Trainer(**trainer.get_params()).get_params() == expected


def test_repr_shows_what_was_changed():
    assert repr(Trainer(size=4, tied=False)) == "Trainer(size=4)"


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"size": 0}, ValueError, "size must be at least 1 and at most 9, not 0"),
        ({"size": 10**400}, ValueError, "size must be at least 1 and at most 9"),
        ({"size": 2.0}, TypeError, "size must be an integer, not 2.0"),
        ({"size": True}, TypeError, "size must be an integer"),
        ({"size": None}, TypeError, "size must be an integer"),
        ({"rate": 1}, ValueError, "above 0 and below 1"),
        ({"rate": "fast"}, ValueError, "rate must be 'auto' or a number, not 'fast'"),
        ({"scale": float("nan")}, ValueError, "scale must be finite"),
        ({"tied": 1}, TypeError, "tied must be True or False"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
    ],
)
def test_a_bad_setting_is_refused_when_it_is_made(params, error, message):
    with pytest.raises(error, match=message):
        Trainer(**params)
    with pytest.raises(error, match=message):
        Trainer().set_params(**params)


def test_an_unknown_setting_lists_the_known():
    with pytest.raises(ValueError, match="no setting 'sise'; it has threads, progress, size"):
        Trainer().set_params(sise=2)
