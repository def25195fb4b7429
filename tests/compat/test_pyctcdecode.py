import importlib

import numpy as np
import pytest

import nextword as nw
from support.texts import sentences

pytestmark = pytest.mark.external

LABELS = ["", " ", *"abcdefghijklmnopqrstuvwxyz0123456789\xe9"]


@pytest.fixture
def real():
    pytest.importorskip("kenlm")
    return pytest.importorskip("pyctcdecode")


@pytest.fixture
def adapter(real):
    return importlib.import_module("nextword.compat.pyctcdecode")


def noisy_logits(sentence, seed):
    """Two frames for each letter, the second a blank, under enough noise to need the model."""
    frames = [label for letter in sentence for label in (LABELS.index(letter), 0)]
    logits = np.random.default_rng(seed).normal(0, 1.3, (len(frames), len(LABELS)))
    logits[np.arange(len(frames)), frames] += 5.5
    return logits


@pytest.mark.parametrize(
    "options",
    [{}, {"alpha": 1.2, "beta": 0.3, "lm_score_boundary": False}, {"unigrams": ["the", "cat"]}],
    ids=str,
)
def test_the_beams_are_those_through_kenlm(real, adapter, options, tmp_path, monkeypatch):
    model, path = nw.NgramLM(order=4).fit(sentences(400)), str(tmp_path / "model.arpa")
    model.to_arpa(path)
    model.save(tmp_path / "model.nw")
    inputs = [noisy_logits(sentence, seed) for seed, sentence in enumerate(sentences(3, 1))]

    def beams(decoder):
        found = [beam for logits in inputs for beam in decoder.decode_beams(logits, beam_width=20)]
        return [(text, frames) for text, _, frames, *_ in found], [beam[-1] for beam in found]

    texts, scores = beams(real.build_ctcdecoder(LABELS, path, **options))
    assert len(texts) > len(inputs)
    assert beams(adapter.build_ctcdecoder(LABELS))[0] != texts
    monkeypatch.delattr(real.language_model, "kenlm")
    for source in (path, tmp_path / "model.nw", model):
        ours = beams(adapter.build_ctcdecoder(LABELS, source, **options))
        assert ours == (texts, pytest.approx(scores, abs=1e-4))
