"""Kills `nextword train` at random moments, and checks that nothing is lost.

python -m bench.kills
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from bench import data
from nextword import storage

KILLS = 50
TRAININGS = [
    "lstm --hidden 32 --embedding 32 --epochs 2 --batch-size 16",
    "word2vec --dim 200 --epochs 40 --min-count 1",
]


def outcome(path: Path) -> storage.State:
    """All that a model file holds but the timings."""
    state = storage.read(path)
    for record in state.get("history", ()):
        del record["seconds"]
    return state


def torment(training: str, text: Path, folder: Path, kills: int, seed: int = 0) -> Counter[str]:
    """Returns how many kills came at each stage, and how many finished models were compared."""
    command = [sys.executable, "-m", "nextword", "train", *training.split(), str(text)]
    command += ["--threads", "1", "--checkpoint-every", "0", "-o", "model"]
    model, checkpoint = folder / "model", folder / "model.checkpoint"
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    seconds, expected = time.perf_counter() - began, outcome(model)
    chance, stages = random.Random(seed), Counter[str]()

    def unfinished(path: Path) -> set[Path]:
        return set(folder.glob(f".*.{path.name}"))

    while kills or checkpoint.exists():
        # One kill in four is aimed at the model's saving, which a random moment would seldom hit.
        aimed, deadline = kills % 4 == 1, time.perf_counter() + chance.uniform(0, seconds / 2)
        before = unfinished(model) | unfinished(checkpoint)
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process:
            while process.poll() is None:
                if kills and (
                    unfinished(model) - before if aimed else time.perf_counter() > deadline
                ):
                    process.kill()
                time.sleep(0.0002 if aimed else 0.002)
            assert process.returncode <= 0, process.communicate()[1]
        np.testing.assert_equal(outcome(model), expected)
        if checkpoint.exists():
            storage.read(checkpoint)
        if process.returncode == 0:
            stages["finished, and equal"] += 1
            continue
        kills -= 1
        writing = [path.name for path in (model, checkpoint) if unfinished(path) - before]
        stages[f"killed writing {writing[0]}" if writing else "killed at another time"] += 1
    return stages


if __name__ == "__main__":
    for each in TRAININGS:
        with tempfile.TemporaryDirectory() as scratch:
            tally = torment(each, data("ptb/valid.txt"), Path(scratch), KILLS // len(TRAININGS))
            print(each, dict(tally), "left:", sorted(path.name for path in Path(scratch).iterdir()))
