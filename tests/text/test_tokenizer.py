import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import Corpus
from nextword.text import Tokenizer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Hello," she said.', '" Hello , " she said .'),
        ("don't well-known it\u2019s snake_case", "don't well-known it\u2019s snake_case"),
        ("$3,000.50 at 10:30, or 5.", "$ 3,000.50 at 10:30 , or 5 ."),
        ("wait...what--no?!", "wait ... what -- no ? !"),
        ("'tis dogs' -x", "' tis dogs ' - x"),
        ("(<unk>), \xabcafe\u0301\xbb", "( <unk> ) , \xab caf\xe9 \xbb"),
        ("\u0939\u093f\u0902\u0926\u0940\u0964", "\u0939\u093f\u0902\u0926\u0940 \u0964"),
    ],
)
def test_words_splits_off_punctuation(text, expected):
    assert Tokenizer("words").words(text) == expected.split()
    assert list(Corpus([text], tokenizer="words")) == [expected.split()]


@given(st.text("ab1.,'-$ \xe9", max_size=20))
def test_words_loses_no_character_and_is_stable(text):
    words = Tokenizer("words").words(text)
    assert "".join(words) == text.replace(" ", "")
    assert Tokenizer("words").words(" ".join(words)) == words


def test_characters_shows_one_space_between_words():
    tokenizer = Tokenizer("characters")
    words = tokenizer.words(" a\u0301b \xa0 <unk> ")
    assert words == ["\xe1", "b", "\u2581", "<unk>"]
    assert tokenizer.join(words) == "\xe1b <unk>"


def test_the_last_space_of_a_context_counts_only_for_characters():
    assert Tokenizer("characters").opening("a ") == ["a", "\u2581"]
    assert Tokenizer().opening("<s> a ") == ["a"]


def test_a_callable_gets_each_normalised_line_that_is_not_blank(tmp_path):
    seen = []

    def lengths(line):
        seen.append(line)
        return [len(word) for word in line.split()]

    (tmp_path / "a").write_bytes(b"AB  c\r\n \r\nE\xcc\x81")
    assert list(Corpus(tmp_path / "a", tokenizer=lengths, lowercase=True)) == [
        ["2", "1"],
        [],
        ["1"],
    ]
    assert seen == ["ab  c", "\xe9"]


def test_a_callable_must_return_tokens():
    with pytest.raises(TypeError, match="list of tokens"):
        Corpus(["a"], tokenizer=str.upper)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="'characters', 'verbatim' or a callable, not 'chars'"):
        Corpus(["a"], tokenizer="chars")
