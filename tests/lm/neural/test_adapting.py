import copy
import math
from unittest import mock

import numpy as np
import pytest

import nextword as nw
from nextword.lm.neural import cache, predictor
from nextword.lm.neural.adapting import best_between
from support.texts import sentences

pytestmark = pytest.mark.numeric

REPEATING = ["the caf\xe9 likes my river"] * 30


@pytest.fixture(scope="module")
def lstm():
    settings = {"embedding": 16, "hidden": 16, "epochs": 8, "learning_rate": 0.02}
    return nw.RecurrentLM(**settings, continuous=True).fit(sentences(300))


@pytest.mark.parametrize("size", [1, 40, 1000])
def test_the_cache_is_graves(lstm, size, monkeypatch):
    monkeypatch.setattr(predictor, "_PIECE_TOKENS", 110)
    text = sentences(40, seed=1)
    words = " </s> ".join([*text, ""]).split()
    state, vectors, expected = lstm.start(), [], []
    for t, word in enumerate(words):
        vectors.append(state.vector())
        log_prob, state = lstm.step(state, word)
        recent = range(max(t - size, 0), t)
        votes = np.array([math.exp(0.7 * vectors[t] @ vectors[i]) for i in recent])
        same = [lstm.vocabulary.encode([words[i], word]).std() == 0 for i in recent]
        share = votes[same].sum() / votes.sum() if t else math.exp(log_prob)
        expected.append(math.log(0.8 * math.exp(log_prob) + 0.2 * share))
    cached = nw.Cached(lstm, size=size, sharpness=0.7, weight=0.2)
    assert cached.token_log_probs(text) == pytest.approx(expected, abs=1e-4)


@pytest.mark.external
def test_dynamic_evaluation_is_krauses(lstm):
    torch = pytest.importorskip("torch")
    from bench.jobs._torch_lm import Network

    dynamic = nw.Dynamic(lstm, segment=7, decay=0.05, clip=None).fit(REPEATING, sentences(300))
    theirs, trained, sizes = (Network(len(lstm.vocabulary), 16, 16, tied=True) for _ in range(3))
    theirs.set_weights(lstm.get_weights())
    trained.set_weights(lstm.get_weights())
    sizes.set_weights(dynamic._gradient_sizes)
    text = sentences(8, seed=2)
    ids = torch.tensor(nw.Corpus(text).over(lstm.vocabulary).ids.astype(np.int64))[:, None]
    memory, expected = None, []
    for inputs, targets in zip(ids.roll(1).split(7), ids.split(7), strict=True):
        logits, memory = theirs(inputs, memory)
        expected += logits[:, 0].log_softmax(1).gather(1, targets).flatten().tolist()
        theirs.zero_grad()
        theirs.loss(logits, targets).backward()
        for w, start, r in zip(*(n.parameters() for n in (theirs, trained, sizes)), strict=True):
            if w.grad is not None:
                pull = (0.05 * r).clamp(max=1) * (w - start)
                w.data -= dynamic.learning_rate * w.grad / (r + 1) + pull.detach()
    assert dynamic.token_log_probs(text) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("kind", [nw.Cached, nw.Dynamic])
def test_adapting_helps_and_changes_no_model(lstm, kind):
    before = lstm.evaluate(REPEATING).perplexity
    model = kind(lstm)
    unfitted = model.evaluate(REPEATING).perplexity
    fitted = model.fit(REPEATING).evaluate(REPEATING).perplexity
    assert fitted < unfitted < before / 2
    assert model.evaluate(REPEATING).perplexity == fitted
    assert lstm.evaluate(REPEATING).perplexity == before


@pytest.mark.parametrize("kind", [nw.Cached, nw.Dynamic])
def test_only_a_trained_neural_model_can_adapt(kind):
    with pytest.raises(TypeError, match="not NgramLM"):
        kind(nw.NgramLM().fit(REPEATING))
    with pytest.raises(RuntimeError, match="not trained"):
        kind(nw.RecurrentLM())


@pytest.mark.parametrize("peak", [0.02, 0.5, 9])
def test_the_search_finds_a_peak(peak):
    assert best_between(0.01, 10, 15, lambda x: -abs(x - peak)) == pytest.approx(peak, rel=0.02)


@pytest.mark.parametrize("kind", [lambda model: model, nw.Cached, nw.Dynamic])
def test_another_networks_state_is_refused(lstm, kind):
    other = copy.copy(lstm).partial_fit(REPEATING)
    with pytest.raises(TypeError, match="did not come from this model"):
        kind(lstm).step(kind(other).start(), "the")


@pytest.mark.external
@pytest.mark.parametrize("kind", [nw.Cached, nw.Dynamic, lambda model: nw.Mixture([model])])
def test_scikit_learn_clones_a_model_but_not_its_parts(lstm, kind):
    clone = pytest.importorskip("sklearn.base").clone
    model = kind(lstm)
    assert clone(model).log_prob(REPEATING[0]) == model.log_prob(REPEATING[0])
    assert clone(lstm).get_params() == lstm.get_params()
    assert clone(lstm).history == []


@pytest.mark.parametrize(
    ("kind", "name"), [(nw.Cached, "sharpness"), (nw.Dynamic, "learning_rate")]
)
def test_a_setting_that_would_overflow_is_refused(lstm, kind, name):
    assert np.isfinite(kind(lstm, **{name: 1000}).token_log_probs(REPEATING[:3])).all()
    with pytest.raises(ValueError, match="at most 1000"):
        kind(lstm, **{name: 1e39})


def test_an_interrupted_fit_leaves_the_cache_as_it_was(lstm, monkeypatch):
    monkeypatch.setattr(cache, "best_between", lambda *_: 3.0)
    monkeypatch.setattr(cache, "fit_weights", mock.Mock(side_effect=KeyboardInterrupt))
    cached = nw.Cached(lstm, sharpness=0.5)
    with pytest.raises(KeyboardInterrupt):
        cached.fit(REPEATING)
    assert cached.sharpness == 0.5
