from pathlib import Path

import pytest

import nextword as nw
from bench.kills import torment

LSTM = "lstm --hidden 8 --embedding 8 --epochs 3"


@pytest.mark.parametrize("training", [LSTM, "word2vec --min-count 1 --epochs 50"])
def test_kills_lose_nothing(training, folder, tmp_path):
    torment(training, folder / "train.txt", tmp_path, kills=3)
    assert not any(tmp_path.glob("*checkpoint"))
    assert not any(tmp_path.glob(".tmp*"))


def test_the_checkpoint_outlasts_a_failed_save_and_not_a_good_one(run, monkeypatch):
    def fail(self, path):
        raise OSError("the disk is full")

    line = f"train {LSTM} train.txt --checkpoint-every 0 -o m.nw"
    with monkeypatch.context() as patch:
        patch.setattr(nw.RecurrentLM, "save", fail)
        assert run(line, check=False).status == 1
    assert "hidden is 8 there, and 9 here" in run(f"{line} --hidden 9", check=False).err
    assert run(line, check=False).err == "nextword: going on from m.nw.checkpoint\n"
    assert [path.name for path in Path().glob("*m.nw*") if path.name != "lm.nw"] == ["m.nw"]


def test_a_named_checkpoint_is_checked_first_and_kept(run):
    line = f"train {LSTM} train.txt -o m.nw --checkpoint"
    assert "both the checkpoint and the model" in run(f"{line} m.nw", check=False).err
    assert "absent/c: No such file" in run(f"{line} absent/c", check=False).err
    run(f"{line} c")
    assert Path("c").exists()
