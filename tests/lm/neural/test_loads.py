import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from nextword.lm.neural import loads
from nextword.lm.neural.loads import Excerpts, Windows
from nextword.lm.neural.tokens import Tokens


def numbered(lengths):
    """Each token's id is its position."""
    offsets = np.cumsum([0, *lengths])
    return nw.Corpus._assemble(None, np.arange(offsets[-1], dtype=np.int32), offsets, None)


LENGTHS = st.lists(st.integers(0, 9), min_size=1, max_size=30).filter(any)


@given(lengths=LENGTHS, continuous=st.booleans(), ends=st.tuples(*[st.integers(0, 60)] * 2))
def test_an_excerpt_is_that_part_of_the_whole_with_a_fresh_start(lengths, continuous, ends):
    corpus = numbered(lengths)
    begin, end = sorted(min(place, len(corpus.ids)) for place in ends)
    expected = Tokens.of(corpus.ids, corpus.offsets, continuous, len(corpus))[begin:end]
    expected.restarts[:1] = True
    got = Excerpts(corpus, np.array([[begin, end]]), continuous, 0).tokens()
    np.testing.assert_equal(vars(got), vars(expected))


@given(lengths=LENGTHS, streams=st.integers(1, 7), steps=st.integers(1, 9))
def test_windows_cover_the_text_and_can_be_taken_in_any_order(lengths, streams, steps):
    text = Excerpts.whole(numbered(lengths), continuous=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loads, "_LOAD_TOKENS", 40)
        patch.setattr(loads, "_BLOCK_TOKENS", 7)
        windows = Windows(text, streams, steps, Tokens.shuffled, np.random.default_rng(0))
    targets = [window.targets for window in windows]
    assert set(np.concatenate(targets).flat) == set(range(len(text)))
    assert np.concatenate(targets).size < len(text) + streams * -(-len(text) // 40)
    np.testing.assert_equal([window.targets for window in reversed(windows)], targets[::-1])


def test_a_split_loses_nothing_and_never_reads_across_a_gap():
    rest, held = (part.tokens() for part in Excerpts.whole(numbered([1000]), True).split(80))
    assert len(held) == 80
    assert sorted([*rest.targets, *held.targets]) == list(range(1000))
    for part in rest, held:
        assert part.restarts[1:].tolist() == (np.diff(part.targets) != 1).tolist()


def test_training_keeps_nothing_for_each_token(monkeypatch):
    monkeypatch.setattr(loads, "_LOAD_TOKENS", 1 << 14)
    ids = np.random.default_rng(0).integers(1, 10, 2_000_000)
    corpus = nw.Corpus.from_ids(ids, nw.Vocabulary("abcdefgh".replace("", " ").split()))
    model = nw.FeedForwardLM(embedding=4, hidden=4, epochs=2, time_limit=0.2).fit(["a"])
    tracemalloc.start()
    model.fit(corpus)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(ids)
