"""Padded batches, frames, and the recurrent layer that reads them."""

import numpy as np
import pytest

from nextword.nn import Tensor
from nextword.sequence import inputs, recurrent
from nextword.sequence.batches import Sequences, by_length


def test_a_batch_is_time_first_and_padded_at_the_end():
    sequences = Sequences.of([np.array([1, 2]), np.array([3]), np.array([4, 5, 6])])
    batch = sequences.batch(np.array([2, 0]))
    assert batch.values.T.tolist() == [[4, 5, 6], [1, 2, 2]]
    assert batch.real.T.tolist() == [[True, True, True], [True, True, False]]


@pytest.mark.parametrize("seed", range(3))
def test_groups_hold_each_sequence_once_within_their_limits(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(0, 60, 300)
    groups = by_length(lengths, tokens=50, sequences=8, random=random)
    assert sorted(np.concatenate(groups)) == np.flatnonzero(lengths).tolist()
    assert all(len(g) == 1 or (len(g) <= 8 and len(g) * lengths[g].max() <= 50) for g in groups)
    assert len(groups) == len(by_length(lengths, tokens=50, sequences=8))


@pytest.mark.parametrize("cell", ["lstm", "elman"])
@pytest.mark.parametrize("both_ways", [False, True])
def test_padding_changes_no_state(cell, both_ways):
    random = np.random.default_rng(0)
    arrays = recurrent.initialise("layer", cell, 3, 5, random, both_ways)
    weights = {name: Tensor(random.normal(size=array.shape)) for name, array in arrays.items()}
    sequences = inputs.as_frames(random.normal(size=(n, 3)) for n in (6, 2))

    def read(*rows):
        batch = sequences.batch(np.array(rows))
        return recurrent.encode(weights, "layer", Tensor(batch.values), batch.real)

    together, alone = read(0, 1), read(1)
    assert np.allclose(together.states().numpy()[:2, 1], alone.states().numpy()[:, 0], atol=1e-5)
    for a, b in zip(together.final(), alone.final(), strict=True):
        assert np.allclose(a.numpy()[1], b.numpy()[0], atol=1e-5)


def test_frames_are_standardised_and_a_constant_feature_stays_finite():
    matrices = [np.array([[0.001, 7, 100], [0.003, 7, 300]])]
    frames = inputs.Frames.fitted(inputs.as_frames(matrices))
    assert np.allclose(frames.read(matrices).values, [[-1, 0, -1], [1, 0, 1]])


def test_a_feature_that_seldom_moves_is_not_blown_up():
    spike = [np.eye(10_000, 1)]
    assert 30 < inputs.Frames.fitted(inputs.as_frames(spike)).read(spike).values.max() < 32


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (np.zeros((2, 4)), r"sequence 1 has shape \(2, 4\); give a matrix of \(steps, 3\)"),
        (np.full((2, 3), np.nan), "sequence 1 holds NaN"),
        (["a", "word"], "sequence 1 is not a matrix"),
    ],
)
def test_bad_frames_are_named(second, message):
    with pytest.raises(ValueError, match=message):
        inputs.as_frames([np.zeros((2, 3)), second])
