"""The translator's network and its search, against the textbook in NumPy."""

import itertools

import numpy as np
import pytest

import nextword as nw
from nextword import model as files
from support.interrupt import interrupted

pytestmark = pytest.mark.numeric

WORDS = list("abcd")


def lines(count, seed, longest=7):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, random.integers(1, longest))) for _ in range(count)]


def random_translator(attention=True, size=10, end_bias=0.0, target=None):
    """Its weights are large and random, so that the search has real choices."""
    model = nw.Translator(attention=attention, embedding=size + 1, hidden=size, epochs=1)
    state = files.pack(model.fit(lines(20, 0), target or lines(20, 1)))
    random = np.random.default_rng(2)
    for array in state["weights"].values():
        array[...] = random.normal(0, 2.5 / np.sqrt(size), array.shape)
    state["weights"]["output.bias"][1] += end_bias
    return files.unpack(state)


class Textbook:
    def __init__(self, model, sentence):
        self.w = {name: array.astype(float) for name, array in model.get_weights().items()}
        source, self.words = (side.vocabulary for side in model._languages)
        x = self.w["embedding"][source.encode([*sentence.split(), "</s>"])]
        ahead, back = self.run("encoder", x), self.run("encoder.back", x[::-1])
        self.first = np.hstack([ahead[-1], back[-1]])
        states = np.hstack([ahead[:, 0], back[::-1, 0]])
        self.memory = states if model.attention else self.first[:1]

    def run(self, name, inputs, state=None):
        w, states = self.w, []
        h, c = np.zeros((2, len(w[f"{name}.recurrent"]))) if state is None else state
        for x in inputs:
            gates = x @ w[f"{name}.input"] + h @ w[f"{name}.recurrent"] + w[f"{name}.bias"]
            i, f, _, o = np.split(1 / (1 + np.exp(-gates)), 4)
            c = f * c + i * np.tanh(np.split(gates, 4)[2])
            h = o * np.tanh(c)
            states.append((h, c))
        return np.array(states)

    def read(self, ids):
        """The log probabilities and the attention after <s>, and after each of the words."""
        w = self.w
        h = self.run("decoder", w["output"][[1, *ids]], self.first)[:, 0]
        attention = np.exp(h @ self.memory.T)
        attention /= attention.sum(1, keepdims=True)
        both = np.hstack([h, attention @ self.memory])
        x = np.tanh(both @ w["decoder.combine"] + w["decoder.combine.bias"])
        logits = x @ w["output"].T + w["output.bias"]
        return logits - np.logaddexp.reduce(logits, 1, keepdims=True), attention

    def log_prob(self, ids):
        return self.read(ids)[0][np.arange(len(ids) + 1), [*ids, 1]].sum()

    def best(self, outputs, penalty):
        ids = max(outputs, key=lambda ids: self.log_prob(ids) / (len(ids) + 1) ** penalty)
        return " ".join(self.words[i] for i in ids)

    def search(self, beam, penalty, limit):
        live, ended = [(0.0, ())], []
        for _ in range(limit):
            longer = [
                (total + log_prob, (*ids, word))
                for total, ids in live
                for word, log_prob in enumerate(self.read(ids)[0][-1])
            ]
            kept = sorted(longer, reverse=True)[: beam - len(ended)]
            ended += [ids[:-1] for _, ids in kept if ids[-1] == 1]
            live = [(total, ids) for total, ids in kept if ids[-1] != 1]
        return self.best(ended + [ids for _, ids in live], penalty)


@pytest.mark.parametrize("attention", [True, False])
def test_log_probabilities(attention):
    model, source, target = random_translator(attention), lines(9, 3), lines(9, 4)
    books = [Textbook(model, line) for line in source]
    expected = [b.log_prob(b.words.encode(t.split())) for b, t in zip(books, target, strict=True)]
    np.testing.assert_allclose(model.log_probs(source, target), expected, rtol=1e-4)


def test_attention_weights():
    model = random_translator()
    source, target, weights = model.align("a b zebra", "d c")
    assert (source, target) == (["a", "b", "zebra", "</s>"], ["d", "c", "</s>"])
    book = Textbook(model, "a b zebra")
    np.testing.assert_allclose(weights, book.read(book.words.encode(["d", "c"]))[1], atol=1e-5)


@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (2, 0.0), (3, 1.0), (8, 0.6)])
def test_beam_search(attention, beam, penalty):
    model, source = random_translator(attention), lines(10, 5)
    found = model.translate_all(source, beam, length_penalty=penalty, max_words=5)
    assert found == [Textbook(model, line).search(beam, penalty, 5) for line in source]


@pytest.mark.parametrize("penalty", [0, 1, 2])
def test_a_wide_beam_finds_the_best_of_all_outputs(penalty):
    model = random_translator()
    every = [ids for n in range(4) for ids in itertools.product([0, 2, 3, 4, 5], repeat=n)]
    for line in lines(3, 6):
        found = model.translate(line, 200, length_penalty=penalty, max_words=3)
        assert found == Textbook(model, line).best(every, penalty)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("attention", [True, False])
def test_a_result_does_not_depend_on_what_shares_its_batch(attention, precision):
    model = random_translator(attention, size=70).set_params(precision=precision, threads=1)
    source, target = lines(100, 7, longest=30), lines(100, 8, longest=30)
    alone = [model.translate(line, 3, max_words=12) for line in source]
    scores = [model.log_probs([s], [t])[0] for s, t in zip(source, target, strict=True)]
    assert len(set(alone)) > 10
    for threads in (1, 3):
        assert model.set_params(threads=threads).translate_all(source, 3, max_words=12) == alone
        np.testing.assert_array_equal(model.log_probs(source, target), scores)


def test_a_translation_that_never_ends_is_cut_and_can_be_interrupted():
    model = random_translator(end_bias=-1e4)
    assert 10 < len(model.translate("a", 1).split()) < len(model.translate("a " * 20, 1).split())
    assert len(model.translate("a", 2, max_words=33).split()) == 33
    with interrupted():
        model.translate_all(["a"] * 10_000, 2, max_words=100_000)


def test_rare_words_are_read_as_common_ones_are():
    words = [f"w{i}" for i in range(2000)]
    model = random_translator(target=[" ".join(words[i::20] * 2) for i in range(20)])
    source = lines(4, 9)
    found = model.translate_all(source, 2, max_words=5)
    assert found == [Textbook(model, line).search(2, 1, 5) for line in source]
