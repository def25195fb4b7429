import math

import numpy as np
import pytest

from nextword import Mixture
from nextword.text import Tokenizer
from support.toy_models import TableLM


def test_unknown_mass_is_shared_with_the_missing_words():
    first = TableLM.of(["a"], [0.3, 0.2, 0.5])
    second = TableLM.of(["b", "c"], [0.2, 0.4, 0.1, 0.3])
    mixture = Mixture([first, second], weights=[3, 1])
    assert list(mixture.vocabulary) == ["<unk>", "</s>", "a", "b", "c"]
    spread = np.array([[0.1, 0.2, 0.5, 0.1, 0.1], [0.1, 0.4, 0.1, 0.1, 0.3]])
    assert mixture.distribution() == pytest.approx([0.75, 0.25] @ spread)
    assert mixture.log_prob("c zebra") == pytest.approx(math.log(0.15 * 0.1 * 0.25))
    assert mixture.evaluate(["a b c zebra"]).oov == 1


def test_em_finds_the_optimum_worked_out_by_hand():
    # Both give </s> one half. p(a) = 0.1 + 0.3 w, and the best p(a) is 0.5 * 3/5, so w = 2/3.
    models = [TableLM.of(["a", "b"], row) for row in ([0, 0.5, 0.4, 0.1], [0, 0.5, 0.1, 0.4])]
    assert Mixture(models).fit(["a a a b b"]).weights == pytest.approx([2 / 3, 1 / 3], abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_em_is_as_good_as_a_search_over_all_weights(seed):
    models = [TableLM.random(list("abcd"), 3 * seed + i) for i in range(3)]
    text = [models[i % 3].generate(seed=i) for i in range(80)]
    likelihoods = np.exp([model.token_log_probs(text) for model in models])
    grid = np.array([(i, j, 50 - i - j) for i in range(51) for j in range(51 - i)]) / 50
    best = np.log(grid @ likelihoods).sum(axis=1).max()
    assert best - 1e-4 <= Mixture(models).fit(text).evaluate(text).log_prob <= best + 0.1


def test_fit_starts_afresh_and_partial_fit_goes_on():
    same = [TableLM.random(["a"], 0)] * 2
    assert Mixture(same, [0.9, 0.1]).fit(["a"]).weights == pytest.approx([0.5, 0.5])
    assert Mixture(same, [0.9, 0.1]).partial_fit(["a"]).weights == pytest.approx([0.9, 0.1])


def test_an_impossible_word_does_not_spoil_the_weights():
    models = [TableLM.of(["a", "b"], row) for row in ([0, 0.5, 0.5, 0], [0, 0.5, 0, 0.5])]
    mixture = Mixture(models).fit(["a a a b zebra"])
    assert mixture.weights == pytest.approx([0.75, 0.25], abs=1e-3)
    result = mixture.evaluate(["a zebra"])
    assert result.perplexity == math.inf
    assert result.perplexity_without_oov == pytest.approx((0.375 * 0.5) ** -0.5, rel=1e-3)


def test_a_model_of_weight_zero_has_no_effect():
    first, second = TableLM.random(["a"], 0), TableLM.random(["a"], 1)
    assert Mixture([first, second], [1, 0]).log_prob("a a") == pytest.approx(first.log_prob("a a"))


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, math.nan]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        Mixture([TableLM.random(["a"], 0)] * 2, weights)


def test_unsuitable_models_are_refused():
    plain, lowered = TableLM.random(["a"], 0), TableLM.random(["a"], 0)
    lowered._settings = Tokenizer(lowercase=True)
    with pytest.raises(ValueError, match="split text differently"):
        Mixture([plain, lowered])
    with pytest.raises(ValueError, match="at least one"):
        Mixture([])
    with pytest.raises(TypeError, match="list of trained language models"):
        Mixture(["model.nw"])
    with pytest.raises(RuntimeError, match="not trained yet"):
        Mixture([TableLM()])
    with pytest.raises(ValueError, match="held-out text is empty"):
        Mixture([plain]).fit([""])


def test_threads_and_progress_reach_the_models_but_not_their_originals(monkeypatch):
    def score(self, ids, offsets):
        seen.append((self.threads, self.progress))
        return np.zeros(len(ids), np.float32)

    seen = []
    monkeypatch.setattr(TableLM, "_score", score)
    model = TableLM.random(["a"], 0).set_params(threads=5)
    inner = Mixture([model])
    outer = Mixture([inner], threads=2)
    outer.log_prob("a")
    outer.set_params(threads=3, progress=False).log_prob("a")
    inner.log_prob("a")
    model.log_prob("a")
    assert seen == [(2, None), (3, False), (5, None), (5, None)]
