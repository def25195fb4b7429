import json
from pathlib import Path

import numpy as np
import pytest

import nextword as nw
from support.parallel import translated, write_translations

SMALL = "--embedding 32 --hidden 32 --batch-size 16 --learning-rate 0.02 --dropout 0 --threads 1"


@pytest.fixture
def trained(run, folder):
    write_translations(folder)
    valid = "--valid valid.txt valid.target"
    run(f"train translator train.txt train.target {valid} {SMALL} --epochs 6 -o t.nw")
    return nw.load("t.nw")


def test_train_translate_eval_and_info(run, trained):
    assert "valid_perplexity" in trained.history[0]
    expected = trained.translate_all("test.txt", 2, length_penalty=0.5, max_words=5)
    found = run("translate t.nw test.txt test.txt --beam 2 --length-penalty 0.5 --max-words 5")
    assert found.out.splitlines() == expected * 2
    scores = json.loads(run("eval t.nw test.txt test.target --json").out)
    assert scores["bleu"] == trained.evaluate("test.txt", "test.target").bleu > 80
    assert json.loads(run("info t.nw --json").out)["kind"] == "translator"

    Path("other.txt").write_text("\r\nthe dog likes the caf\xe9\r\n", "latin-1")
    found = run("translate t.nw other.txt --encoding latin-1")
    assert found.out == "\nCAF\xc9 THE LIKES DOG THE\n"


def test_a_pipe_is_answered_line_by_line(trained, start):
    process = start("translate t.nw")
    for line in ("the cat sat on the mat", "", "the king went to a tree"):
        process.stdin.write(f"{line}\n".encode())
        assert process.stdout.readline().decode() == f"{translated(line)}\n"
    process.stdin.close()
    assert (process.wait(), process.stderr.read()) == (0, b"")


def test_the_models_own_max_length_holds(run, trained):
    trained.set_params(max_length=2000).save("t.nw")
    Path("long").write_text("the " * 1500)
    assert run("translate t.nw long --max-words 1").out.count("\n") == 1


def test_mistakes_get_one_line(run, trained):
    nw.Translator(embedding=4, hidden=4, epochs=1).fit(np.ones((2, 2, 2)), ["a", "a"]).save("f.nw")
    for line, message in {
        "train translator train.txt test.target -o x.nw": "400 lines and the target 50",
        "train translator train.txt train.target -o train.target": "also an input",
        "translate lm.nw test.txt": "lm.nw is no translator",
        "translate f.nw test.txt": "reads feature vectors",
        "translate t.nw test.txt --beam 0": "beam must be at least 1",
        "translate t.nw test.txt --max-length 2": "line 1 of the text in test.txt has",
        "eval t.nw test.txt": "two files",
        "score t.nw test.txt": "no language model",
    }.items():
        result = run(line, check=False)
        assert (result.status > 0, result.out, result.err.count("\n")) == (True, "", 1)
        assert message in result.err


def test_train_skip_thought(run):
    run(f"train skip-thought train.txt --valid valid.txt {SMALL} --epochs 1 -o s.nw")
    assert nw.load("s.nw").encode("test.txt").shape == (50, 32)
    assert json.loads(run("eval s.nw test.txt test.txt --json").out)["questions"] == 2 * 49
    Path("one").write_text("a a\n")
    assert "follows another" in run("train skip-thought one one -o s.nw", check=False).err
