import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword.lm.sampling import most_likely, sample


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12), st.integers(1, 14))
def test_most_likely_is_a_stable_sort(values, k):
    expected = sorted(range(len(values)), key=lambda i: -values[i])[:k]
    assert most_likely(np.array(values, float), k).tolist() == expected


@pytest.mark.parametrize(
    ("temperature", "top_k", "top_p", "weights"),
    [
        (1, None, None, [1, 0, 4, 2, 3]),
        (0.5, None, None, [1, 0, 16, 4, 9]),
        (0, None, None, [0, 0, 1, 0, 0]),
        (1e-300, None, None, [0, 0, 1, 0, 0]),
        (1e9, None, None, [1, 0, 1, 1, 1]),
        (1, 3, None, [0, 0, 4, 2, 3]),
        (1, 99, 1.0, [1, 0, 4, 2, 3]),
        (1, None, 0.6, [0, 0, 4, 0, 3]),
        (1, None, 1e-9, [0, 0, 1, 0, 0]),
        (1, 2, 0.55, [0, 0, 1, 0, 0]),
        (0.5, None, 0.8, [0, 0, 16, 0, 9]),
    ],
)
def test_draws_have_the_frequencies_worked_out_by_hand(temperature, top_k, top_p, weights):
    probabilities, random = np.array([0.1, 0, 0.4, 0.2, 0.3]), np.random.default_rng(0)
    draws = [sample(probabilities, random, temperature, top_k, top_p) for _ in range(3000)]
    seen, expected = np.bincount(draws, minlength=5) / 3000, np.divide(weights, sum(weights))
    assert np.array_equal(seen > 0, expected > 0)
    assert seen == pytest.approx(expected, abs=0.035)  # four standard deviations


def test_draws_reach_every_part_of_a_large_vocabulary():
    words, shares = [0, 255, 256, 700, 1000], [0.1, 0.3, 0.2, 0.15, 0.25]
    probabilities, random = np.zeros(1001), np.random.default_rng(0)
    probabilities[words] = shares
    draws = [sample(probabilities, random, 1, None, None) for _ in range(3000)]
    assert sorted(set(draws)) == words
    assert np.bincount(draws)[words] / 3000 == pytest.approx(shares, abs=0.035)
