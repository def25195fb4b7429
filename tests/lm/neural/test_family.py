"""The bodies, inputs and outputs, against a few lines of NumPy each."""

import itertools
import time

import numpy as np
import pytest

import nextword as nw
from nextword import nn
from nextword._core import nn as ops
from nextword.lm.neural import inputs, plan
from nextword.lm.neural.network import Network
from nextword.lm.neural.outputs import Sampled, Softmax
from nextword.lm.neural.parts import Noise
from nextword.lm.neural.tokens import Tokens
from nextword.text.features import feature_ids, shape
from support.texts import sentences

pytestmark = pytest.mark.numeric

TRAIN, VALID = sentences(300), sentences(40, seed=1)
SMALL = {"embedding": 10, "hidden": 13, "epochs": 2, "learning_rate": 0.03}
CONTEXT = ["the", "cat", "sat"]


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


def inputs_of(model):
    return model.get_weights()["embedding"][model.vocabulary.encode(["</s>", *CONTEXT])]


@pytest.mark.parametrize(("context", "direct"), [(1, False), (3, True), (6, False)])
def test_the_feed_forward_model_is_bengios(context, direct):
    model = nw.FeedForwardLM(**SMALL, context=context, direct=direct, tied=False).fit(TRAIN)
    w, vectors = model.get_weights(), inputs_of(model)
    x = np.concatenate([vectors[max(3 - age, 0)] for age in range(context)])
    h = np.tanh(x @ w["hidden"] + w["hidden.bias"])
    logits = w["output"] @ (np.concatenate([h, x]) if direct else h) + w["output.bias"]
    assert model.distribution(CONTEXT) == pytest.approx(softmax(logits), rel=1e-4)


def test_the_elman_model_with_classes_is_mikolovs():
    model = nw.RecurrentLM(**SMALL, cell="elman", output="hierarchical").fit(TRAIN)
    w, h = model.get_weights(), np.zeros(13)
    for x in inputs_of(model):
        h = np.tanh(x @ w["layer0.input"] + h @ w["layer0.recurrent"] + w["layer0.bias"])
    vector = h @ w["projection"]
    logits = w["embedding"] @ vector + w["output.bias"]
    classes = softmax(w["classes"] @ vector + w["classes.bias"])
    bounds = itertools.pairwise(model._network.layout["class_bounds"])
    expected = [p * softmax(logits[a:b]) for p, (a, b) in zip(classes, bounds, strict=True)]
    assert model.distribution(CONTEXT) == pytest.approx(np.concatenate(expected), rel=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        nw.RecurrentLM(**SMALL, layers=2, features=["affixes"]),
        nw.RecurrentLM(**SMALL, cell="elman", output="hierarchical", tied=False),
        nw.FeedForwardLM(**SMALL, direct=True, output="sampled", samples=12),
    ],
    ids=["lstm", "elman", "feed-forward"],
)
def test_a_whole_network_passes_the_gradient_check(model):
    corpus, random = nw.Corpus(TRAIN[:20]), np.random.default_rng(0)
    topics = random.normal(size=(20, 3)).astype(np.float32)
    model.fit(corpus, line_vectors=topics)
    network = Network.of(model.get_weights(), model._network.layout)
    window = next(Tokens.of(corpus.ids, corpus.offsets, False, 20).training_windows(3, 9))

    def loss(*_):
        output = network.output
        if model.output == "sampled":
            output = Sampled(output, corpus.counts, 12, np.random.default_rng(0))
        return output.loss(
            network.read(window, (), topics, Noise(0.2, 0.2, 0.2))[0], window.targets
        )[0]

    assert nn.check_gradients(loss, list(network.weights.values())) < 0.01


def test_sampling_leaves_the_softmaxs_optimum_where_it_is():
    random = np.random.default_rng(0)
    truth = random.dirichlet(np.full(40, 20))
    bias = nn.Tensor(np.log(truth), requires_grad=True)
    output = Sampled(Softmax(nn.Tensor(np.zeros((40, 1))), bias), np.arange(10, 90, 2), 8, random)
    for _ in range(2000):
        targets = random.choice(40, 100, p=truth).astype(np.int32)
        output.loss(nn.Tensor(np.zeros((100, 1))), targets)[0].backward()
    assert np.abs(bias.grad / 2000).max() < 0.006


@pytest.mark.parametrize("output", ["sampled", "hierarchical"])
def test_a_quick_output_learns_about_as_well(output):
    full, quick = (
        nw.RecurrentLM(**SMALL | {"epochs": 10}, output=o, samples=25).fit(TRAIN).evaluate(VALID)
        for o in ("softmax", output)
    )
    assert quick.perplexity < 1.15 * full.perplexity < 5


def rounded(x):
    return ((x.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32).astype(np.float64)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("rows", "depth", "cols"),
    [(1, 1, 1), (3, 33, 130), (50, 7, 81), (130, 1101, 300), (1300, 20, 9)],
)
def test_products_round_only_their_operands(rows, depth, cols, transposed):
    low = ops.has_bfloat16()
    seen = rounded if low else np.float64
    random = np.random.default_rng(0)
    a, b, d = (
        random.standard_normal(size, np.float32)
        for size in [(rows, depth), (depth, cols), (rows, cols)]
    )
    x, w = nn.Tensor(a, requires_grad=True), nn.Tensor(b.T if transposed else b, requires_grad=True)
    with nn.context.running(bfloat16=low):
        y = ops.dense(x, w, transposed=transposed)
        (y * d).sum().backward()
        packed = ops.dense(x[:2], ops.packed(w, transposed), transposed=transposed)
    assert y.numpy() == pytest.approx(seen(a) @ seen(b), abs=5e-4)
    assert x.grad == pytest.approx(seen(d) @ seen(b).T, abs=5e-4)
    assert (w.grad.T if transposed else w.grad) == pytest.approx(seen(a).T @ seen(d), abs=5e-4)
    assert packed.numpy() == pytest.approx(y.numpy()[:2], abs=0 if low else 5e-4)


def test_both_precisions_train_and_score_alike():
    sizes = {"embedding": 75, "hidden": 301, "epochs": 2}
    full, low = (nw.RecurrentLM(**sizes, precision=p).fit(TRAIN) for p in ("float32", "bfloat16"))
    scores = low.token_log_probs(VALID)
    assert scores.mean() == pytest.approx(full.token_log_probs(VALID).mean(), abs=0.01)
    assert low.log_probs(VALID) == pytest.approx([low.log_prob(line) for line in VALID], abs=1e-4)
    assert low.set_params(precision="float32").token_log_probs(VALID) == pytest.approx(
        scores, abs=0.05
    )


def test_features_name_what_words_share():
    assert [shape(word) for word in ("London", "3.14", "e-Mail")] == ["Xx", "d.d", "x-Xx"]
    assert feature_ids(["ab", "Cd", "ef", "x"], ["shape", len]).tolist() == [
        [1, 2],
        [0, 2],
        [1, 2],
        [1, 0],
    ]
    with pytest.raises(ValueError, match="'shape', 'affixes' or a function"):
        nw.RecurrentLM(features=["colour"])
    for features in ("shape", len, None):
        with pytest.raises(TypeError, match="features must be a list"):
            nw.RecurrentLM(features=features)


def test_a_feature_carries_over_to_words_that_were_not_trained_on(tmp_path):
    lines = [f"{i}{end} {end.upper()}" for i in range(120) for end in ("ing", "ed")]
    shared = SMALL | {"epochs": 20, "vocabulary": nw.Corpus(lines).vocabulary, "tied": False}
    plain = nw.FeedForwardLM(**shared).fit(lines[:200] * 2)
    nw.FeedForwardLM(**shared, features=[lambda w: w[-1]]).fit(lines[:200] * 2).save(tmp_path / "m")
    scores = [m.token_log_probs(lines[200:])[1::3].mean() for m in (plain, nw.load(tmp_path / "m"))]
    assert scores[1] > -0.1 > -0.5 > scores[0]


@pytest.mark.parametrize("kind", [nw.RecurrentLM, nw.FeedForwardLM])
def test_line_vectors_steer_the_model(kind, tmp_path):
    lines, topics = ["the cat", "", "the dog"] * 100, [[500, 7], [0, 0], [300, 7]] * 100
    kind(**SMALL | {"epochs": 40}, dropout=0.0).fit(lines, line_vectors=topics).save(tmp_path / "m")
    model = nw.load(tmp_path / "m")
    assert dict(model.given(topics[2]).next_words("the"))["dog"] > 0.9
    each = [model.given(topics[i]).log_prob(lines[i]) for i in (0, 2)]
    assert model.given(topics[:3]).log_probs(lines[:3])[::2] == pytest.approx(each, abs=1e-5)
    assert model.log_prob("the cat") == model.given(np.mean(topics, 0)).log_prob("the cat")
    with pytest.raises(ValueError, match="3 line vectors for a text of 2 lines"):
        model.given(topics[:3]).log_probs(lines[:2])
    with pytest.raises(ValueError, match="of size 2; these have 3"):
        model.given([1, 2, 3])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"line_vectors": [1, 2]}, r"shape \(1, 2\) for a text of 2 lines; give a row"),
        ({"line_vectors": [[1], [2]], "valid": ["a"]}, "valid_line_vectors"),
        ({"line_vectors": [[1], [2]], "valid_line_vectors": [[1]]}, "valid_line_vectors"),
        ({"valid": ["a"], "valid_line_vectors": [[1]]}, "valid_line_vectors"),
    ],
)
def test_line_vectors_that_do_not_fit_the_texts_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        nw.FeedForwardLM(**SMALL).fit(["a", "b"], **given)


def test_a_line_vector_that_never_varied_has_no_effect():
    model = nw.FeedForwardLM(**SMALL).fit(TRAIN, line_vectors=[[0.1, 0.3]] * len(TRAIN))
    assert model.given([0.2, 0.3]).log_prob(VALID[0]) == model.log_prob(VALID[0])


@pytest.mark.parametrize("freeze", [True, False])
def test_embeddings_go_in_and_come_out(freeze):
    start = nw.WordVectors(["cat", "dog", "zebra"], np.eye(3, 6))
    model = nw.RecurrentLM(hidden=8, epochs=1, pretrained=start, freeze=freeze).fit(TRAIN)
    assert model.vectors.words == list(model.vocabulary)
    assert model.vectors["dog"] == pytest.approx(start["dog"], abs=0.1)
    assert np.array_equal(model.vectors["dog"], start["dog"]) == freeze
    with pytest.raises(ValueError, match="embedding is 7, but the vectors have 6"):
        model.set_params(embedding=7).fit(TRAIN)


def test_with_no_validation_text_it_does_not_overfit():
    random = np.random.default_rng(0)
    noise = random.integers(50, size=(900, 9))
    model = nw.RecurrentLM(embedding=64, hidden=64, dropout=0.0, epochs=25, learning_rate=0.02)
    model.fit(noise[:500])
    assert model.info()["chosen"]["held_out_tokens"] == 248
    assert model.history[-1]["valid_perplexity"] > 50 > model.evaluate(noise[500:]).perplexity


def test_the_chosen_epochs_and_streams_are_as_documented():
    assert [plan.epochs_for(n) for n in (50_000, 1_000_000, 17_000_000)] == [17, 5, 2]
    assert [plan.streams_for(1_000_000, bptt) for bptt in (8, 32, 2000)] == [128, 32, 1]


def test_word_dropout_takes_every_use_of_a_word():
    words = np.tile(np.arange(1000, dtype=np.int32), (3, 1))
    weights = {"embedding": nn.Tensor(np.ones((1000, 2)))}
    x = inputs.embed(weights, {}, words, None, Noise(word_dropout=0.2)).numpy()
    assert (x == x[:1, :, :1]).all()
    assert np.unique(x) == pytest.approx([0, 1.25], rel=1e-3)
    assert x.mean() == pytest.approx(1, abs=0.06)


def test_a_time_limit_ends_the_schedule(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count().__next__)
    model = nw.RecurrentLM(**SMALL | {"epochs": 1000}, time_limit=400).fit(TRAIN)
    assert 10 < len(model.history) < 30
    assert model.evaluate(VALID).perplexity < 5


@pytest.mark.parametrize(
    ("kind", "name", "before", "after"),
    [
        (nw.RecurrentLM, "hidden", 5, 6),
        (nw.RecurrentLM, "cell", "lstm", "elman"),
        (nw.RecurrentLM, "tied", None, False),
        (nw.RecurrentLM, "output", "auto", "hierarchical"),
        (nw.FeedForwardLM, "output", "hierarchical", "sampled"),
        (nw.FeedForwardLM, "context", 2, 3),
        (nw.FeedForwardLM, "features", ("shape", len), ()),
    ],
)
def test_partial_fit_refuses_settings_that_need_other_weights(kind, name, before, after, tmp_path):
    kind(**SMALL | {name: before}).fit(VALID).save(tmp_path / "m")
    model = nw.load(tmp_path / "m")
    with pytest.raises(ValueError, match=f"{name} is .* but the network has"):
        model.set_params(**{name: after}).partial_fit(VALID)
    assert len(model.set_params(**{name: before}).partial_fit(VALID).history) == 4
