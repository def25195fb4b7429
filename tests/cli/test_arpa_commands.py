import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import nextword as nw
from support import arpa
from support.random_text import random_sentences


def written(model):
    model.to_arpa("expected.arpa")
    return Path("expected.arpa").read_text("utf-8")


def test_convert_goes_both_ways(run):
    model = nw.NgramLM(order=3).fit("train.txt")
    model.save("first.nw")
    assert run("convert first.nw -o -").out == written(model)
    run("convert first.nw -o model.arpa.gz")
    run("convert model.arpa.gz -o second.nw --lowercase --threads 1")
    expected = model.log_prob("the cat sat")
    assert nw.load("second.nw").log_prob("The Cat sat") == pytest.approx(expected)
    assert "perplexity" in run("eval model.arpa.gz test.txt").out


def test_convert_reads_a_compressed_pipe(start):
    text = written(nw.NgramLM(order=3).fit("train.txt"))
    out, err = start("convert - -o -").communicate(gzip.compress(text.encode()))
    assert (err, arpa.parse(out.decode()).keys()) == (b"", arpa.parse(text).keys())


def test_a_model_file_in_a_pipe_is_recognised(start):
    nw.NgramLM(order=1).fit("train.txt").save("model.nw")
    _, err = start("convert - -o -").communicate(Path("model.nw").read_bytes())
    assert b"a model file cannot be read from a pipe" in err


def test_lmplz_uses_the_standard_streams(start):
    line = "lmplz -o3 -S 80% -T /tmp --discount_fallback --verbose_header --vocab_estimate 9"
    out, err = start(line).communicate(Path("train.txt").read_bytes())
    assert (err, out.decode()) == (b"", written(nw.NgramLM(order=3).fit("train.txt")))


@pytest.mark.parametrize(
    "line",
    [
        "--prune 0 1 --discount_fallback 0.4 0.9 -o 3",
        "--order=3 --interpolate_unigrams 1 --discount_fallback=0.4 0.9 0.9 --prune=0 1 1",
    ],
)
def test_lmplz_options_take_several_values(run, line):
    model = nw.NgramLM(order=3, prune=[0, 1], discount_fallback=[0.4, 0.9, 0.9]).fit("train.txt")
    assert model.info()["fallback_orders"]
    assert run(f"lmplz --text train.txt {line}").out == written(model)


def test_lmplz_limits_words_and_skips_symbols(run):
    Path("marked.txt").write_text("<s> a <unk> b </s> c\n<unk>\nc a\n")
    Path("clean.txt").write_text("a b c\n\nc a\n")
    Path("words.txt").write_bytes(b"\xef\xbb\xbfa zebra\r\nb\r\n")
    line = "lmplz -o 2 --discount_fallback --limit_vocab_file words.txt --text"
    text = run(f"{line} marked.txt --skip_symbols").out
    assert text == run(f"{line} clean.txt").out
    bigrams = {ngram for ngram in arpa.parse(text) if len(ngram) == 2}
    assert bigrams == {("<s>", "a"), ("a", "b"), ("<s>", "</s>"), ("a", "</s>")}


@pytest.mark.filterwarnings("default")
def test_lmplz_says_when_it_falls_back(run):
    Path("tiny.txt").write_text("a b\n")
    result = run("lmplz -o 2 --text tiny.txt --arpa tiny.arpa", check=False)
    assert (result.status, result.out) == (0, "")
    assert "no discounts for order 1, 2" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert lm.nw -o lm.arpa", "n-gram"),
        ("convert train.txt -o model.nw", "train.txt: this is no model file, nor an ARPA file"),
        ("convert lm.nw --lowercase -o lm.arpa", "cannot hold --tokenizer or --lowercase"),
        ("lmplz -o 3 --text absent.txt --discount_fallback 0", "3 numbers above 0"),
        ("lmplz -o 3 --text train.txt --vocab_pad=9", "--vocab_pad is not supported"),
        ("lmplz -o 3 --text train.txt --arpa train.txt", "also an input"),
        ("lmplz -o 3 --text train.txt --prune 0 -1", "counts of 0 or more"),
        ("lmplz -o 3 --text train.txt --prune 0 x", "--prune"),
        ("lmplz -o 3 --text train.txt --interpolate_unigrams 0", "always interpolated"),
    ],
)
def test_mistakes(run, line, message):
    result = run(line, check=False)
    assert result.status != 0
    assert message in result.err


@pytest.mark.external
@pytest.mark.skipif(shutil.which("lmplz") is None, reason="KenLM's lmplz is not on the PATH")
@pytest.mark.parametrize(
    "options",
    [
        "-o 1",
        "-o 2 --prune 1",
        "-o 5",
        "-o 4 --prune 0 0 1",
        "-o 3 --limit_vocab_file words.txt --prune 0 1",
    ],
)
def test_lmplz_agrees_with_kenlms(run, options):
    # The last new word occurs once, which keeps lmplz's miscount out (docs/from-kenlm.md).
    lines = [*map(" ".join, random_sentences(0, 3000, 2000)), "", "<s> w1 <unk> w2 </s>", "new\n"]
    Path("random.txt").write_text("\n".join(lines))
    Path("words.txt").write_text(" ".join(f"w{i}" for i in range(0, 3000, 2)))
    line = f"lmplz {options} --text random.txt -S 99M --skip_symbols --discount_fallback"
    theirs = arpa.parse(subprocess.check_output(line.split(), text=True))
    ours = arpa.parse(run(line).out)
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[g] for g in theirs], list(theirs.values()), atol=1e-5)
