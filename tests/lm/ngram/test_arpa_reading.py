import gzip
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nextword as nw
from support import arpa
from support.random_text import random_sentences

SMALL = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.7\ta\t-0.25
-0.9\tb

\\2-grams:
-0.3\t<s> a\t-0.125
-0.4\ta b
-0.6\tb </s>

\\3-grams:
-0.1\t<s> a b

\\end\\
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "model.arpa"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return nw.load(path, **options)

    return load


def log10_probs(model, *sentences):
    return model.token_log_probs(list(sentences)) / math.log(10)


def edited(*pairs):
    text = SMALL
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


DIALECTS = {
    "plain": SMALL,
    "text before and after": "Made by hand.\nIt starts at \\data\\\n\\1-grams:\n" + SMALL + "bye",
    "spaces": edited("\t", " "),
    "padding": edited("\t", " \t ", "\n", " \n  ", "=", " =  "),
    "crlf": edited("\n", "\r\n"),
    "byte-order mark": "\ufeff" + SMALL,
    "blank lines": edited("\n", "\n\n"),
    "no blank lines": edited("\n\n", "\n").rstrip(),
    "capital markers": edited("gram", "GRAM", "data", "Data", "end", "END"),
    "capital unknown word": edited("<unk>", "<UNK>"),
    "other numbers": edited("-0.3", "-3E-1", "-0.25", "-.25", "-0.4", "-0.4000000001"),
    "unused back-offs": edited("a b\n\n", "a b\t-3\n\n", "</s>", "</s>\t-99", "\tb\n", "\tb\t+0\n"),
    "n-grams across sentences": edited(
        "2=3", "2=5", "3=1", "3=2", "a b\n-", "a b\n-1 </s> <s> -2\n-1 <s> <s>\n-", "-0.1\t",
        "-1 </s> <s> a\n-0.1\t",
    ),
    "empty sections": edited("3=1", "3=1\nngram 4=0\nngram 5=0", "\\end", "\\4-grams:\n\\end"),
}  # fmt: skip


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_scores_worked_by_hand(dialect, load):
    model = load(DIALECTS[dialect])
    expected = [-0.3, -0.1, -0.6, -0.3, -0.125 - 0.25 - 2, -0.7, -0.25 - 1, -0.5 - 0.9, -0.6]
    np.testing.assert_allclose(log10_probs(model, "a b", "a zebra a", "b"), expected, atol=1e-6)
    assert list(model.vocabulary) == ["<unk>", "</s>", "a", "b"]


@pytest.mark.numeric
@pytest.mark.parametrize("kept", [1, 0.9, 0.5, 0.1])
@pytest.mark.parametrize(("order", "words"), [(1, 9), (2, 300), (3, 40), (5, 12), (9, 3)])
def test_shuffled_and_pruned_files_follow_the_back_off_rule(order, words, kept, load):
    train = random_sentences(order, 400, words, 12)
    ngrams = arpa.random_ngrams(0, train, order, kept)
    test = train + random_sentences(99, 100, words + 2)
    scores = load(arpa.render(ngrams)).token_log_probs(test)
    np.testing.assert_allclose(scores, arpa.token_log_probs(ngrams, test), atol=2e-5)


def test_a_file_of_several_blocks_is_the_same_on_any_threads(load):
    train = [[w * 12 for w in sentence] for sentence in random_sentences(0, 9000, 3000, 14)]
    ngrams = arpa.random_ngrams(0, train, 4, 0.95)
    text = arpa.render(ngrams)
    assert len(text) > 10 << 20
    one, many = load(text, threads=1), load(text, threads=3)
    np.testing.assert_equal(one._trie.levels(), many._trie.levels())
    expected = arpa.token_log_probs(ngrams, train[::5])
    np.testing.assert_allclose(many.token_log_probs(train[::5]), expected, atol=2e-5)

    lines = text.split("\n")
    lines[-9] = "x" + lines[-9]
    with pytest.raises(ValueError, match=f"line {len(lines) - 8}: found 'x-"):
        load("\n".join(lines), threads=3)


def test_the_unknown_word(load):
    absent = load(edited("-2\t<unk>\n", "", "1=5", "1=4"))
    assert log10_probs(absent, "zebra")[0] == pytest.approx(-100.5)
    both = load(edited("-2\t<unk>\n", "-3\t<UNK>\n-2\t<unk>\n", "1=5", "1=6"))
    assert log10_probs(both, "zebra <UNK>")[:2] == pytest.approx([-2.5, -3])


def test_a_probability_of_zero(load):
    assert log10_probs(load(edited("-0.9", "-inf")), "b")[0] == -math.inf
    assert log10_probs(load(edited("-0.9", "-99")), "b")[0] == pytest.approx(-99.5)


@pytest.mark.parametrize("word", ["10\xa0km", "cafe\u0301", "\x1f", "\\", "-1.5", "B", "x" * 9000])
def test_every_word_stays_whole(word, load):
    model = load(edited("b", word))
    assert log10_probs(model, f"a {word}") == pytest.approx([-0.3, -0.1, -0.6])


def test_text_settings_are_supplied_and_then_saved(load, tmp_path):
    assert load(SMALL).info()["tokenizer"] == "whitespace"
    load(SMALL, tokenizer="words", lowercase=True).save(tmp_path / "model.nw")
    model = nw.load(tmp_path / "model.nw")
    assert model.log_prob("A B.") == load(SMALL).log_prob("a b .")
    assert model.order == 3


REFUSALS = [
    (edited("2=3", "2=4"), "line 18: the 2-grams end here after 3, but the header has 'ngram 2=4'"),
    (edited("3=1", "3=0"), "line 21: the 3-grams end here after 1"),
    (edited("3=1", "3=4000000000"), "line 21: the 3-grams end here after 1"),
    (edited("3=1", "3=5000000000"), "line 4: 5000000000 n-grams of one order; the limit"),
    (edited("2=3", "2=three"), "line 3: found 'ngram 2=three' in place of 'ngram 2=COUNT'"),
    (edited("\\3-grams", "\\4-grams"), "line 18: found '\\4-grams:' in place of \\3-grams:"),
    (edited("ngram 3=1\n", ""), "line 17: found '\\3-grams:' in place of \\end\\"),
    (edited("-0.4", "-0,4"), "line 15: found '-0,4' in place of a log probability"),
    (edited("-0.4", "nan"), "line 15: found 'nan' in place of a log probability"),
    (edited("-0.4", "0.4"), "line 15: found '0.4' in place of a log probability"),
    (edited("-0.25", "inf"), "line 10: found 'inf' in place of a back-off"),
    (edited("\ta b", "\ta"), "line 15: this line has fewer fields than a 2-gram's"),
    (edited("\ta b", "\ta b 0 0"), "line 15: this line has more fields than a 2-gram's"),
    (edited("\ta b", "\ta b a"), "line 15: found 'a' in place of a back-off"),
    (edited("\ta b", "\ta c"), "line 15: the word 'c' is not among the 1-grams"),
    (edited("\ta b", "\ta \xe9").encode("latin1"), "line 15: the word '\\xe9' is not among"),
    (edited("b", "\xe9").encode("latin1"), "the 1-gram b'\\xe9' is not UTF-8"),
    (edited("\tb\n", "\ta\n"), "line 11: the 1-gram 'a' is listed twice"),
    (edited("\ta b", "\t<s> a"), "the 2-gram '<s> a' is listed twice"),
    (edited("3=1", "3=2", "<s> a b", "b a b\n-1 b a b"), "the 3-gram 'b a b' is listed twice"),
    (edited("</s>", "c"), "the 1-grams lack </s>"),
    (SMALL[: SMALL.index("a b")], "line 15: the file ends here, in the 2-grams, with no \\end\\"),
    (SMALL[: SMALL.index("\\end")], "line 20: the file ends here, in the 3-grams"),
    ("\\data\\\n" + "".join(f"ngram {n}=1\n" for n in range(1, 40)), "line 34: the order is above"),
    (SMALL[:-7] + "x" * (9 << 20), "line 20: this line has no end"),
    ("iARPA\n" + SMALL, "line 1: this is IRSTLM's own format"),
    (SMALL.encode("utf-16"), "this file is in UTF-16"),
    (b"mmap lm http://kheafield.com/code format version 5\n\0\0", "this is a KenLM binary"),
    (SMALL.replace("\n", "\r"), "its lines end with CR alone"),
    ("2 2\nthe 1 0\ncat 0 1\n", "WordVectors.from_word2vec"),
    (b"1 1\nthe \0\0\x80?\n", "word2vec's or GloVe's format"),
    ("the 0.418 -2.4e-05 0.1\n", "looks like word vectors"),
    ("2 2\n" + SMALL[:-7], "the file ends here"),
    ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("the cat sat\n" * 100_000 + SMALL, "no model file, nor an ARPA file"),
    ("", "this file is empty"),
]


@pytest.mark.parametrize(("text", "message"), REFUSALS, ids=[m for _, m in REFUSALS])
def test_refusals_name_the_file_and_the_cause(text, message, load):
    with pytest.raises(ValueError, match=rf"model\.arpa.*{re.escape(message)}"):
        load(text, threads=2)


def test_settings_are_checked_before_reading(load):
    with pytest.raises(ValueError, match=r"^threads must be at least 1"):
        load(SMALL, threads=-1)


def test_no_part_of_a_file_is_taken_for_the_whole(load):
    for size in range(len("\\data\\\n"), len(SMALL) - 1):
        with pytest.raises(ValueError, match=r"line \d+: .* cut short"):
            load(SMALL[:size])
    with pytest.raises(ValueError, match="cut short"):
        load(gzip.compress(SMALL.encode())[:-4])


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("arpa") / "model.arpa"


@settings(max_examples=300)
@given(st.integers(0, len(SMALL)), st.integers(0, 3), st.text("\0\t\n\\ -.019abe<>/s", max_size=3))
def test_a_damaged_file_is_refused_or_works(scratch, at, removed, inserted):
    scratch.write_text(SMALL[:at] + inserted + SMALL[at + removed :])
    try:
        model = nw.load(scratch)
    except ValueError:
        return
    assert not math.isnan(model.log_prob("a b b a"))


@pytest.mark.external
def test_srilm_totals(data):
    folder = data / "formats/arpa/srilm"
    model = nw.load(folder / "big_test.arpa")
    for name, total in {"test_perplex.txt": -2675.41, "test_perplex_tiny.txt": -38.9312}.items():
        result = model.evaluate(folder / name)
        known = -math.log10(result.perplexity_without_oov) * (result.tokens - result.oov)
        assert known == pytest.approx(total, rel=2e-6)


@pytest.mark.external
def test_other_toolkits_files_follow_the_back_off_rule(data):
    paths = sorted((data / "formats/arpa").glob("*/*.arpa"))
    assert len(paths) >= 10
    for path in paths:
        body = path.read_text().replace("<UNK>", "<unk>").rpartition("\\data\\")[2]
        ngrams = {("<unk>",): (-100, 0)}
        for n, section in enumerate(re.split(r"\\\d-grams:|\\end\\", body)[1:-1], 1):
            rows = [[*line.split(), 0] for line in section.splitlines() if line.strip()]
            ngrams |= {tuple(row[1 : n + 1]): (float(row[0]), float(row[n + 1])) for row in rows}
        test = [[w for w in ngram if w not in ("<s>", "</s>")] or ["zebra"] for ngram in ngrams]
        test += [sentence[::-1] for sentence in test]
        scores, expected = nw.load(path).token_log_probs(test), arpa.token_log_probs(ngrams, test)
        np.testing.assert_allclose(scores, expected, atol=5e-5, err_msg=path.name)
