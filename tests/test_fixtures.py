"""Files that an earlier version saved, with make_fixtures.py."""

import json
from pathlib import Path

import pytest

import nextword as nw
from support.zoo import ZOO, answers

FOLDER = Path(__file__).with_name("fixtures")


@pytest.mark.numeric
@pytest.mark.parametrize("name", ZOO)
def test_a_saved_model_gives_the_same_answers(name):
    expected = json.loads((FOLDER / f"{name}.json").read_text())
    found = answers(name, nw.load(FOLDER / f"{name}.nw"))
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-5)
