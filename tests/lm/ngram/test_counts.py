import pickle
from collections import Counter

import pytest

import nextword as nw
from support.random_text import random_sentences

TEXT = random_sentences(0, 300, 20)


@pytest.fixture(scope="module")
def counts():
    return nw.count_ngrams(TEXT, 4)


def counted_by_hand(n):
    lines = [(*["<s>"] * (n > 1), *words, "</s>") for words in TEXT]
    return Counter(line[i : i + n] for line in lines for i in range(len(line) - n + 1))


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_every_count_and_frequency(counts, n):
    expected = counted_by_hand(n)
    ranking = counts.most_common(None, n)
    assert dict(ranking) == expected
    assert [count for _, count in ranking] == sorted(expected.values(), reverse=True)
    assert counts.most_common(7, n) == ranking[:7]
    for ngram, count in expected.items():
        assert counts.count(ngram) == counts.count(" ".join(ngram)) == count
        assert counts.frequency(ngram) == count / expected.total()


def test_conditional_frequency():
    counts = nw.count_ngrams(["a b", "a c", "b a b"], 3)
    assert counts.conditional("a b") == counts.conditional("b", "a") == 2 / 3
    assert counts.conditional("<s> a") == 2 / 3
    assert counts.conditional("a b </s>") == 1
    assert counts.conditional("a") == 3 / 10
    assert counts.conditional("c c a") == 0


@pytest.mark.parametrize("ngram", ["new", "w0 new", "<unk>", "</s> w0", "w0 <s>", "<s> </s>"])
def test_what_never_occurs(counts, ngram):
    assert counts.count(ngram) == 0


def test_an_order_longer_than_every_line():
    counts = nw.count_ngrams(["a"], 5)
    assert (counts.most_common(), counts.frequency("a a a a a")) == ([], 0)


def test_the_corpus_settings_apply_to_queries():
    counts = nw.count_ngrams(nw.Corpus(["Hi, hi"], tokenizer="words", lowercase=True), 2)
    assert pickle.loads(pickle.dumps(counts)).count("HI,") == 1


def test_mistakes(counts):
    with pytest.raises(ValueError, match="5 words, but only n-grams of 1 to 4"):
        counts.count("a b c d e")
    with pytest.raises(ValueError, match="at most 4"):
        counts.most_common(order=5)
    with pytest.raises(ValueError, match="at most 32"):
        nw.count_ngrams(TEXT, 33)
    with pytest.raises(ValueError, match="is empty"):
        nw.count_ngrams([""], 2)


@pytest.mark.external
def test_penn_treebank(data):
    counts = nw.count_ngrams(data / "ptb/train.txt", 3)
    assert (counts.count("to the"), counts.count("to the other")) == (1737, 5)


@pytest.mark.parametrize(("order", "words"), [(1, 30), (2, 30), (4, 6), (16, 14), (32, 2)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_text_that_repeats_itself(order, words, threads):
    # It is counted by its distinct windows, which fill 64 bits at the last two orders.
    lines = [*random_sentences(order, 30, words), ["<unk>"], ["w0"] * 40]
    repeats = 100_000 // sum(map(len, lines))
    once = nw.count_ngrams(lines, order)
    counts = nw.count_ngrams(lines * repeats, order, threads=threads)
    for n in range(1, order + 1):
        expected = {ngram: count * repeats for ngram, count in once.most_common(None, n)}
        assert dict(counts.most_common(None, n)) == expected
