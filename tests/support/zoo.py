"""A tiny model of every kind that a file can hold, and a question to put to each."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import nextword as nw
from nextword import nn, vectors
from support.parallel import pairs, translated
from support.tagged import tagged
from support.texts import sentences

LINES = ("the cat sat on the mat", "a bird likes zebras")
POINTS = (np.arange(3, 43)[:, None] >> np.arange(4) & 1).astype(np.float32)
_NETWORK = {"embedding": 4, "hidden": 4, "epochs": 1, "precision": "float32", "threads": 1}
_VECTORS = {"dim": 4, "min_count": 1, "sample": 0, "threads": 1}


class Specimen(NamedTuple):
    """`new` makes the model, `data(seed)` gives `fit` its arguments, `ask` gives numbers."""

    new: Callable[[], Any]
    data: Callable[[int], tuple] | None
    ask: Callable[[Any, Any], list]


def _text(seed):
    return (sentences(40, seed),)


def _labelled(seed):
    return POINTS, POINTS[:, seed % 4].astype(int)


def _ask_lm(model, lines):
    return [model.log_probs(lines), model.distribution("the"), model.log_prob(LINES[0])]


def _ask_vectors(model, lines):
    return [vectors.mean_vectors(model, lines), [cosine for _, cosine in model.most_similar("the")]]


def _ask_transform(model, lines):
    return [model.transform(lines)]


def _sequential():
    layers = [nn.layers.Embedding(2, 3), nn.layers.LSTM(2), nn.layers.Dense(2, "softmax")]
    model = nn.Sequential(layers, seed=0)
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(*_labelled(0), verbose=0)
    return model


ZOO = {
    "ngram": Specimen(lambda: nw.NgramLM(order=3), _text, _ask_lm),
    "quantised-ngram": Specimen(lambda: trained("ngram").quantised(), None, _ask_lm),
    "feed-forward": Specimen(
        lambda: nw.FeedForwardLM(context=2, features=["shape"], **_NETWORK), _text, _ask_lm
    ),
    "recurrent": Specimen(
        lambda: nw.RecurrentLM(output="hierarchical", **_NETWORK), _text, _ask_lm
    ),
    "cached": Specimen(lambda: nw.Cached(trained("recurrent")), _text, _ask_lm),
    "dynamic": Specimen(lambda: nw.Dynamic(trained("recurrent")), _text, _ask_lm),
    "mixture": Specimen(
        lambda: nw.Mixture([trained("ngram"), trained("feed-forward")]), _text, _ask_lm
    ),
    "word2vec": Specimen(
        lambda: nw.Word2Vec(**_VECTORS), _text, lambda m, lines: _ask_vectors(m.vectors, lines)
    ),
    "vectors": Specimen(lambda: trained("word2vec").vectors, None, _ask_vectors),
    "subword-vectors": Specimen(
        lambda: nw.Word2Vec(subwords=(3, 3), **_VECTORS).fit(*_text(0)).vectors, None, _ask_vectors
    ),
    "phrases": Specimen(
        lambda: nw.Phrases(min_count=2, threshold=1),
        _text,
        lambda model, lines: [[len(word) for line in model.transform(lines) for word in line]],
    ),
    "lsa": Specimen(lambda: vectors.LSA(dim=4, min_count=1), _text, _ask_transform),
    "sentence-vectors": Specimen(
        lambda: vectors.SentenceVectors(trained("vectors")), _text, _ask_transform
    ),
    "senses": Specimen(
        lambda: vectors.WordSenses(trained("vectors"), min_count=5, max_share=0.5, threads=1),
        lambda seed: (sentences(400, seed),),
        lambda model, lines: [model.in_context("cat", line) for line in lines],
    ),
    "bilingual": Specimen(
        lambda: vectors.Bilingual.train_jointly(*pairs(40), **_VECTORS),
        None,
        lambda model, lines: [[cosine for _, cosine in model.translate("the")]],
    ),
    "tagger": Specimen(
        lambda: nw.Tagger(**_NETWORK),
        lambda seed: (tagged(20, seed),),
        lambda model, lines: [model.probabilities(line) for line in lines],
    ),
    "translator": Specimen(
        lambda: nw.Translator(**_NETWORK),
        lambda seed: pairs(40, seed),
        lambda model, lines: [
            model.log_probs(lines, map(translated, LINES)),
            len(model.translate(LINES[0])),
        ],
    ),
    "skip-thought": Specimen(
        lambda: nw.SkipThought(**_NETWORK), _text, lambda model, lines: [model.encode(lines)]
    ),
    "sequential": Specimen(_sequential, None, lambda m, lines: [m.predict(POINTS[:3], verbose=0)]),
    "perceptron": Specimen(nn.Perceptron, _labelled, lambda m, lines: [m.predict(POINTS[:9])]),
    "rbm": Specimen(
        lambda: nn.RBM(hidden=3, epochs=1, threads=1),
        lambda seed: (POINTS[seed:],),
        lambda model, lines: [model.transform(POINTS[:3])],
    ),
    "deep-belief-net": Specimen(
        lambda: nn.DeepBeliefNet(hidden=(3,), epochs=1, threads=1),
        _labelled,
        lambda model, lines: [model.predict_proba(POINTS[:3])],
    ),
}


def train(name, seed=0):
    """A new model. Other seeds give other data, and so other words."""
    new, data, _ = ZOO[name]
    return new() if data is None else new().fit(*data(seed))


trained = functools.cache(train)


def answers(name, model, lines=LINES):
    """What a model says, as one list of numbers."""
    return np.concatenate([np.ravel(part) for part in ZOO[name].ask(model, lines)]).tolist()
