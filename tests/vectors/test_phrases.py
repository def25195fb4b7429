import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from nextword import storage

# 12 words: 6 distinct ones, and 5 distinct pairs.
TEXT = ["new york is big", "", "new york is old", "in new york", "big"]


def zipf_lines(seed, tokens, words, line_length):
    rng = np.random.default_rng(seed)
    text = [f"w{i}" for i in rng.zipf(1.2, tokens) % words]
    cuts = [0, *np.sort(rng.integers(tokens, size=tokens // line_length)), tokens]
    return [text[begin:end] for begin, end in itertools.pairwise(cuts)]


def plain_pass(lines, min_count, threshold, connectors):
    """The scores and the rewritten lines, with dictionaries."""

    def spans(line):
        places = [i for i, word in enumerate(line) if word not in connectors]
        return [(i, tuple(line[i : j + 1])) for i, j in itertools.pairwise(places)]

    words = Counter(word for line in lines for word in line if word not in connectors)
    pairs = Counter(pair for line in lines for _, pair in spans(line))
    size = len(words) + len(pairs)
    scores = {p: (n - min_count) / (words[p[0]] * words[p[-1]]) * size for p, n in pairs.items()}
    rewritten = []
    for line in lines:
        tokens, done = [], 0
        for i, pair in spans(line):
            if i >= done and scores[pair] > threshold:
                tokens += [*line[done:i], "_".join(pair)]
                done = i + len(pair)
        rewritten.append(tokens + line[done:])
    return {"_".join(p): score for p, score in scores.items() if score > threshold}, rewritten


def test_scores_by_hand():
    model = nw.Phrases(min_count=1, threshold=1).fit(TEXT)
    assert list(model.scores) == ["new_york", "york_is"]
    assert list(model.scores.values()) == pytest.approx([2 / (3 * 3) * 11, 1 / (3 * 2) * 11])
    model.set_params(scoring="npmi", threshold=0.7, min_count=2).fit(TEXT)
    assert model.scores == pytest.approx({"new_york": 1, "york_is": math.log(4) / math.log(6)})


def test_the_rewritten_corpus_is_the_one_that_its_text_gives():
    joined = nw.Phrases(min_count=1, threshold=1).fit_transform(TEXT)
    expected = nw.Corpus([line.replace("new york", "new_york") for line in TEXT])
    assert joined.vocabulary == expected.vocabulary
    for name in ("ids", "offsets", "counts"):
        np.testing.assert_array_equal(getattr(joined, name), getattr(expected, name))


def test_later_text():
    model = nw.Phrases(min_count=1, threshold=1).fit(nw.Corpus(TEXT, lowercase=True))
    later = ["New York is", "york is new", "york", "new_york new york new jersey", ""]
    expected = ["new_york is", "york_is new", "york", "new_york new_york new jersey", ""]
    assert [" ".join(line) for line in model.transform(later)] == expected
    assert [" ".join(model.join(line)) for line in later] == expected
    assert list(model.transform([])) == []
    with pytest.raises(ValueError, match="lowercase=True"):
        model.transform(nw.Corpus(later))


def test_an_unseen_word_is_not_taken_for_a_literal_unk():
    model = nw.Phrases(min_count=1, threshold=0).fit(["mr <unk>"] * 2)
    expected = ["mr", "x", "mr_<unk>"]
    assert model.join("mr x mr <unk>") == next(iter(model.transform(["mr x mr <unk>"]))) == expected


def test_a_second_pass_and_connectors():
    text = ["toronto maple leafs", "Bank of the West"] * 3
    model = nw.Phrases(min_count=1, threshold=0, passes=9, connectors=["OF", "the"], delimiter="-")
    joined = model.fit_transform(nw.Corpus(text, lowercase=True))
    assert list(joined)[:2] == [["toronto-maple-leafs"], ["bank-of-the-west"]]
    assert model.join("the bank of west of") == ["the", "bank", "of", "west", "of"]


@given(st.integers(0, 999), st.integers(1, 3), st.floats(0, 1), st.sets(st.integers(0, 4)))
def test_matches_dictionaries(seed, min_count, threshold, connectors):
    lines, connectors = zipf_lines(seed, 300, 12, 6), [f"w{i}" for i in connectors]
    scores, rewritten = plain_pass(lines, min_count, threshold, connectors)
    model = nw.Phrases(min_count=min_count, threshold=threshold, connectors=connectors)
    assert list(model.fit_transform(lines)) == rewritten == list(map(model.join, lines))
    assert model.scores == pytest.approx(scores)


@pytest.mark.parametrize("line_length", [20, 10**6])
def test_many_blocks_on_any_number_of_threads(line_length):
    lines = zipf_lines(0, 140_000, 300, line_length)
    scores, rewritten = plain_pass(lines, 2, 0.5, ["w1"])
    assert len(scores) > 100
    for threads in (1, 7):
        model = nw.Phrases(min_count=2, threshold=0.5, connectors=["w1"], threads=threads)
        assert list(model.fit_transform(lines)) == rewritten
        assert model.scores == scores


@pytest.mark.parametrize("threshold", [1, 1000])
def test_saving_and_pickling(tmp_path, threshold):
    model = nw.Phrases(min_count=1, threshold=threshold, passes=2)
    model.fit(nw.Corpus(TEXT, tokenizer=str.split)).save(tmp_path / "p.nw")
    for copy in (
        nw.load(tmp_path / "p.nw", tokenizer=str.split),
        pickle.loads(pickle.dumps(model)),
    ):
        assert copy.scores == model.scores
        assert list(copy.transform(TEXT)) == list(model.transform(TEXT))
        assert copy.info()["phrases"] == len(model.scores)


@pytest.mark.parametrize(("name", "value"), [("ids", 99), ("ids", 1), ("offsets", 3)])
def test_a_file_with_a_bad_table_is_refused(tmp_path, name, value):
    state = {"kind": "phrases", **nw.Phrases(min_count=1, threshold=1).fit(TEXT)._to_state()}
    state["tables"][0][name][1] = value
    storage.write(tmp_path / "p.nw", state)
    with pytest.raises(ValueError, match="no valid model"):
        nw.load(tmp_path / "p.nw")


def test_mistakes():
    with pytest.raises(ValueError, match="npmi is at most 1"):
        nw.Phrases(scoring="npmi", threshold=10)
    with pytest.raises(ValueError, match="at least 0"):
        nw.Phrases().set_params(threshold=-0.5).fit(TEXT)
    with pytest.raises(TypeError, match="list of words"):
        nw.Phrases(connectors="of")
    with pytest.raises(ValueError, match="empty"):
        nw.Phrases().fit([""])
    with pytest.raises(RuntimeError, match="call fit"):
        nw.Phrases().join("new york")
    with pytest.raises(ValueError, match="</s>, which is reserved"):
        nw.Phrases(min_count=1, threshold=0, delimiter="/").fit(["< s>"] * 2)


@pytest.mark.external
@pytest.mark.parametrize("connectors", [(), ("of", "the", "and")])
@pytest.mark.parametrize(("scoring", "threshold"), [("mikolov", 10), ("npmi", 0.4)])
def test_agrees_with_gensim(data, scoring, threshold, connectors):
    phrases = pytest.importorskip("gensim.models.phrases")
    lines = list(nw.Corpus(data / "ptb/valid.txt"))
    ours = nw.Phrases(scoring=scoring, threshold=threshold, connectors=connectors).fit(lines)
    scoring = scoring.replace("mikolov", "default")
    theirs = phrases.Phrases(lines, 5, threshold, scoring=scoring, connector_words=connectors)
    assert len(ours.scores) > 100
    assert ours.scores == pytest.approx(theirs.export_phrases(), rel=1e-12)
    assert list(ours.transform(lines)) == [theirs[line] for line in lines]
