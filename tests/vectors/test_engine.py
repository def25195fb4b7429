"""The engine against the pure-Python reference, and its own argument checks."""

import numpy as np
import pytest

import nextword as nw
from nextword._core import vectors as core
from nextword.reference.skipgram import SkipGram, logistic_step

pytestmark = pytest.mark.numeric


def zipf_text(lengths, words=60):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, words + 1)
    return [[f"w{i}" for i in rng.choice(words, n, p=weights / weights.sum())] for n in lengths]


def test_reference_step_by_hand():
    x, true, noise = [1.0, 0.0], [0.0, 2.0], [0.0, 4.0]
    loss = logistic_step([x], [true, noise], [1, 0], rate=0.1)
    assert loss == pytest.approx(2 * np.log(2))  # both scores are 0, so both errors are 0.05
    np.testing.assert_allclose([x, true, noise], [[1, -0.1], [0.05, 2], [-0.05, 4]])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"dim": 1, "window": 1, "negative": 1},
        {"dim": 16, "negative": 2, "sample": 0, "min_count": 1},
        {"dim": 37, "window": 2, "negative": 3, "negative_exponent": 0},
        {"dim": 100, "window": 3, "negative": 4, "negative_exponent": -0.5},
        {"window": 13, "negative": 15, "seed": 7},
        {"window": 90, "sample": 0.002, "negative": 6},
    ],
    ids=str,
)
@pytest.mark.parametrize("lengths", [[9, 1, 0, 30, 2, 17] * 8, [450]], ids=["lines", "one line"])
def test_gives_the_references_vectors(settings, lengths):
    text = zipf_text(lengths)
    usual = {"dim": 7, "min_count": 3, "sample": 0.02, "learning_rate": 0.08, "epochs": 2}
    model = nw.Word2Vec(**usual | settings, threads=1).fit(text)
    expected = SkipGram(**usual | settings).fit(text)
    assert model.vectors.words == expected.words
    np.testing.assert_allclose(model.losses, expected.losses, rtol=1e-4)
    np.testing.assert_allclose(model.vectors.matrix, expected.inputs, atol=3e-4)
    np.testing.assert_allclose(model._trained.outputs, expected.outputs, atol=3e-4)


@pytest.mark.parametrize("lines", [1, 50_000])
def test_untrained_loss_is_log_2_a_score(lines):
    text = np.arange(4 * lines).reshape(lines, 4) % 50_000
    model = nw.Word2Vec(dim=4, min_count=1, sample=0, learning_rate=1e-9, epochs=1).fit(text)
    skipped = 0.4 if lines == 1 else 1e-4  # a noise word that is the true word is left out
    assert 1 - skipped < model.losses[0] / (6 * np.log(2)) < 1 + 1e-6


def trainer(counts=(3, 2), rows=(-1, -1, 0, 1), **changes):
    settings = {"dim": 4, "window": 2, "negative": 2, "negative_exponent": 0.75, "sample": 0}
    settings |= {"learning_rate": 0.1, "epochs": 1, "seed": 0, "threads": 1}
    return core.Trainer(np.array(counts, np.int64), np.array(rows, np.int32), **settings | changes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"counts": ()}, "counts must be positive"),
        ({"counts": (2, 3)}, "highest first"),
        ({"rows": (-1, -1, 2)}, "row 2 is outside"),
        ({"rows": (0,)}, "cover a vocabulary"),
        ({"window": 0}, "window is 0"),
        ({"learning_rate": float("nan")}, "learning_rate"),
    ],
)
def test_core_checks_its_settings(arguments, message):
    with pytest.raises(ValueError, match=message):
        trainer(**arguments)


def test_core_checks_its_arrays():
    engine, row = trainer(), np.zeros((1, 4), np.float32)
    with pytest.raises(ValueError, match="outside"):
        engine.train_epoch(np.array([2, 4], np.int32), 0, None)
    with pytest.raises(ValueError, match="outside"):
        engine.set_rows(np.array([2], np.int32), row, row)
    with pytest.raises(ValueError, match="cannot be set"):
        engine.set_rows(np.array([0, 1], np.int32), row, row)
    engine.finish()
    with pytest.raises(ValueError, match="finished"):
        engine.train_epoch(np.array([2, 3], np.int32), 0, None)
