"""The engine against the pure-Python reference, and its own argument checks."""

import numpy as np
import pytest

import nextword as nw
from nextword._core import vectors as core
from nextword.reference import word2vec as reference

pytestmark = pytest.mark.numeric

USUAL = {"dim": 7, "min_count": 3, "sample": 0.02, "learning_rate": 0.08, "epochs": 2}
LINES = [9, 1, 0, 30, 2, 17] * 8
ARCHITECTURES = ["skipgram", "cbow"]


def zipf_text(lengths, words=60):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, words + 1)
    return [[f"é語{i}" for i in rng.choice(words, n, p=weights / weights.sum())] for n in lengths]


def test_reference_step_by_hand():
    x, true, noise = [1.0, 0.0], [0.0, 2.0], [0.0, 4.0]
    loss = reference.logistic_step([x], [true, noise], [1, 0], rate=0.1)
    assert loss == pytest.approx(2 * np.log(2))  # both scores are 0, so both errors are 0.05
    np.testing.assert_allclose([x, true, noise], [[1, -0.1], [0.05, 2], [-0.05, 4]])


def test_reference_tree_and_subwords_by_hand():
    paths = [[(0, 0)], [(1, 0), (0, 1)], [(2, 1), (1, 1), (0, 1)], [(2, 0), (1, 1), (0, 1)]]
    assert reference.huffman_paths([5, 3, 2, 1]) == paths
    assert reference.subwords_of("where", 3, 3) == ["<wh", "whe", "her", "ere", "re>"]
    assert reference.subwords_of("é", 1, 6) == ["<é", "<é>", "é", "é>"]


def train_both(text, settings, **ours):
    settings = USUAL | settings
    model = nw.Word2Vec(**settings | ours, threads=1).fit(text)
    expected = reference.Word2Vec(**settings).fit(text)
    assert model.vectors.words == expected.words
    np.testing.assert_allclose(model.losses, expected.losses, rtol=1e-4)
    vectors = [expected.vector(word) for word in expected.words]
    np.testing.assert_allclose(model.vectors.matrix, vectors, atol=3e-4)
    return model, expected


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"dim": 1, "window": 1, "negative": 1},
        {"dim": 16, "negative": 2, "sample": 0, "min_count": 1},
        {"dim": 37, "window": 2, "negative": 3, "negative_exponent": 0},
        {"dim": 150, "window": 2, "negative": 4, "negative_exponent": -0.5, "epochs": 1},
        {"window": 13, "negative": 15, "seed": 7},
        {"window": 90, "sample": 0.002, "negative": 6},
    ],
    ids=str,
)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("lengths", [LINES, [450]], ids=["lines", "one line"])
def test_negative_sampling_gives_the_references_vectors(settings, architecture, lengths):
    model, expected = train_both(zipf_text(lengths), settings | {"architecture": architecture})
    np.testing.assert_allclose(model.outputs, expected.outputs, atol=3e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("settings", [{}, {"dim": 20, "window": 13, "min_count": 1}], ids=str)
def test_hierarchical_softmax_gives_the_references_vectors(architecture, settings):
    settings = settings | {"architecture": architecture, "hierarchical": True}
    model, expected = train_both(zipf_text(LINES), settings)
    # The model keeps a vector for each word, and a node is a difference of their means.
    counts, paths = model._trained.counts, reference.huffman_paths(list(model._trained.counts))
    for node, vector in enumerate(expected.outputs[:-1]):
        sides = [counts * [(node, side) in path for path in paths] for side in (0, 1)]
        zeros, ones = (np.average(model.outputs, 0, weights) for weights in sides)
        np.testing.assert_allclose(ones - zeros, vector, atol=3e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(
    "settings",
    [
        {"subwords": (3, 6)},
        {"subwords": (1, 2), "dim": 37, "window": 1, "learning_rate": 0.03},
        {"subwords": (2, 4), "max_subwords": 25, "hierarchical": True},
        {"subwords": (3, 3), "window": 40, "sample": 0.002, "learning_rate": 0.02},
    ],
    ids=str,
)
@pytest.mark.parametrize("lengths", [LINES, [450]], ids=["lines", "one line"])
def test_subwords_give_the_references_vectors(architecture, settings, lengths):
    model, expected = train_both(zipf_text(lengths), settings | {"architecture": architecture})
    np.testing.assert_allclose(model.vectors["é語1x"], expected.vector("é語1x"), atol=3e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("subwords", [None, (2, 3)])
def test_pretrained_and_frozen_words_give_the_references_vectors(architecture, subwords):
    words = ["é語0", "é語2", "é語5", "absent"]
    start = nw.WordVectors(words, np.random.default_rng(0).normal(0, 0.3, (4, USUAL["dim"])))
    settings = {"architecture": architecture, "subwords": subwords, "freeze": words[1:]}
    settings["pretrained"] = {word: start[word].tolist() for word in words}
    train_both(zipf_text(LINES), settings, pretrained=start)


@pytest.mark.parametrize("lines", [1, 50_000])
def test_untrained_loss_is_log_2_a_score(lines):
    text = np.arange(4 * lines).reshape(lines, 4) % 50_000
    model = nw.Word2Vec(dim=4, min_count=1, sample=0, learning_rate=1e-9, epochs=1).fit(text)
    skipped = 0.4 if lines == 1 else 1e-4  # a noise word that is the true word is left out
    assert 1 - skipped < model.losses[0] / (6 * np.log(2)) < 1 + 1e-6


def trainer(counts=(3, 2), rows=(-1, -1, 0, 1), **changes):
    settings = {"dim": 4, "window": 2, "negative": 2, "negative_exponent": 0.75, "sample": 0}
    settings |= {"learning_rate": 0.1, "epochs": 1, "seed": 0, "threads": 1}
    settings |= {"cbow": False, "hierarchical": False, "deterministic": False}
    settings |= {"words": ["a", "b"], "subwords": None}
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
        ({"words": ["a"], "subwords": core.Subwords(1, 2, ["a"], np.array([1]), 9)}, "for 1 words"),
    ],
)
def test_core_checks_its_settings(arguments, message):
    with pytest.raises(ValueError, match=message):
        trainer(**arguments)


def test_core_checks_its_arrays():
    engine, row = trainer(), np.zeros((1, 4), np.float32)
    with pytest.raises(ValueError, match="outside"):
        engine.set_inputs(np.array([2], np.int32), row)
    with pytest.raises(ValueError, match="outside"):
        engine.freeze(np.array([2], np.int32))
    with pytest.raises(ValueError, match="cannot be set"):
        engine.set_outputs(np.array([0, 1], np.int32), row)
    with pytest.raises(ValueError, match="outside"):
        engine.train_epoch(np.array([2, 4], np.int32), 0, None)
    with pytest.raises(ValueError, match="once training has started"):
        engine.set_inputs(np.array([0], np.int32), row)
    engine.finish()
    with pytest.raises(ValueError, match="finished"):
        engine.train_epoch(np.array([2, 3], np.int32), 0, None)
