import pytest

import nextword as nw


def test_convert_takes_vectors_through_every_format(run):
    expected = nw.load("v.nw")
    expected.to_glove("glove.txt")
    source = "glove.txt"
    for output in ["a.bin.gz", "b.nw", "c.VEC", "d.txt.xz", "e.nw"]:
        run(f"convert {source} -o {output}")
        source = output
    found = nw.load(source)
    assert (found.words, found.matrix.tolist()) == (expected.words, expected.matrix.tolist())
    assert nw.WordVectors.from_word2vec("a.bin.gz", binary=True).words == expected.words
    assert nw.WordVectors.from_word2vec("c.VEC", binary=False).words == expected.words


def test_convert_keeps_the_first_vectors(run):
    run("convert v.nw --limit 3 -o three.vec")
    run("convert three.vec --limit 2 -o two.nw")
    assert nw.WordVectors.from_word2vec("three.vec").words == ["a", "b", "c"]
    assert nw.load("two.nw").words == ["a", "b"]


def test_convert_takes_the_vectors_of_a_language_model(run):
    run("convert lm.nw -o lm.vec")
    assert nw.WordVectors.from_word2vec("lm.vec").words == nw.load("lm.nw").vectors.words


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train word2vec train.txt -o v.gz", "names no format of word vectors"),
        ("convert v.nw --lowercase -o v.vec", "not for vectors"),
        ("convert train.txt --limit 3 -o v.vec", "--limit is for vectors"),
        ("convert v.nw -o v.nw", "also an input"),
    ],
)
def test_mistakes(run, line, message):
    result = run(line, check=False)
    assert result.status != 0
    assert message in result.err
