"""The benchmark runner's arithmetic and bookkeeping. No speed is tested."""

import json
import lzma

import pytest
from click.testing import CliRunner

from bench import report
from bench.__main__ import main


def side(name, values, unit, target=None):
    speeds = [{"": {"value": value, "unit": unit}} for value in values]
    runs = [{"speeds": speed, "quality": {}, "peak_bytes": 5e6} for speed in speeds]
    return {"name": name, "target": target, "runs": runs}


@pytest.mark.parametrize(
    ("unit", "verdict"),
    [
        ("s", "| 4x (2 to 8) | 3x, met |"),
        ("tokens/s", "| 0.25x (0.125 to 0.5), **slower** | 3x, **missed** |"),
    ],
)
def test_the_ratio_its_range_and_the_verdict(unit, verdict):
    sides = [side("ours", [1, 4, 2], unit), side("peer", [8], unit, target=3)]
    assert report.table({"case": {"sides": sides}}).endswith(verdict)


def test_recording_a_case_keeps_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_STORE", tmp_path)
    monkeypatch.setattr(report, "_PAGE", tmp_path / "page.md")
    result = {"sides": [side("ours", [1], "s")], "machine": "abacus", "versions": {}, "date": ""}
    report.record("text", {"ptb": result, "no such case": result})
    report.record("text", {"wiki": result})
    report.write_page()
    assert list(json.loads((tmp_path / "text.json").read_text())) == ["wiki", "ptb"]
    assert (tmp_path / "page.md").read_text().count("abacus") == 1


def test_a_side_runs_on_unpacked_data(tmp_path, monkeypatch):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki" / "train.txt.xz").write_bytes(lzma.compress(b"a b a\n"))
    monkeypatch.setenv("NEXTWORD_DATA", str(tmp_path))
    monkeypatch.setenv("NEXTWORD_BENCH_DIR", str(tmp_path / "work"))
    result = CliRunner().invoke(main, "text --case wiki --ours --repeats 2", catch_exceptions=False)
    assert "| wiki | nextword | 2 |" in result.stdout
    assert "words 3; distinct 2" in result.stdout
