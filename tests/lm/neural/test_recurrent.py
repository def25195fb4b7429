import math

import numpy as np
import pytest

import nextword as nw
from nextword.reference.lstm import LSTM
from support.texts import sentences

pytestmark = pytest.mark.numeric

TRAIN, VALID = sentences(200), sentences(40, seed=1)
SMALL = {"embedding": 12, "hidden": 12, "epochs": 1}
EXACT = {"dropout": 0.0, "continuous": True, "holdout": 0.0}


def losses(model):
    return [epoch["loss"] for epoch in model.history]


@pytest.mark.parametrize(("hidden", "layers"), [(5, 1), (19, 2)])
def test_scores_and_steps_are_those_of_the_reference(hidden, layers):
    text = [line.split() for line in TRAIN[:6]] * 2
    shared = {"epochs": 2, "bptt": 7, "learning_rate": 2.0, "clip": 0.5}
    sizes = {"embedding": hidden, "hidden": hidden, "layers": layers}
    model = nw.RecurrentLM(**sizes, **shared, **EXACT, optimizer="sgd", batch_size=1).fit(text)
    reference = LSTM(list(model.vocabulary)).set_weights(model.get_weights())
    held_out = [line.split() for line in VALID[:5]]
    expected = reference.token_log_probs(held_out)
    assert model.token_log_probs(held_out) == pytest.approx(expected, abs=1e-4)

    model.partial_fit(text)
    reference.fit(text, **shared)
    assert losses(model)[2:] == pytest.approx(reference.losses, abs=1e-4)
    expected = reference.token_log_probs(held_out)
    assert model.token_log_probs(held_out) == pytest.approx(expected, abs=1e-3)


@pytest.mark.external
@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
@pytest.mark.parametrize(("embedding", "tied"), [(37, True), (20, True), (20, False)])
def test_ten_steps_give_pytorchs_losses(optimizer, embedding, tied):
    torch = pytest.importorskip("torch")
    from bench.jobs._torch_lm import Network

    corpus = nw.Corpus(TRAIN[:30] * 2)
    width = next(n for n in range(3, 99) if len(corpus.ids) % n == 0)
    sizes = {"embedding": embedding, "hidden": 37, "layers": 2, "tied": tied}
    rate = 2.0 if optimizer == "sgd" else 0.01
    # The text is one window, so that each epoch's loss is that of one step.
    model = nw.RecurrentLM(**sizes, **EXACT, epochs=40, batch_size=width, bptt=999, clip=0.1)
    model.set_params(learning_rate=0.03).fit(corpus)
    theirs = Network(len(model.vocabulary), **sizes)
    theirs.set_weights(model.get_weights())
    model.set_params(epochs=10, optimizer=optimizer, learning_rate=rate).partial_fit(corpus)

    ids = torch.tensor(corpus.over(model.vocabulary).ids.astype(np.int64))
    inputs, targets = ids.roll(1).view(width, -1).T, ids.view(width, -1).T
    update, expected = theirs.optimizer(optimizer), []
    for step in range(10):
        loss = theirs.loss(theirs(inputs)[0], targets)
        theirs.step(loss, update, rate * (1 - step / 10), clip=0.1)
        expected.append(loss.item())
    assert losses(model)[40:] == pytest.approx(expected, rel=2e-5)
    assert np.ptp(expected) > 0.005


def test_it_learns_what_needs_memory():
    text = [f"{word} x x x {word}" for word in "abcd"] * 150
    model = nw.RecurrentLM(embedding=32, hidden=32, epochs=30, learning_rate=0.01, dropout=0.0)
    model.fit(text)
    for word in "abcd":
        assert dict(model.next_words(f"{word} x x x"))[word] > 0.9


def test_the_best_epoch_is_kept():
    model = nw.RecurrentLM(embedding=64, hidden=64, epochs=40, dropout=0.0, learning_rate=0.03)
    model.fit(TRAIN[:15], valid=VALID)
    seen = [epoch["valid_perplexity"] for epoch in model.history]
    assert min(seen) < 0.9 * seen[-1]
    assert model.evaluate(VALID).perplexity == pytest.approx(min(seen), rel=1e-5)


def test_a_seed_fixes_the_model():
    def scores(seed):
        return nw.RecurrentLM(**SMALL, seed=seed).fit(TRAIN).token_log_probs(VALID).tolist()

    assert scores(1) == scores(1) != scores(2)


def test_threads_change_only_the_rounding():
    one, many = (
        nw.RecurrentLM(embedding=70, hidden=150, epochs=1, batch_size=16, threads=threads)
        .fit(TRAIN)
        .token_log_probs(VALID)
        for threads in (1, 5)
    )
    assert one == pytest.approx(many, abs=0.02)


def test_unknown_words_get_a_real_probability():
    text = [f"the word{i} is new" for i in range(400)]
    model = nw.RecurrentLM(**SMALL | {"epochs": 20}, learning_rate=0.02).fit(text)
    assert dict(model.next_words("the"))["<unk>"] > 0.2
    assert dict(model.partial_fit(text).next_words("the"))["<unk>"] > 0.2


def test_a_short_further_text_does_not_make_familiar_words_unknown(tmp_path):
    nw.RecurrentLM(**SMALL | {"epochs": 20}, learning_rate=0.02).fit(TRAIN).save(tmp_path / "m")
    words = ["my", "cat", "likes", "the", "river"]
    model = nw.load(tmp_path / "m").set_params(epochs=100).partial_fit([words])
    assert model.evaluate([words]).oov == 0
    assert max(dict(model.next_words(words[:i], k=999))["<unk>"] for i in range(5)) < 0.01


def test_a_divergence_is_an_error_that_leaves_the_model_as_it_was():
    model = nw.RecurrentLM(**SMALL).fit(TRAIN)
    before = model.log_prob(VALID[0])
    model.set_params(optimizer="sgd", learning_rate=1e38, clip=None, epochs=3)
    for train in (model.fit, model.partial_fit):
        with pytest.raises(FloatingPointError, match="lower learning rate"):
            train(TRAIN)
        assert model.log_prob(VALID[0]) == before


@pytest.mark.parametrize("text", [["a"], ["a b", "", "c"], ["x " * 5000]])
def test_any_text_trains(text):
    assert math.isfinite(nw.RecurrentLM(**SMALL).fit(text).evaluate(["a z"]).perplexity)


def test_each_epoch_is_reported_and_the_listener_can_end_the_training():
    model, heard = nw.RecurrentLM(embedding=4, hidden=4, epochs=3), []
    model.fit(["a b"], ["a b"], on_epoch=lambda *report: heard.append(report))
    assert heard == list(enumerate(model.history, 1))
    before = model.log_prob("a b")
    with pytest.raises(ZeroDivisionError):
        model.partial_fit(["b a"], on_epoch=lambda epoch, record: 1 / (epoch - 2))
    assert (len(model.history), model.log_prob("a b")) == (3, before)
