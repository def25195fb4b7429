"""What all trainers of language models share: vocabularies, text settings and failing safely."""

import functools

import numpy as np
import pytest

import nextword as nw
from support.texts import sentences

TRAINERS = {
    "ngram": functools.partial(nw.NgramLM, order=3),
    "lstm": functools.partial(nw.RecurrentLM, embedding=8, hidden=8, epochs=1, threads=1),
}


@pytest.fixture(params=TRAINERS)
def trainer(request):
    return TRAINERS[request.param]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, ["a", "b", "c"]),
        ({"min_count": 2}, ["a", "b"]),
        ({"max_vocab": 3}, ["a"]),
        ({"vocabulary": ["unseen", "c"]}, ["unseen", "c"]),
        ({"vocabulary": {"c", "b"}}, ["b", "c"]),
        ({"vocabulary": nw.Vocabulary(["b"])}, ["b"]),
    ],
)
def test_the_settings_choose_the_vocabulary(trainer, settings, words):
    model = trainer(**settings).fit(["a b a", "c b a"])
    assert list(model.vocabulary) == ["<unk>", "</s>", *words]
    assert model.distribution("a").min() > 0
    assert model.distribution("a").sum() == pytest.approx(1, abs=1e-5)


def test_fit_starts_afresh(trainer):
    again = trainer().fit(["x y"]).fit(sentences(20))
    fresh = type(again)(**again.get_params()).fit(sentences(20))
    assert np.array_equal(again.distribution("the"), fresh.distribution("the"))


def test_a_model_keeps_its_text_settings(trainer, tmp_path):
    trainer().fit(nw.Corpus(["Yes, no."], tokenizer="words", lowercase=True)).save(tmp_path / "m")
    model = nw.load(tmp_path / "m")
    assert model.evaluate(["NO,yes"]).oov == 0
    assert model.log_prob("NO,yes") == model.log_prob(["no", ",", "Yes"])


def test_a_callable_tokenizer_is_given_again_on_loading(trainer, tmp_path):
    model = nw.Mixture([trainer().fit(nw.Corpus(["abc", "ba"], tokenizer=list))])
    model.save(tmp_path / "m")
    assert nw.load(tmp_path / "m", tokenizer=list).log_prob("ab") == model.log_prob("ab")
    assert nw.load(tmp_path / "m").log_prob(["a", "b"]) == model.log_prob("ab")
    with pytest.raises(ValueError, match=r"load\(path, tokenizer="):
        nw.load(tmp_path / "m").log_prob("ab")


def test_a_failed_fit_changes_neither_the_model_nor_its_mixture(trainer):
    model = trainer().fit(["a b"])
    mixture, before = nw.Mixture([model]), model.log_prob("a b")
    with pytest.raises(ValueError, match="training text is empty"):
        model.fit([""])
    with pytest.raises(ValueError, match="min_count=9"):
        model.set_params(min_count=9).fit(["c"])
    assert model.log_prob("a b") == before
    model.set_params(min_count=1).fit(["c"])
    assert mixture.log_prob("a b") == pytest.approx(before)


def test_an_interrupted_fit_leaves_the_model_as_it_was(trainer, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model, corpus = trainer().fit(["a b"]), nw.Corpus(sentences(50))
    before = model.distribution("a")
    monkeypatch.setattr("nextword.progress.Bar.update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(corpus)
    assert model.vocabulary[2:] == ["a", "b"]
    assert np.array_equal(model.distribution("a"), before)


def test_an_untrained_model_says_so(trainer, tmp_path):
    model = trainer()
    for use in (model.start, model.info, model.generate, lambda: model.save(tmp_path / "m")):
        with pytest.raises(RuntimeError, match="call fit first"):
            use()
    assert not list(tmp_path.iterdir())
