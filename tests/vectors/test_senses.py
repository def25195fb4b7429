import random

import numpy as np
import pytest

import nextword as nw
from nextword.vectors import WordSenses
from nextword.vectors.geometry import centred, unit_rows

pytestmark = pytest.mark.numeric

TOPICS = {name: [f"{name}{i}" for i in range(20)] for name in ("money", "river", "sport")}


@pytest.fixture(scope="module")
def corpus():
    """Each line keeps to a topic. "bank" occurs in two, twice as often with money."""
    chance, lines = random.Random(0), []
    for name, count in ("money", 1700), ("river", 850), ("sport", 850):
        for _ in range(count):
            line = chance.choices(TOPICS[name], k=7)
            line.insert(chance.randrange(8), "ball" if name == "sport" else "bank")
            lines.append(line)
    chance.shuffle(lines)
    return nw.Corpus([*lines, ["once"]], lowercase=True)


@pytest.fixture(scope="module")
def model(corpus):
    base = nw.Word2Vec(dim=21, sample=0, threads=1).fit(corpus).vectors
    senses = WordSenses(base, max_senses=2, min_count=2000, max_share=1, threads=1)
    return senses.fit(corpus, sample=0)


def test_a_word_of_two_topics_gets_a_sense_for_each(model):
    assert model.senses("bank") == ["bank#0", "bank#1"]
    assert model.senses("ball") == ["ball#0"]
    for name, topic in ("bank#0", "money"), ("bank#1", "river"):
        assert model.sense("Bank", f"the {topic.upper()}3 bank {topic}4") == name
        assert all(near.startswith(topic) for near, _ in model.vectors.most_similar(name))


def test_a_word_in_context_is_a_mixture_of_its_senses(model):
    chances = model.probabilities("bank", ["river1", "river2"])
    assert chances[1] > 0.95
    word = centred(model.base.matrix)[model.base.index("bank")]
    expected = chances @ unit_rows(model.vectors[model.senses("bank")] + word)
    np.testing.assert_allclose(model.in_context("bank", "river1 river2"), expected, atol=1e-6)
    np.testing.assert_allclose(model.probabilities("bank", "bank zebra"), [0.5, 0.5])
    assert model.sense("bank", "") == "bank#0"


def test_clusters_do_not_depend_on_the_threads(model, corpus):
    one, many = (
        WordSenses(model.base, max_share=1, threads=n).fit(corpus, epochs=1) for n in (1, 5)
    )
    for word in model.base:
        np.testing.assert_array_equal(*(m.probabilities(word, "river1 ball") for m in (one, many)))


def test_saving_keeps_everything(model, tmp_path):
    model.save(tmp_path / "senses.nw")
    loaded = nw.load(tmp_path / "senses.nw")
    assert loaded.info() == model.info()
    np.testing.assert_array_equal(*(m.in_context("bank", "RIVER1") for m in (model, loaded)))


def test_errors_name_the_cause(model, corpus):
    with pytest.raises(KeyError, match="zebra"):
        model.sense("zebra", "river1")
    with pytest.raises(ValueError, match=r"at most max_share=0\.001"):
        WordSenses(model.base).fit(corpus)
    with pytest.raises(RuntimeError, match="call fit first"):
        WordSenses(model.base).senses("bank")
