"""Saves each model of the zoo that has no fixture yet, with its answers.

    python tests/make_fixtures.py

A fixture is never written again: it stands for the files that people have saved.
"""

import json
from pathlib import Path

from support.zoo import ZOO, answers, trained

FOLDER = Path(__file__).with_name("fixtures")

for name in ZOO:
    if not (path := FOLDER / f"{name}.nw").exists():
        trained(name).save(path)
        numbers = [float(f"{number:.7g}") for number in answers(name, trained(name))]
        path.with_suffix(".json").write_text(json.dumps(numbers) + "\n")
