"""Each command gives what the Python call gives."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import nextword as nw

TINY = "--embedding 8 --hidden 8 --epochs 1 --threads 1"


def test_train_takes_the_trainers_settings_and_valid(run):
    assert run(f"train lstm train.txt --valid valid.txt {TINY} --no-tied --clip 2 -o m").out == ""
    model = nw.RecurrentLM(embedding=8, hidden=8, epochs=1, threads=1, tied=False, clip=2)
    model.fit("train.txt", valid="valid.txt")
    assert nw.load("m").log_prob("the cat") == pytest.approx(model.log_prob("the cat"))
    assert "valid_perplexity" in nw.load("m").history[0]


def test_train_reads_text_as_told(run):
    Path("a").write_text("Caf\xe9, tea", "cp1252")
    Path("words").write_text("CAF\xc9\n,\n", "cp1252")
    settings = "--tokenizer words --lowercase --encoding cp1252 --vocabulary words"
    run(f"train lstm a a {TINY} {settings} -o m")
    assert nw.load("m").vocabulary[2:] == ["caf\xe9", ","]
    Path("b").write_text("Caf\xe9, tea", "utf-8")
    assert run("eval m a").out == run("eval m b --encoding utf-8").out
    assert run("score m a").out == run("score m b --encoding utf-8").out


def test_train_ngram(run):
    run("train ngram train.txt --order 3 --min-count 2 -o m")
    expected = nw.NgramLM(order=3, min_count=2).fit("train.txt")
    assert nw.load("m").evaluate("test.txt") == expected.evaluate("test.txt")


def test_train_word2vec_takes_the_variants_and_a_start(run):
    usual = "train word2vec train.txt --dim 7 --sample 0 --deterministic"
    run(f"{usual} --architecture cbow --hierarchical --subwords 1,3 -o first")
    run(f"{usual} --pretrained first --freeze -o second")
    first = nw.load("first")
    assert first[first.words[0] * 9].shape == (7,)
    assert nw.load("second").matrix.tolist() == first.matrix.tolist()


def test_train_word2vec_saves_the_vectors(run):
    run("train word2vec train.txt --dim 7 --sample 0 --threads 1 -o m")
    expected = nw.Word2Vec(dim=7, sample=0, threads=1).fit("train.txt").vectors
    assert np.array_equal(nw.load("m").matrix, expected.matrix)


def test_train_mixture_fits_the_weights(run):
    run(f"train lstm train.txt {TINY} -o other.nw")
    run("train mixture valid.txt -m lm.nw -m other.nw -o m")
    expected = nw.Mixture([nw.load("lm.nw"), nw.load("other.nw")]).fit("valid.txt")
    assert nw.load("m").weights == pytest.approx(expected.weights)
    assert "models[1]\n  kind " in run("info m").out


def test_progress_goes_to_standard_error_when_asked_for(run):
    result = run(f"train lstm train.txt {TINY} --progress -o m", check=False)
    assert (result.status, result.out) == (0, "")
    assert "tokens/s" in result.err


def test_eval(run):
    expected = nw.load("lm.nw").evaluate("test.txt")
    assert json.loads(run("eval lm.nw test.txt --json").out) == dataclasses.asdict(expected)
    assert run("eval lm.nw test.txt").out.split()[:2] == [
        "perplexity",
        f"{expected.perplexity:.2f}",
    ]


def test_score_gives_a_line_for_each_line(run):
    Path("a").write_bytes(b"the cat\r\n\r\nzebra")
    model = nw.load("lm.nw")
    expected = model.log_probs("a")
    close = {"abs": 1e-4, "nan_ok": True}
    assert np.loadtxt(run("score lm.nw a a").out.split("\n")) == pytest.approx(
        [*expected] * 2, **close
    )
    perplexities = np.loadtxt(run("score lm.nw a --perplexity").out.split("\n"))
    assert perplexities == pytest.approx(np.exp(-expected / [3, 1, 2]), **close)
    rows = [line.split() for line in run("score lm.nw a --tokens").out.splitlines()]
    assert list(map(len, rows)) == [3, 0, 2]
    assert np.array(rows[0] + rows[2], float) == pytest.approx(model.token_log_probs("a"), **close)
    Path("empty").touch()
    assert run("score lm.nw empty").out == ""


def test_score_carries_state_across_blocks_but_not_across_files(run, monkeypatch):
    monkeypatch.setattr("nextword.text.corpus.BLOCK_BYTES", 100)
    run(f"train lstm train.txt {TINY} --continuous -o m")
    expected = [*nw.load("m").log_probs("test.txt")] * 2
    scores = np.array(run("score m test.txt test.txt").out.split(), float)
    assert scores == pytest.approx(expected, abs=2e-4)


def test_predict(run):
    expected = nw.load("lm.nw").next_words("the cat", 3)
    assert json.loads(run("predict lm.nw the cat -k 3 --json").out) == [*map(list, expected)]
    assert run("predict lm.nw the cat -k 1").out == "{}\t{:.6g}\n".format(*expected[0])


def test_generate(run):
    expected = [nw.load("lm.nw").generate("the", 4, top_k=9, seed=seed) for seed in (5, 6)]
    out = run("generate lm.nw the -n 2 --max-words 4 --top-k 9 --seed 5").out
    assert out.splitlines() == expected


def test_similar(run):
    assert run("similar v.nw a").out == "b\t0.6\nc\t0\nd\t-1\n"
    assert run("similar v.nw a --negative d -k 1").out == "b\t0.6\n"


def test_info(run):
    facts = json.loads(run("info lm.nw --json").out)
    assert facts == {"file_bytes": Path("lm.nw").stat().st_size, **nw.load("lm.nw").info()}
    assert ["dim", "2"] in [line.split() for line in run("info v.nw").out.splitlines()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frobnicate", "No such command"),
        ("train lstm train.txt", "--out"),
        ("train lstm train.txt -o m --epochs 0", "epochs must be at least 1, not 0"),
        ("train lstm train.txt -o m --epochs many", "'many' is not a valid integer"),
        ("train lstm train.txt -o m --optimizer magic", "'adamw', 'sgd'"),
        ("train lstm train.txt -o m --valid absent", "absent: No such file"),
        ("train lstm train.txt -o m --encoding ascii", "is not ascii text"),
        ("train lstm train.txt -o m --vocabulary /dev/null", "has no words"),
        (f"train lstm train.txt -o m {TINY} --learning-rate 1e30", "diverged"),
        ("train lstm - --valid - -o m", "only once"),
        ("train lstm /dev/null -o lm.nw", "text is empty"),
        ("train lstm /dev/null -o absent/m", "absent/m: No such file"),
        ("train lstm /dev/null -o .", "Is a directory"),
        ("train lstm train.txt -o -", "regular file"),
        ("train lstm train.txt -o ./train.txt", "also an input"),
        ("train lstm . -o m", "Is a directory"),
        ("train lstm lm.nw -o m", "is a model file, not text"),
        ("train word2vec train.txt -o m --min-count 99999", "min_count=99999"),
        ("train mixture valid.txt -m lm.nw -m v.nw -o m", "v.nw is no language model"),
        ("eval test.txt lm.nw", "no model file"),
        ("eval lm.nw absent", "absent: No such file"),
        ("score lm.nw test.txt absent", "absent: No such file"),
        ("score lm.nw test.txt --tokens --perplexity", "not both"),
        ("predict lm.nw -k 0", "k must be at least 1"),
        ("generate lm.nw --top-p 2", "top_p must be"),
        ("similar v.nw zebra", "'zebra' has no vector in v.nw"),
        ("train cached valid.txt -m v.nw -o m", "no language model"),
        ("info .", "Is a directory"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(run, folder, line, cause):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(line, check=False)
    assert (result.status != 0, result.out, result.err.count("\n")) == (True, "", 1)
    assert cause in result.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_train_writes_arpa_if_the_name_says_so(run):
    run("train ngram train.txt --order 2 -o m.arpa")
    assert Path("m.arpa").read_text().lstrip().startswith("\\data\\")


@pytest.mark.parametrize(("name", "binary"), [("m.vec", False), ("m.bin.gz", True)])
def test_vectors_go_to_and_come_from_the_word2vec_formats(run, name, binary):
    for output in (name, "m.nw"):
        run(f"train word2vec train.txt --dim 4 --threads 1 -o {output}")
    assert nw.WordVectors.from_word2vec(name, binary=binary).words == nw.load("m.nw").words
    assert run(f"similar {name} the").out == run("similar m.nw the").out
