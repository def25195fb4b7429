import copy
import math
import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import model as files
from nextword import plot
from support.parallel import pairs, translated

SMALL = {"embedding": 32, "hidden": 32, "batch_size": 16, "learning_rate": 0.02, "threads": 1}
SENTENCE = "the cat sat on a tree"


def small(**settings):
    return nw.Translator(**{**SMALL, "epochs": 1, "dropout": 0.0, **settings})


def same_weights(a, b):
    ours, theirs = a.get_weights(), b.get_weights()
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


@pytest.fixture(scope="module")
def model():
    return small(epochs=10).fit(*pairs(400), valid=pairs(50, 1))


def spoken(count, seed):
    """Each of three words is two to four noisy frames of a sound of its own."""
    random = np.random.default_rng(seed)
    words = [random.permutation(3)[: random.integers(1, 4)] for _ in range(count)]
    sounds = [np.eye(3)[np.repeat(ids, random.integers(2, 5, len(ids)))] for ids in words]
    frames = [500 + 100 * random.normal(sound, 0.1) for sound in sounds]
    return frames, [" ".join("xyz"[i] for i in ids) for ids in words]


@pytest.mark.parametrize(
    "settings", [{}, {"attention": False}, {"output": "sampled", "samples": 20}]
)
def test_it_learns_to_translate(settings):
    scores = small(epochs=20, **settings).fit(*pairs(400)).evaluate(*pairs(50, 2))
    assert (scores.bleu > 90, scores.exact > 0.8, scores.perplexity < 1.3) == (True,) * 3


def test_a_sentence_is_a_string_or_tokens(model):
    for sentence in (SENTENCE, SENTENCE.split(), f"<s> {SENTENCE} </s>\r\n"):
        assert model.translate(sentence) == model.translate(sentence, 1) == translated(SENTENCE)
    assert model.translate(" ") == ""
    assert model.translate_all([]) == []
    assert model.translate_all(["", SENTENCE, ""]) == ["", translated(SENTENCE), ""]
    with pytest.raises(ValueError, match="looks like a sentence"):
        model.translate([SENTENCE, SENTENCE])


def test_bleu_of_a_case_worked_by_hand(model):
    """The reference has a last word that the model does not know, and cannot write."""
    scores = model.evaluate([SENTENCE, "", "a bird"], [f"{translated(SENTENCE)} ZEBRA", "A", ""])
    assert scores.bleu == pytest.approx(100 * math.exp(1 - 7 / 6))
    assert (scores.exact, scores.sentences) == (0, 1)


def test_the_best_epoch_is_kept_and_each_is_reported():
    seen, (source, target) = [], pairs(100)
    wrong = source[:20], target[20:40]
    model = small(epochs=12).fit(source, target, wrong, on_epoch=lambda n, _: seen.append(n))
    figures = [record["valid_perplexity"] for record in model.history]
    assert seen == list(range(1, 13))
    assert min(figures) < figures[-1]
    assert model.evaluate(*wrong).perplexity == pytest.approx(min(figures))


def test_attention_and_its_plot(model):
    alignment = model.align(f"{SENTENCE} $5$")
    assert alignment.target == [*model.translate(f"{SENTENCE} $5$").split(), "</s>"]
    np.testing.assert_allclose(alignment.weights.sum(1), 1, rtol=1e-5)
    ax = plot.attention(alignment)
    assert [label.get_text() for label in ax.get_xticklabels()] == alignment.source
    np.testing.assert_array_equal(ax.images[0].get_array(), alignment.weights)
    plot.canvas.pyplot.close(ax.figure)
    with pytest.raises(ValueError, match="no attention"):
        small(attention=False).fit(*pairs(20)).align(SENTENCE)


def test_feature_vectors_as_the_source(tmp_path):
    frames, words = spoken(300, 0)
    small(epochs=8).fit(iter(frames), words, valid=spoken(20, 1)).save(tmp_path / "m.nw")
    model, (frames, words) = nw.load(tmp_path / "m.nw"), spoken(40, 2)
    assert model.translate_all(frames) == [model.translate(f.tolist()) for f in frames] == words
    assert model.align(frames[0]).weights.shape == (len(words[0].split()) + 1, len(frames[0]))
    assert model.translate(np.zeros((0, 3))) == ""
    with pytest.raises(ValueError, match=r"shape \(2, 4\)"):
        model.translate(np.zeros((2, 4)))
    with pytest.raises(ValueError, match="trained on feature vectors"):
        model.translate("x y")


def test_each_side_keeps_its_tokenizer(tmp_path):
    source, target = ["Yes!", "No, thanks."] * 40, ["ja ja", "nein"] * 40
    source = nw.Corpus(source, tokenizer="words", lowercase=True)
    model = small(epochs=12).fit(source, nw.Corpus(target, tokenizer="characters"))
    model.save(tmp_path / "m.nw")
    assert nw.load(tmp_path / "m.nw").translate_all(["NO,THANKS.", "yes!"]) == ["nein", "ja ja"]


def test_a_callable_tokenizer_is_supplied_on_loading(tmp_path):
    texts = [nw.Corpus(text, tokenizer=str.split) for text in pairs(50)]
    model = small().fit(*texts)
    model.save(tmp_path / "m.nw")
    with pytest.raises(ValueError, match="callable tokenizer"):
        nw.load(tmp_path / "m.nw").translate(SENTENCE)
    loaded = nw.load(tmp_path / "m.nw", tokenizer=str.split)
    assert loaded.evaluate(*pairs(5)) == model.evaluate(*pairs(5))


def test_a_targets_callable_tokenizer_leaves_the_source_alone(tmp_path):
    source, target = pairs(50)
    model = small().fit(source, nw.Corpus(target, tokenizer=list))
    model.save(tmp_path / "m.nw")
    loaded = nw.load(tmp_path / "m.nw", tokenizer=list)
    np.testing.assert_array_equal(loaded.log_probs(source, target), model.log_probs(source, target))


def test_an_end_marker_inside_a_sentence_is_unknown(model):
    first, second = (model.align(f"the {word} cat", "CAT").weights for word in ("</s>", "<unk>"))
    np.testing.assert_array_equal(first, second)


def test_a_blank_line_drops_its_partner(tmp_path):
    source, target = pairs(60)
    (tmp_path / "s").write_text("\r\n".join([*source, "", "odd odd", ""]), "utf-8-sig")
    (tmp_path / "t").write_text("\n".join([*target, "ODD ODD", " ", ""]), "utf-8")
    model = small().fit(tmp_path / "s", tmp_path / "t")
    assert same_weights(model, small().fit(source, target))
    assert np.isnan(model.log_probs(tmp_path / "s", tmp_path / "t")).nonzero()[0].tolist() == [
        60,
        61,
    ]


def test_copies_translate_alike(model, tmp_path):
    source, _ = pairs(20, 3)
    expected = model.translate_all(source)
    model.save(tmp_path / "m.nw")
    for other in nw.load(tmp_path / "m.nw"), pickle.loads(pickle.dumps(model)), copy.copy(model):
        assert other.translate_all(source) == expected
        assert other.info() == model.info()


def test_weights_that_do_not_fit_are_refused(model):
    for name, array in model.get_weights().items():
        state = files.pack(model)
        state["weights"][name] = array[:-1]
        with pytest.raises(ValueError, match=r"\d"):
            files.unpack(state)


def test_partial_fit_goes_on_and_fit_starts_afresh():
    model = small().fit(*pairs(100))
    before = model.evaluate(*pairs(20, 1))
    after = model.set_params(epochs=5).partial_fit(*pairs(100)).evaluate(*pairs(20, 1))
    assert (after.bleu > before.bleu, len(model.history)) == (True, 6)
    with pytest.raises(ValueError, match="attention is False, but the network has True"):
        model.set_params(attention=False).partial_fit(*pairs(100))
    model.set_params(attention=True, epochs=1).fit(*pairs(100))
    assert model.evaluate(*pairs(20, 1)) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(["a"] * 1200, ["b"] * 3), "source has 1,200 lines and the target 3"),
        (lambda m: m.fit(*pairs(9), valid=(["a"], ["b"] * 2)), "has 1 lines and the target 2"),
        (lambda m: m.fit(*pairs(9), valid="valid.txt"), "valid must be a pair"),
        (lambda m: m.fit(np.ones((4, 2, 3)), ["b"] * 3), "has 4 lines and the target 3"),
        (lambda m: m.fit(["a", ""], ["", "b"]), "training text is empty"),
        (lambda m: m.fit(["a"], ["b"]), "no word occurs min_count=2 times"),
        (
            lambda m: m.fit(["a", "a"], ["b", "b " * 1001]),
            "line 2 of the training target has 1,001",
        ),
        (lambda m: m.translate("a " * 1001), "1,001 words, and max_length is 1,000"),
        (lambda m: m.translate(np.ones((2, 3))), "trained on text"),
        (lambda m: m.translate("a", beam=0), "beam must be at least 1"),
        (lambda m: m.translate("a", length_penalty=math.nan), "length_penalty must be"),
        (lambda m: m.align(""), "sentence is empty"),
        (lambda m: m.set_params(hidden=33), "hidden must be even"),
        (lambda m: nw.Translator().translate("a"), "not trained yet"),
    ],
)
def test_mistakes_are_named_and_leave_the_model_as_it_was(model, call, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        call(model)
    assert model.translate(SENTENCE) == translated(SENTENCE)
