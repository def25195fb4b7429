import os
import shutil

import numpy as np
import pytest

import nextword as nw
from nextword import checkpoint
from nextword.lm.neural import loads
from nextword.vectors import epochs
from support.topics import topical

TEXT = topical(120)
SMALL = {"embedding": 8, "hidden": 8, "epochs": 2, "batch_size": 8, "dropout": 0.2, "threads": 1}
TRAINERS = {
    "lstm": lambda **more: nw.RecurrentLM(**SMALL, continuous=True, holdout=0.2, **more),
    "sampled": lambda **more: nw.RecurrentLM(**SMALL, output="sampled", samples=40, **more),
    "feed-forward": lambda **more: nw.FeedForwardLM(
        **SMALL | {"batch_size": 256}, optimizer="sgd", **more
    ),
    "word2vec": lambda **more: nw.Word2Vec(dim=8, threads=1, epochs=3, **more),
    "subwords": lambda **more: nw.Word2Vec(
        dim=8, threads=1, subwords=True, hierarchical=True, **more
    ),
}


def outcome(model):
    if isinstance(model, nw.Word2Vec):
        return model.vectors.matrix, model.losses
    return model.get_weights(), [record | {"seconds": 0} for record in model.history]


@pytest.mark.parametrize("trainer", TRAINERS.values(), ids=TRAINERS)
def test_going_on_from_any_checkpoint_gives_the_unbroken_result(trainer, tmp_path, monkeypatch):
    monkeypatch.setattr(loads, "_LOAD_TOKENS", 700)
    monkeypatch.setattr(loads, "_BLOCK_TOKENS", 100)
    monkeypatch.setattr(epochs, "_LEG_TOKENS", 600)
    expected, copies, write = outcome(trainer().fit(TEXT)), [], checkpoint.Checkpoint.write

    def write_and_copy(self, state):
        write(self, state)
        copies.append(shutil.copy(tmp_path / "c", tmp_path / str(len(copies))))

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.Checkpoint, "write", write_and_copy)
        model = trainer(checkpoint=tmp_path / "c", checkpoint_every=0).fit(TEXT)
    np.testing.assert_equal(outcome(model), expected)
    assert len(copies) > 8
    for copy in copies:
        np.testing.assert_equal(outcome(trainer(checkpoint=copy).fit(TEXT)), expected)


def test_a_tagger_goes_on_too(tmp_path):
    data = [([str(word) for word in line], [str(word % 3) for word in line]) for line in TEXT]
    model = nw.Tagger(encoder="cnn", epochs=2, threads=1)
    losses = [record["loss"] for record in model.fit(data).history]
    with pytest.raises(ZeroDivisionError):
        model.set_params(checkpoint=tmp_path / "c").fit(data, on_epoch=lambda *_: 1 / 0)
    assert [record["loss"] for record in model.fit(data).history] == losses


def test_a_training_that_its_listener_stopped_goes_on_with_the_next_epoch(tmp_path):
    model, heard = TRAINERS["lstm"](checkpoint=tmp_path / "c"), []
    with pytest.raises(ZeroDivisionError):
        model.fit(TEXT, on_epoch=lambda epoch, record: 1 / 0)
    for _ in range(2):
        model.fit(TEXT, on_epoch=lambda epoch, record: heard.append(epoch))
    assert heard == [2]
    np.testing.assert_equal(outcome(model), outcome(TRAINERS["lstm"]().fit(TEXT)))


def test_the_time_limit_counts_the_earlier_run(tmp_path):
    settings = SMALL | {"epochs": 10**6, "time_limit": 0.1, "checkpoint": tmp_path / "c"}
    assert len({len(nw.RecurrentLM(**settings).fit(TEXT).history) for _ in range(2)}) == 1


@pytest.mark.parametrize("trainer", TRAINERS.values(), ids=TRAINERS)
def test_another_trainings_checkpoint_is_refused_and_kept(trainer, tmp_path):
    model = trainer(checkpoint=(path := tmp_path / "c")).fit(TEXT)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=r"was made from other data; to start afresh, delete it"):
        trainer(checkpoint=path).fit(TEXT[::-1])
    with pytest.raises(ValueError, match="other settings: seed is 0 there, and 1 here"):
        trainer(checkpoint=path, seed=1).fit(TEXT)
    with pytest.raises(ValueError, match="other starting"):
        model.partial_fit(TEXT)
    assert path.read_bytes() == before
    trainer(checkpoint=path).set_params(threads=2, progress=False, checkpoint_every=5).fit(TEXT)


def test_a_file_that_is_no_checkpoint_is_never_replaced(tmp_path):
    model = TRAINERS["lstm"](checkpoint=tmp_path / "c").fit(TEXT)
    model.save(tmp_path / "model")
    assert nw.load(tmp_path / "model").checkpoint is None
    with pytest.raises(ValueError, match="is a checkpoint"):
        nw.load(tmp_path / "c")
    (tmp_path / "notes").write_text("notes")
    os.truncate(tmp_path / "c", 9999)
    for name, message in {
        "model": "is a model",
        "notes": "no checkpoint",
        "c": "cut short",
    }.items():
        with pytest.raises(ValueError, match=message):
            model.set_params(checkpoint=tmp_path / name).fit(TEXT)
    with pytest.raises(FileNotFoundError):
        model.set_params(checkpoint=tmp_path / "absent" / "c", epochs=10**9).fit(TEXT)


def test_a_translator_goes_on_too(tmp_path):
    model = nw.Translator(**SMALL, output="sampled", samples=40)
    expected = outcome(model.fit(TEXT, TEXT))
    with pytest.raises(ZeroDivisionError):
        model.set_params(checkpoint=tmp_path / "c").fit(TEXT, TEXT, on_epoch=lambda *_: 1 / 0)
    np.testing.assert_equal(outcome(model.fit(TEXT, TEXT)), expected)
