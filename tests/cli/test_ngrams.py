import json
from pathlib import Path

import pytest

import nextword as nw


@pytest.fixture(autouse=True)
def models(folder):
    nw.NgramLM(order=3).fit("train.txt").save("a.nw")
    nw.NgramLM(order=2).fit("valid.txt").save("b.nw")


def test_count(run):
    Path("t.txt").write_text("Caf\xe9 b\ncaf\xe9\n", "utf-8")
    lines = run("count t.txt --order 2 --lowercase").out.splitlines()
    assert lines[0] == "<s> caf\xe9\t2"
    assert sorted(lines[1:]) == ["b </s>\t1", "caf\xe9 </s>\t1", "caf\xe9 b\t1"]
    assert run("count t.txt --order 2 --all --min-count 2").out == "</s>\t2\n"
    assert len(run("count t.txt --order 3 --all -k 1").out.splitlines()) == 3


def test_prune(run):
    run("prune a.nw --size 150 --quantise -o small.nw")
    info = json.loads(run("info small.nw --json").out)
    assert 100 < sum(info["ngrams"]) <= 150
    assert (info["quantised"], info["pruned_from"]) == (True, nw.load("a.nw").info()["ngrams"])


def test_mix(run):
    run("mix a.nw b.nw --weights 3,1 -o given.nw")
    assert nw.load("given.nw").info()["merged_with_weights"] == [0.75, 0.25]
    run("mix a.nw b.nw --valid test.txt -o fitted.nw")
    mixture = nw.Mixture([nw.load("a.nw"), nw.load("b.nw")]).fit("test.txt")
    expected = mixture.evaluate("test.txt").perplexity
    assert nw.load("fitted.nw").evaluate("test.txt").perplexity == pytest.approx(expected, 0.03)


def test_arpa_goes_in_and_out(run):
    run("convert a.nw -o a.arpa")
    for suffix in ("nw", "arpa"):
        run(f"mix a.{suffix} b.nw -o mixed.{suffix}")
        run(f"prune mixed.{suffix} --threshold 1e-3 -o pruned.{suffix}")
    by_arpa, direct = (nw.load(name).log_probs("test.txt") for name in ("pruned.arpa", "pruned.nw"))
    assert by_arpa == pytest.approx(direct, abs=1e-3)


def test_eval_without_smoothing(run):
    run("train ngram valid.txt --smoothing mle -o mle.nw")
    result = json.loads(run("eval mle.nw test.txt --json").out)
    assert result["perplexity"] is None
    assert result["unseen_ngrams"] > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("count train.txt --order 0", "order must be at least 1"),
        ("prune a.nw -o out.nw", "give --threshold, --size or --quantise"),
        ("prune lm.nw --size 9 -o out.nw", "lm.nw is no n-gram model"),
        ("prune a.nw --size 200 -o a.nw", "also an input"),
        ("prune a.nw --quantise -o out.arpa", "cannot hold quantised"),
        ("mix a.nw b.nw --weights 1 -o out.nw", "1 weights for 2 models"),
        ("mix a.nw b.nw --weights 1,1 --valid test.txt -o out.nw", "not both"),
        ("score stupid.nw test.txt --perplexity", "has no perplexity"),
    ],
)
def test_mistakes(run, line, message):
    run("train ngram valid.txt --smoothing stupid-backoff -o stupid.nw")
    result = run(line, check=False)
    assert result.status != 0
    assert message in result.err
    assert not Path("out.nw").exists()
