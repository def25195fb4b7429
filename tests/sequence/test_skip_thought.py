import numpy as np
import pytest

import nextword as nw
from nextword.sequence.batches import Sequences, offsets_of
from nextword.sequence.skip_thought import neighbours

SMALL = {"embedding": 24, "hidden": 24, "batch_size": 16, "learning_rate": 0.02, "threads": 1}


def story(documents, seed, in_order=True):
    """Each document is about one of 30 topics, and its sentences share no word of that topic."""
    random, lines = np.random.default_rng(seed), []
    for topic in random.integers(30, size=documents):
        roles = "abc" if in_order else random.permutation(list("abcdef"))
        lines += [f"{'so ' * random.integers(3)}{role}{topic}" for role in roles] + [""]
    return lines


@pytest.fixture(scope="module")
def model():
    return nw.SkipThought(**SMALL, epochs=20, dropout=0).fit(story(300, 0), valid=story(20, 1))


def test_no_pair_crosses_the_end_of_a_document():
    sentences = Sequences(np.ones(7, np.int32), offsets_of([0, 1, 2, 1, 0, 1, 0, 0, 1, 1]))
    following, preceding = neighbours(sentences, "text")
    assert following.source_rows.tolist() == preceding.target_rows.tolist() == [1, 2, 8]
    assert following.target_rows.tolist() == preceding.source_rows.tolist() == [2, 3, 9]


def test_the_end_of_a_file_ends_a_document(model, tmp_path):
    for i in range(12):
        (tmp_path / str(i)).write_text(f"a{i}\nb{i}" + "\n" * (i % 2))
    assert model.evaluate(tmp_path.iterdir()).questions == 12
    assert len(model.encode(tmp_path.iterdir())) == 24
    (tmp_path / "0").write_text("a a")
    with pytest.raises(ValueError, match="no sentence of the training text follows another"):
        nw.SkipThought().fit([tmp_path / "0"] * 2)


@pytest.mark.parametrize(("rate", "least", "most"), [(1e-12, 0, 0.2), (0.02, 0.45, 1)])
def test_training_teaches_which_sentence_comes_next(rate, least, most):
    model = nw.SkipThought(**SMALL | {"learning_rate": rate}, epochs=6).fit(story(300, 0, False))
    scores = model.evaluate(story(100, 2, False))
    assert scores.questions == 500
    assert least < scores.accuracy < most
    assert least < scores.decoder_accuracy < most


def test_the_likeliest_candidate_follows(model):
    shares = np.mean(
        [model.follows(f"a{i}", [f"b{29 - i}", "", f"so b{i}", f"c{i}"]) for i in range(30)], 0
    )
    assert (shares[1], shares.sum()) == (0, pytest.approx(1))
    assert shares[2] > 0.7


@pytest.mark.numeric
def test_a_vector_does_not_depend_on_what_shares_its_batch(model):
    text = [*story(30, 3), "so " * 70]
    vectors = model.encode(text)
    np.testing.assert_array_equal(vectors, [model.encode([line])[0] for line in text])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), list(map(bool, text)), atol=1e-6)
    assert model.encode([]).shape == (0, 24)


def test_nearest(model):
    text = ["b3", "", "so a7", "c9", "a7"]
    vectors = model.encode(text)
    found = model.nearest("a7", text)
    assert found == model.nearest(["a7"], vectors)
    assert [line for line, _ in found[:2]] == [4, 2]
    assert dict(found) == pytest.approx(
        {i: vectors[i] @ vectors[4] for i in (0, 2, 3, 4)}, abs=1e-6
    )
    assert (model.nearest("a7", text, k=1), model.nearest("a7", [])) == (found[:1], [])


def test_a_saved_model_encodes_alike_and_goes_on_learning(model, tmp_path):
    model.save(tmp_path / "m.nw")
    loaded, text = nw.load(tmp_path / "m.nw", threads=1), story(5, 4)
    np.testing.assert_array_equal(loaded.encode(text), model.encode(text))
    assert loaded.info() == model.info()
    loaded.set_params(epochs=1).partial_fit(story(50, 5))
    assert len(loaded.history) == 21
    assert loaded.history[-1]["loss"] < loaded.history[0]["loss"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: nw.SkipThought().fit(["a b", "", "a b"]), "no sentence of the training text"),
        (lambda m: nw.SkipThought().fit([]), "training text is empty"),
        (lambda m: m.fit(nw.Corpus(["a"] * 2, tokenizer="verbatim")), "takes a blank line for"),
        (lambda m: nw.SkipThought().encode(["a"]), "not trained yet"),
        (lambda m: m.encode(["a", "a " * 1001]), "line 2 of the text has 1,001 words"),
        (lambda m: m.nearest("", ["a"]), "sentence is empty"),
        (lambda m: m.nearest("a", np.ones((3, 5))), r"shape \(3, 5\)"),
        (lambda m: m.follows("a", [""]), "no candidates"),
        (lambda m: m.evaluate(story(3, 0)), "9 sentences are too few"),
    ],
)
def test_mistakes_are_named(model, call, message):
    with pytest.raises((ValueError, RuntimeError), match=message):
        call(model)
