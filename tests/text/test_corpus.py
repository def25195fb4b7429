"""Corpus against plain Python, over every kind of source."""

import pickle
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import Corpus, Vocabulary, files
from nextword.text import Tokenizer
from nextword.text.corpus import as_corpus_over, stream_corpus
from nextword.text.tokenizer import NAMES

# Pieces chosen to be awkward: every kind of space, markers, accents, case and long shared prefixes.
PIECES = [
    *"ab A.,'-1 \t\x0b\x0c\x1c\x1f\x01\x7f\x85\xa0\u2003\u2028\u3000\ufeff\u0301\xe9\u03a3\u0130",
    *["<s>", "</s>", "<unk>", " <s> ", " </s> ", "\U0001f600", "abcdefgh", "abcdefghi"],
]
lines = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
texts = st.lists(st.one_of(lines, st.sampled_from(["\n", "\r\n", "\r"])), max_size=20).map("".join)


def closed(words):
    """A line's words without the markers at its ends. One that stands elsewhere is unknown."""
    words = words[1:] if words[:1] == ["<s>"] else words
    words = words[:-1] if words[-1:] == ["</s>"] else words
    return ["<unk>" if word in ("<s>", "</s>") else word for word in words]


def same(a, b):
    return (
        a.vocabulary == b.vocabulary
        and np.array_equal(a.ids, b.ids)
        and np.array_equal(a.offsets, b.offsets)
        and np.array_equal(a.counts, b.counts)
    )


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("text") / "text.txt"


def test_layout_by_hand():
    corpus = Corpus(["b a b", "", "<s> c <unk> b </s>"])
    assert list(corpus.vocabulary) == ["<unk>", "</s>", "b", "a", "c"]
    assert corpus.counts.tolist() == [1, 2, 3, 1, 1]
    assert corpus.ids.tolist() == [2, 3, 2, 1, 4, 0, 2, 1]
    assert corpus.offsets.tolist() == [0, 4, 4, 8]
    assert len(corpus) == 3
    assert not corpus.ids.flags.writeable


@given(text=texts, lowercase=st.booleans())
def test_whitespace_is_python_split(file, text, lowercase):
    file.write_bytes(text.encode())
    with file.open(encoding="utf-8-sig") as stream:
        clean = [(line.lower() if lowercase else line).replace("\ufeff", "") for line in stream]
    expected = [closed(unicodedata.normalize("NFC", line).split()) for line in clean]
    assert list(Corpus(file, lowercase=lowercase)) == expected


@given(text=texts)
def test_verbatim_splits_only_at_ascii_space(file, text):
    file.write_bytes(text.encode())
    rows = re.findall(rb"[^\n]*\n|[^\n]+", text.removeprefix("\ufeff").encode())
    corpus = Corpus(file, tokenizer="verbatim")
    assert list(corpus) == [closed([word.decode() for word in row.split()]) for row in rows]
    assert corpus.counts[1] == len(rows)  # a blank line is an empty sentence


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("tokenizer", [*NAMES, str.split])
@given(sentences=st.lists(lines, max_size=8))
def test_files_strings_tokens_and_single_sentences_agree(file, tokenizer, lowercase, sentences):
    settings = {"tokenizer": tokenizer, "lowercase": lowercase}
    words = [Tokenizer(tokenizer, lowercase).words(sentence) for sentence in sentences]
    corpus = Corpus(iter(sentences), **settings)
    assert list(corpus) == [closed(line) for line in words]
    assert np.array_equal(corpus.counts, np.bincount(corpus.ids, minlength=len(corpus.vocabulary)))
    assert same(corpus, Corpus(words, **settings))
    file.write_bytes("".join(f"{line}\n" for line in sentences).encode("utf-8-sig"))
    assert same(corpus, Corpus(file, **settings))


@pytest.fixture(scope="module")
def many_lines():
    """Enough for several of the core's chunks, with words of every length up to 40."""
    random = np.random.default_rng(0)
    words = [f"{'wé'[i % 7 == 0] * (i % 37)}{i}" for i in range(5000)]
    draws = iter(random.zipf(1.2, 400_000) % len(words))
    return [[words[next(draws)] for _ in range(n)] for n in random.integers(0, 20, 12_000)]


@pytest.mark.numeric
@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_thread_count_gives_the_same_corpus(file, many_lines, threads, ending):
    file.write_bytes("".join(" ".join(line) + ending for line in many_lines).encode())
    corpus = Corpus(file, threads=threads)
    assert list(corpus) == many_lines
    counts = Counter(word for line in many_lines for word in line)
    assert corpus.vocabulary[2:] == sorted(counts, key=lambda word: (-counts[word], word))
    assert corpus.counts[2:].tolist() == sorted(counts.values(), reverse=True)
    assert same(corpus, Corpus(many_lines, threads=threads))


@pytest.mark.numeric
@pytest.mark.parametrize("shift", range(-3, 4))
def test_line_ends_at_the_edge_of_a_chunk(file, shift):
    long = "x" * ((256 << 10) + shift)
    file.write_bytes(f"{long}\r\n\r\n\xe9 b".encode())
    assert list(Corpus(file, threads=2)) == [[long], [], ["\xe9", "b"]]


def test_a_line_longer_than_a_block_stays_whole(file):
    count = files.BLOCK_BYTES // 7 + 1000
    file.write_text("abcdef " * count + "\nend")
    assert Corpus(file, threads=1).offsets.tolist() == [0, count + 1, count + 3]


def test_streaming_gives_the_same_lines(file, many_lines, monkeypatch):
    monkeypatch.setattr("nextword.text.corpus.BLOCK_BYTES", 100_000)
    file.write_bytes("".join(" ".join(line) + "\n" for line in many_lines).encode())
    parts = list(stream_corpus(file, Tokenizer(), None))
    assert len(parts) > 5
    assert [line for part in parts for line in part] == many_lines


def test_several_files_never_share_a_line(tmp_path):
    (tmp_path / "a").write_text("a b")
    (tmp_path / "b").write_text("\ufeffc\n", encoding="utf-8")
    assert list(Corpus([tmp_path / "a", tmp_path / "b"])) == [["a", "b"], ["c"]]


def test_a_generator_may_reuse_its_list():
    def sentences():
        line = []
        for word in "abc":
            line[:] = [word]
            yield line

    assert list(Corpus(sentences())) == [["a"], ["b"], ["c"]]


def test_sentences_beyond_one_batch_are_all_read():
    assert Corpus(["a"] * 999 for _ in range(1100)).counts.tolist() == [0, 1100, 999 * 1100]


def test_integers_are_tokens_and_not_ids():
    expected = [["0", "1"], ["-7", "1"]]
    assert list(Corpus([[0, 1], (np.int8(-7), "1")])) == expected
    assert list(Corpus(np.array([[0, 1], [-7, 1]]))) == expected
    assert list(Corpus([[2**70]])) == [[str(2**70)]]


def test_given_tokens_are_normalised_and_never_split():
    corpus = Corpus([["New York", "", "e\u0301."]], tokenizer="words", lowercase=True)
    assert list(corpus) == [["new york", "\xe9."]]


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (3, TypeError, "not int"),
        (b"a b", TypeError, "not bytes"),
        ([b"a b"], TypeError, "not bytes"),
        (["a", None], TypeError, "not NoneType"),
        ([1, 2], TypeError, "not int"),
        ([[1.5]], TypeError, "not float"),
        ([[True]], TypeError, "not bool"),
        ([[["a"]]], TypeError, "not list"),
        (["\ud800"], ValueError, "surrogates"),
        ("the cat sat", FileNotFoundError, "put a sentence in a list"),
        ("no such file " * 500, FileNotFoundError, "put a sentence in a list"),
        ([__file__], ValueError, "pathlib.Path"),
    ],
    ids=range(12),
)
def test_a_wrong_source_is_explained(source, error, message):
    with pytest.raises(error, match=message):
        Corpus(source)


@pytest.mark.parametrize("threads", [0, -1, 1.5, 10**12])
def test_a_wrong_thread_count_is_explained(threads):
    with pytest.raises((ValueError, TypeError), match="threads must be"):
        Corpus(["a"], threads=threads)


def test_an_arpa_model_is_not_read_as_text(file):
    file.write_text("\n\\data\\\nngram 1=2\n")
    with pytest.raises(ValueError, match="is an ARPA model"):
        Corpus(file)


def test_an_error_in_the_source_comes_through():
    with pytest.raises(ZeroDivisionError):
        Corpus([1 // n] for n in (1, 0))


def test_from_ids_takes_sentences_or_a_flat_array():
    words = ["a", "b", "</s>", "<s>"]
    expected = [["a", "b"], ["b"]]
    assert list(Corpus.from_ids([[0, 1], np.array([3, 1, 2], np.uint8)], words)) == expected
    assert list(Corpus.from_ids(np.array([0, 1, 2, 1]), words)) == expected
    assert list(Corpus.from_ids([[0], [], [1]], words)) == [["a"], [], ["b"]]
    assert len(Corpus.from_ids([], words)) == 0
    corpus = Corpus(["a b a", "c"])
    assert same(corpus, Corpus.from_ids(corpus.ids, corpus.vocabulary))


@pytest.mark.parametrize(
    ("ids", "error", "message"),
    [
        ([0, 2], ValueError, "id 2 is outside a vocabulary of 2"),
        ([[-1]], ValueError, "id -1 is outside"),
        ([2**32], ValueError, "id 4294967296 is outside"),
        ([0.5], TypeError, "integers"),
        ([["a"]], TypeError, "integers"),
        (3, TypeError, "not int"),
    ],
)
def test_from_ids_checks_its_ids(ids, error, message):
    with pytest.raises(error, match=message):
        Corpus.from_ids(ids, ["a", "b"])


def test_lines_are_chosen_as_numpy_would():
    corpus = Corpus(["a b", "", "c", "a"])
    assert list(corpus.lines(slice(1, 3))) == [[], ["c"]]
    assert list(corpus.lines([-1, 0])) == [["a"], ["a", "b"]]
    assert list(corpus.lines([])) == []
    chosen = corpus.lines([False, False, True, False])
    assert chosen.vocabulary == corpus.vocabulary
    assert chosen.counts.tolist() == [0, 1, 0, 0, 1]
    assert chosen.choose_vocabulary()[2:] == ["c"]


def test_choosing_and_changing_the_vocabulary():
    corpus = Corpus(["a a a b b c <unk>"])
    assert corpus.choose_vocabulary(min_count=2)[2:] == ["a", "b"]
    assert corpus.choose_vocabulary(max_vocab=3)[2:] == ["a"]
    other = corpus.over(Vocabulary(["z", "b"]))
    assert other.ids.tolist() == [0, 0, 0, 3, 3, 0, 0, 1]
    assert other.counts.tolist() == [5, 1, 0, 2]


def test_pickling():
    corpus = Corpus(["a b", "", "A"], lowercase=True)
    copy = pickle.loads(pickle.dumps(corpus))
    assert same(copy, corpus)
    assert copy.settings == corpus.settings


@pytest.mark.external
def test_penn_treebank_has_its_published_size(data):
    corpus = Corpus(data / "ptb" / "train.txt")
    assert (len(corpus.ids) - len(corpus), len(corpus.vocabulary)) == (887_521, 10_000)


@pytest.mark.parametrize("tokenizer", NAMES)
@pytest.mark.parametrize("lowercase", [False, True])
@given(text=st.lists(lines | st.lists(lines, max_size=4), max_size=6))
def test_reading_into_a_vocabulary_equals_mapping_afterwards(tokenizer, lowercase, text):
    # Some of these are words that no tokenizer would leave as they are.
    vocabulary = Vocabulary([*PIECES[::2], "", "A", "a,", "e\u0301", "abcdefgh\xa0a"])
    text = [*text, "A a, e\u0301 abcdefgh\xa0a abcdefghi new", [""]]
    expected = Corpus(text, tokenizer=tokenizer, lowercase=lowercase).over(vocabulary)
    direct = as_corpus_over(text, vocabulary, Tokenizer(tokenizer, lowercase), None, None)
    for name in ("ids", "offsets", "counts"):
        assert getattr(direct, name).tolist() == getattr(expected, name).tolist()


def test_one_index_chooses_one_line():
    assert list(Corpus([["x"], ["y", "z"]]).lines(-1)) == [["y", "z"]]


def test_wrong_settings_are_explained():
    with pytest.raises(TypeError, match="lowercase must be True or False, not 'no'"):
        Corpus([["x"]], lowercase="no")
    with pytest.raises(ValueError, match="max_vocab must be at least 2, not 1"):
        Corpus([["x", "y", "z"]]).choose_vocabulary(max_vocab=1)
