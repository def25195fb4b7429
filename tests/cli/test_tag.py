import json
from pathlib import Path

import pytest

import nextword as nw

SMALL = "--embedding 16 --hidden 16 --epochs 8 --learning-rate 0.02 --threads 1"
TAGGED = "the\tDET\nwalk\tNOUN\n\nto\tPART\nwalk\tVERB\n\n"


@pytest.fixture(autouse=True)
def tagger(folder, run):
    run(f"train tagger train.conllu --valid valid.conllu -o t.nw {SMALL}")


def test_eval_and_info(run):
    assert json.loads(run("eval t.nw test.conllu --json").out)["accuracy"] == 1
    facts = json.loads(run("info t.nw --json").out)
    assert (facts["kind"], facts["tags"][0], facts["chosen"]["hidden"]) == ("tagger", "ADV", 16)


def test_another_column_and_pretrained_vectors(run):
    nw.WordVectors(["the", "to"], [[1, 0], [0, 1]]).save("v.nw")
    run(f"train tagger train.conllu --tag-column xpos --pretrained v.nw -o x.nw {SMALL}")
    assert json.loads(run("eval x.nw test.conllu --tag-column 4 --json").out)["accuracy"] == 1
    assert run("tag x.nw test.conllu --tag-column xpos").out == Path("test.conllu").read_text()


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("the walk\r\n\r\nto walk", "", TAGGED),
        ("", "", ""),
        ("the\nwalk\n\nto\nwalk\n", "--format conll", TAGGED),
        ("the\t?\nwalk\t?\n\nto\t?\nwalk\t?", "--tag-column 1", TAGGED),
        ("word tag\nto A\n", "--format conll", "word tag predicted\nto A PART\n\n"),
        ("-DOCSTART- O\n\nto A\nwalk B\n", "", "-DOCSTART- O\n\nto A PART\nwalk B VERB\n\n"),
    ],
)
def test_text_and_columns(run, content, options, expected):
    Path("in").write_text(content, newline="")
    assert run(f"tag t.nw in {options}").out == expected


def test_conllu_keeps_all_but_its_tags(run):
    rest = "\t_" * 6
    text = f"# a = b\n1-2\ttowalk\t_\t_{rest}\n1\tto\t_\t%s{rest}\n2\twalk\t_\t%s{rest}\n\n"
    Path("in").write_text(text % ("_", "X"))
    assert run("tag t.nw in").out == text % ("PART", "VERB")


def test_a_pipe_is_answered_line_by_line(start):
    process = start("tag t.nw --tokenizer words")
    process.stdin.write(b"to walk,\n")
    assert [process.stdout.readline().split(b"\t")[0] for _ in "123"] == [b"to", b"walk", b","]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tag lm.nw test.txt", "lm.nw is no tagger"),
        ("tag t.nw test.conllu --tag-column form", "column 1 of test.conllu has the words"),
        ("train tagger train.txt -o x.nw", "give every word the same columns"),
        ("train tagger train.conllu -o train.conllu", "is also an input"),
        ("eval t.nw test.conllu --tag-column xpos", "read both from the same tag column"),
        ("eval lm.nw test.txt --tag-column 1", "columns are for a tagger"),
    ],
)
def test_mistakes_get_one_line(run, line, message):
    result = run(line, check=False)
    assert result.status
    assert message in result.err
    assert result.err.count("\n") == 1
