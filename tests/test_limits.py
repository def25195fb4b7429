"""What docs/limits.md says is refused at once."""

import tracemalloc

import numpy as np
import pytest

import nextword as nw
from nextword import nn, vectors, workspace
from support.parallel import pairs
from support.tagged import tagged
from support.texts import sentences

TEXT = sentences(40)
MANY_WORDS = np.arange(4000).reshape(-1, 10)


@pytest.mark.parametrize(
    "train",
    [
        lambda: nw.RecurrentLM(hidden=2000, layers=2).fit(TEXT),
        lambda: nw.FeedForwardLM(embedding=8000, hidden=1).fit(MANY_WORDS),
        lambda: nw.Tagger(hidden=2000).fit(tagged(9)),
        lambda: nw.Tagger(encoder="cnn", hidden=4000, layers=2).fit(tagged(9)),
        lambda: nw.Translator(hidden=2000).fit(*pairs(9)),
        lambda: nw.SkipThought(hidden=2000).fit(TEXT),
        lambda: nw.Word2Vec(dim=8000, min_count=1).fit(MANY_WORDS),
        lambda: vectors.PPMI(dim=4000, min_count=1).fit(MANY_WORDS),
        lambda: nn.Sequential([nn.Input((8000,)), nn.layers.Dense(8000)]),
        lambda: nn.RBM(hidden=8000).fit(np.ones((2, 8000))),
    ],
)
def test_a_model_too_large_for_memory_is_refused_before_it_is_made(train, monkeypatch):
    monkeypatch.setattr(workspace, "_free_memory", lambda: 100_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(MemoryError, match=r"needs at least .* GB .* can have 0\.1 GB more; "):
            train()
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (b"\\data\\\nngram 1=%d\n\n\\1-grams:\n-1 a\n\\end\\\n" % 10**9, nw.load),
        (b"\\data\\\n" + b"".join(b"ngram %d=1\n" % n for n in range(1, 34)), nw.load),
        (b"%d 2\na 1 2\n" % 10**17, nw.WordVectors.from_word2vec),
        (b"1 %d\na \0\0\0\0" % 10**8, nw.WordVectors.from_word2vec),
        ((2**39).to_bytes(8, "little") + b'{"a": 1}', nw.load),
    ],
)
def test_a_header_is_not_taken_at_its_word(content, read, tmp_path):
    (tmp_path / "boast").write_bytes(content)
    with pytest.raises(ValueError, match="boast"):
        read(tmp_path / "boast")


@pytest.mark.parametrize("word", ["new york", "a\tb", "a\nb"])
def test_a_word_that_a_format_cannot_hold_is_refused(word, tmp_path):
    table = nw.WordVectors([word], [[1]])
    for export in nw.NgramLM().fit([[word]]).to_arpa, table.to_word2vec, table.to_glove:
        with pytest.raises(ValueError, match="white space"):
            export(tmp_path / "out")
    assert not any(tmp_path.iterdir())
