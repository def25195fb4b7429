import functools
import pickle

import numpy as np
import pytest

import nextword as nw
from nextword import storage
from nextword.nn.context import running
from nextword.sequence.batches import offsets_of
from nextword.sequence.tagging import network, scores
from support.tagged import conllu, tagged

ENCODERS = ["cnn", "rnn", "lstm", "bilstm"]
SMALL = {"embedding": 16, "hidden": 16, "epochs": 8, "learning_rate": 0.02, "threads": 1}
TRAIN, TEST = tagged(200), tagged(50, seed=1)
NEW = tagged(50, seed=2, stems=["zorb", "fenn", "gruff"])


@functools.cache
def trained(encoder="bilstm"):
    return nw.Tagger(encoder=encoder, **SMALL).fit(TRAIN, valid=TEST)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_context_and_spelling_decide_the_tags(encoder):
    tagger = trained(encoder)
    assert tagger.tag("the walk to walk Walk") == ["DET", "NOUN", "PART", "VERB", "PROPN"]
    seen, new = tagger.evaluate(TEST), tagger.evaluate(NEW)
    assert (seen.accuracy, seen.unseen_accuracy, seen.span_f1) == (1, None, None)
    assert new.unseen == sum(word not in ("the", "to") for words, _ in NEW for word in words)
    assert new.unseen_accuracy > 0.85
    assert min(record["valid_error"] for record in tagger.history) == 0


@pytest.mark.parametrize("encoder", ENCODERS)
def test_only_two_encoders_see_the_right(encoder):
    first, second = (trained(encoder).probabilities(s)[0] for s in ("walk the", "walk Cook"))
    assert np.array_equal(first, second) == (encoder in ("rnn", "lstm"))


@pytest.mark.numeric
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_result_does_not_depend_on_what_shares_the_batch(encoder, precision):
    tagger = nw.Tagger(encoder=encoder, layers=2, epochs=1, precision=precision).fit(TEST)
    sentences = [words for words, _ in NEW]
    reading, weights = tagger._read(sentences), tagger._trained.weights
    together = np.empty((len(reading.unseen), len(tagger.tags)), np.float32)
    with running(bfloat16=tagger.info()["chosen"]["precision"] == "bfloat16", gradients=False):
        logits, places = network.logits(weights, reading, np.arange(len(sentences)))
        together[places] = logits.softmax().numpy()
    assert np.array_equal(together, np.concatenate(list(map(tagger.probabilities, sentences))))
    alone = list(map(tagger.tag, sentences))
    assert tagger.set_params(threads=3).tag_many(sentences * 12) == alone * 12


def test_every_form_of_data_gives_the_same_model(tmp_path):
    (tmp_path / "train").write_text(conllu(TEST))
    forms = [
        tmp_path / "train",
        ((" ".join(words), " ".join(tags)) for words, tags in TEST),
        [list(zip(*pair, strict=True)) for pair in [*TEST, ([], [])]],
        [[tuple(words), tuple(tags)] for words, tags in TEST],
        [(np.array(words), np.array(tags)) for words, tags in TEST],
    ]
    expected = nw.Tagger(**SMALL).fit(TEST).probabilities("to cook")
    for form in forms:
        assert np.array_equal(nw.Tagger(**SMALL).fit(form).probabilities("to cook"), expected)


def test_the_other_examples_show_how_two_words_and_two_tags_are_meant():
    two = [("a", "b"), ("X", "Y")]
    assert nw.Tagger(**SMALL).fit([two, [("c",), ("X",)]]).tags == ["X", "Y"]
    assert nw.Tagger(**SMALL).fit([two, [("c", "Y")]]).tags == ["Y", "b"]


def test_empty_sentences_markers_and_accents():
    tagger = trained()
    assert [len(tags) for tags in tagger.tag_many(["", ["<s>", "", "</s>", 7], []])] == [0, 4, 0]
    assert (tagger.tag(""), tagger.tag_many([])) == ([], [])
    accented = nw.Tagger(**SMALL).fit([("caf\xe9 a", "X Y")])
    assert accented.evaluate([("cafe\u0301 a", "X Y")]).unseen == 0


def test_pretrained_vectors_reach_words_that_training_lacked(tmp_path):
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(400)]
    vectors = nw.WordVectors(words, matrix := random.normal(size=(400, 4)))
    pairs = [([word.upper()], [int(row[0] > 0)]) for word, row in zip(words, matrix, strict=True)]
    tagger = nw.Tagger(features=[], pretrained=vectors, **SMALL).fit(pairs[:300])
    tagger.save(tmp_path / "m.nw")
    assert nw.load(tmp_path / "m.nw").evaluate(pairs[300:]).unseen_accuracy > 0.85
    assert len(tagger.tag("absent")) == 1


def test_a_feature_of_ones_own_is_used_and_cannot_be_saved(tmp_path):
    pairs = [([f"{i}{'x' * (i % 2)}"], [i % 2]) for i in range(100, 400)]
    tagger = pickle.loads(pickle.dumps(nw.Tagger(features=[len], **SMALL).fit(pairs)))
    assert tagger.tag_many(["abc", "abcd"]) == [[0], [1]]
    with pytest.raises(ValueError, match="cannot hold a function"):
        tagger.save(tmp_path / "m.nw")


def frames(count, seed):
    """The tag says whether the first feature has risen since the last frame."""
    random = np.random.default_rng(seed)
    rows = [random.normal(1000, 50, (random.integers(2, 12), 3)) for _ in range(count)]
    return [(x, np.diff(x[:, 0], prepend=1000) > 0) for x in rows]


@pytest.mark.parametrize("encoder", ENCODERS)
def test_frames_get_a_label_each(encoder, tmp_path):
    tagger = nw.Tagger(encoder=encoder, dropout=0, **SMALL).fit(frames(200, 0))
    tagger.save(tmp_path / "m.nw")
    assert nw.load(tmp_path / "m.nw").evaluate(frames(50, 1)).accuracy > 0.9
    assert tagger.tag([[900, 1000, 1000], [1100, 1000, 1000]]) == [False, True]
    with pytest.raises(ValueError, match="sequence 0 is not a matrix of feature vectors"):
        tagger.tag("some words")


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_saved_tagger_is_the_same(encoder, tmp_path):
    trained(encoder).save(tmp_path / "m.nw")
    loaded = nw.load(tmp_path / "m.nw", threads=1)
    assert loaded.info() == trained(encoder).info()
    assert np.array_equal(
        loaded.probabilities("to Zorb"), trained(encoder).probabilities("to Zorb")
    )


def test_a_file_whose_parts_disagree_is_refused(tmp_path):
    storage.write(tmp_path / "m.nw", {"kind": "tagger", **trained()._to_state(), "tags": [1, 2]})
    with pytest.raises(ValueError, match="holds no valid model"):
        nw.load(tmp_path / "m.nw")


def test_partial_fit_goes_on_and_a_failure_changes_nothing():
    tagger = nw.Tagger(**SMALL | {"epochs": 1}).partial_fit(TRAIN).partial_fit(TRAIN)
    assert tagger.history[1]["loss"] < tagger.history[0]["loss"] / 2
    before = tagger.probabilities("to cook")
    with pytest.raises(ZeroDivisionError):
        tagger.partial_fit(TRAIN, on_epoch=lambda *_: 1 / 0)
    with pytest.raises(ValueError, match="the tag 'X' is new"):
        tagger.partial_fit([("a", "X")])
    with pytest.raises(ValueError, match="hidden is 5, but the network has 16"):
        tagger.set_params(hidden=5).partial_fit(TRAIN)
    assert np.array_equal(tagger.probabilities("to cook"), before)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: t.fit([]), ValueError, "the training data is empty"),
        (lambda t: t.fit([("a b", "X")]), ValueError, "example 0 .* has 2 words and 1 tags"),
        (lambda t: t.fit(["a b"]), TypeError, "give pairs of a sequence and its tags"),
        (lambda t: t.fit([("a", [0.5])]), TypeError, "a tag must be a string or an integer"),
        (lambda t: t.fit([(np.eye(2), 1)]), TypeError, "with one for each step"),
        (lambda t: t.evaluate([("a", "noun")]), ValueError, "such as 'noun', are not among"),
        (lambda t: t.tag(np.eye(2)), ValueError, "reads words, and was given frames"),
        (lambda t: t.tag(None), TypeError, "not NoneType"),
        (lambda t: t.tag_many("a b"), TypeError, "a list of sentences, not a string"),
        (lambda t: nw.Tagger().tag("a"), RuntimeError, "not trained yet"),
        (lambda t: nw.Tagger(pretrained="v.txt"), TypeError, "must be a WordVectors"),
        (
            lambda t: nw.Tagger(pretrained=nw.WordVectors(["z"], [[1]])).fit(TEST),
            ValueError,
            "none of the training data's words",
        ),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(trained())


def compared(predicted, true):
    names = sorted({tag for tags in predicted + true for tag in tags})
    ids = [np.array([names.index(t) for tags in side for t in tags]) for side in (predicted, true)]
    offsets = offsets_of(list(map(len, true)))
    return scores.compare(*ids, names, offsets, np.zeros(offsets[-1], bool))


def test_a_span_counts_only_with_its_type_and_both_ends():
    true = [["B-A", "I-A", "O", "B-B", "B-B"], ["B-B", "I-B", "O"]]
    predicted = [["B-A", "O", "O", "B-A", "B-B"], ["I-B", "I-B", "B-A"]]
    result = compared(predicted, true)
    assert (result.span_precision, result.span_recall) == (2 / 5, 2 / 4)
    assert (result.span_f1, result.accuracy) == (4 / 9, 4 / 8)
    assert compared([["U-A", "B-A", "L-A"]], [["S-A", "B-A", "E-A"]]).span_f1 == 1


@pytest.mark.external
@pytest.mark.parametrize("letters", ["BI", "BIES"])
def test_span_f1_against_seqeval(letters):
    f1_score = pytest.importorskip("seqeval.metrics").f1_score
    random = np.random.default_rng(0)
    names = ["O", *(f"{letter}-{kind}" for letter in letters for kind in "XY")]
    true, predicted = random.choice(names, (2, 300, 6)).tolist()
    assert compared(predicted, true).span_f1 == pytest.approx(f1_score(true, predicted))


@pytest.mark.external
@pytest.mark.parametrize("encoder", ["cnn", "bilstm"])
def test_the_same_weights_give_the_same_scores_in_pytorch(encoder):
    torch = pytest.importorskip("torch")
    from bench.jobs._torch_tagger import Network

    tagger, words = trained(encoder), ["to", "Zorb", "the", "walk"]
    peer = Network.like(tagger.get_weights()).eval()
    ids = torch.tensor(tagger._read([words]).sequences.values[None].clip(-1) + 1)
    with torch.no_grad():
        assert np.allclose(peer(ids)[0].softmax(-1), tagger.probabilities(words), atol=1e-5)


@pytest.mark.external
def test_a_row_of_digits_is_read_column_by_column(data):
    from bench.jobs.tagging import digit_rows

    train, test = digit_rows()
    tagger = nw.Tagger(hidden=64, epochs=2).fit(train[:1000])
    assert tagger.evaluate(test).accuracy > 0.8
