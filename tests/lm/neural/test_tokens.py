import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nextword.lm.neural.tokens import Tokens


@st.composite
def texts(draw):
    """Each token's id is its position."""
    offsets = np.cumsum(
        [0, *draw(st.lists(st.integers(0, 9), min_size=1, max_size=30).filter(any))]
    )
    return Tokens.of(np.arange(offsets[-1], dtype=np.int32), offsets, draw(st.booleans()))


def passages(tokens):
    return sorted(
        p.tolist() for p in np.split(tokens.targets, np.flatnonzero(tokens.restarts)) if len(p)
    )


def test_lines_or_documents_restart():
    ids, offsets = np.arange(5, dtype=np.int32), np.array([0, 2, 3, 3, 5, 5])
    assert passages(Tokens.of(ids, offsets, continuous=False)) == [[0, 1], [2], [3, 4]]
    assert passages(Tokens.of(ids, offsets, continuous=True)) == [[0, 1, 2], [3, 4]]
    assert Tokens.of(ids, offsets, True, line_count=5).lines.tolist() == [0, 0, 1, 3, 3]


@given(tokens=texts(), streams=st.integers(1, 7), steps=st.integers(1, 9))
def test_windows_cover_the_text(tokens, streams, steps):
    scored = list(tokens.scoring_positions(streams, steps))
    assert sorted(i for window in scored for i in window.flat) == tokens.targets.tolist()
    assert all(tokens.restarts[i] for i in scored[0][0] if i > 0)


@given(tokens=texts(), seed=st.integers(0, 9))
def test_shuffling_keeps_passages_whole(tokens, seed):
    assert passages(tokens.shuffled(np.random.default_rng(seed))) == passages(tokens)
