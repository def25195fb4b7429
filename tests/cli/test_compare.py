import json
import warnings
from pathlib import Path

import pytest

import nextword as nw


@pytest.fixture(autouse=True)
def one_file_for_each_part(folder):
    for path in folder.glob("*.conllu"):
        path.unlink()


def test_the_table_is_what_python_gives(run):
    result = json.loads(run("compare . --epochs 1 --threads 1 --json").out)
    rows = {row["model"]: row for row in result["models"]}
    vocabulary = nw.Corpus("train.txt").choose_vocabulary(min_count=2)
    models = {
        f"{n}-gram": nw.NgramLM(order=n, vocabulary=vocabulary).fit("train.txt") for n in (2, 3, 5)
    }
    best = min(models, key=lambda name: models[name].evaluate("valid.txt").perplexity)
    neural = {"vocabulary": vocabulary, "epochs": 1, "threads": 1}
    networks = {
        "feed-forward": nw.FeedForwardLM(**neural).fit("train.txt"),
        "Elman": nw.RecurrentLM(cell="elman", **neural).fit("train.txt"),
        "LSTM": nw.RecurrentLM(**neural).fit("train.txt"),
    }
    winner = min(networks, key=lambda name: networks[name].evaluate("valid.txt").perplexity)
    models |= networks
    models[f"{best} + {winner}"] = nw.Mixture([models[best], models[winner]]).fit("valid.txt")
    assert list(rows) == [*models, "word vectors"]
    for name, model in models.items():
        expected = model.evaluate("test.txt")
        assert rows[name]["perplexity"] == pytest.approx(expected.perplexity, rel=1e-4)
        assert (result["test_tokens"], result["oov"]) == (expected.tokens, expected.oov)
        assert result["vocabulary_size"] == expected.vocabulary_size
    assert rows[f"{best} + {winner}"]["training_seconds"] > rows[winner]["training_seconds"]


def test_the_report_has_the_table_and_the_examples(run):
    sections = run("compare train.txt --epochs 1").out.split("\n\n")
    titles = [section.split()[0] for section in sections]
    assert titles == ["train.txt:", "model", "Next", "A", "Neighbours"]
    assert len({len(line) for line in sections[1].splitlines()}) == 1


def test_the_time_limit_ends_training_and_the_plot_is_written(run):
    result = run("compare . --epochs 1000000 --time-limit 0.3 --continuous --plot p.PNG")
    assert "cached LSTM" in result.out
    assert "dynamic LSTM" in result.out
    assert Path("p.PNG").read_bytes().startswith(b"\x89PNG")
    assert "must end in .png" in run("compare . --plot p.doc", check=False).err


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("a a\nb\nc\n", 0, "no word vectors"),
        ("a\n" * 30, 0, "no word vectors"),
        ("a a a\n" * 300, 0, ""),
        ("a\nb\nc\n", 1, "--min-count"),
        ("a b\nc\n", 1, "on a line of its own"),
        ("", 1, "is empty"),
    ],
    ids=range(6),
)
def test_a_tiny_text_works_or_is_explained(run, text, status, message):
    Path("a").write_text(text)
    with warnings.catch_warnings(action="default"):
        result = run("compare a --epochs 1", check=False)
    assert (result.status, "LSTM" in result.out) == (status, status == 0)
    assert message in result.err
    assert result.err.count("\n") == bool(message)
