import sys

import pytest

from nextword import Corpus, progress


def work(show):
    with progress.Bar("training", 2000, show) as bar:
        bar.note(loss=4.56789)
        bar.update(2000)


def test_a_bar_shows_the_count_the_rate_and_the_loss(capsys):
    work(show=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert all(part in err for part in ("training", "2.00k/2.00k", "tokens/s", "loss=4.568"))


@pytest.mark.parametrize(
    ("show", "terminal", "shown"), [(None, False, False), (None, True, True), (False, True, False)]
)
def test_by_default_only_a_terminal_gets_a_bar(capsys, monkeypatch, show, terminal, shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    work(show)
    assert bool(capsys.readouterr().err) == shown


def test_the_core_reports_all_of_its_work(tmp_path, monkeypatch):
    amounts = []
    monkeypatch.setattr(progress.Bar, "update", lambda _, amount: amounts.append(amount))
    (tmp_path / "a").write_text("a b\n" * 300_000)
    Corpus(tmp_path / "a", threads=3)
    assert sum(amounts) == 1_200_000
