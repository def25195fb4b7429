"""Sentence vectors, two languages, senses and sparse vectors."""

import re
from functools import partial

from bench import Case, Job, Side, Trial, data
from bench.jobs._skipgram_files import trained, vectors

WIKI, EUROPARL = "wiki/train.txt", ("europarl/text.en", "europarl/text.fr")


def letters(text: str) -> list[str]:
    """Words as `wiki` has them."""
    return re.findall("[a-z]+", text.lower())


def table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in data(name).read_text().splitlines()]


def sick(trial: Trial) -> None:
    import numpy as np

    import nextword as nw
    from nextword.vectors import SentenceVectors, mean_vectors
    from nextword.vectors.geometry import unit_rows

    train, test = (table(f"sick/{name}.tsv")[1:] for name in ("train", "test"))
    seen, unseen = ([letters(row[i]) for i in (1, 2) for row in rows] for rows in (train, test))
    words = vectors(WIKI)
    encoder = SentenceVectors(words).fit(seen, frequencies=nw.Corpus(data(WIKI)))
    for name, encode in ("mean", partial(mean_vectors, words)), ("weighted", encoder.transform):
        with trial.timed(name):
            matrix = encode(unseen)
        cosines = np.einsum("ij,ij->i", *np.split(unit_rows(matrix), 2))
        trial.quality(**{name: np.corrcoef(cosines, [float(row[3]) for row in test])[0, 1]})


def translation(trial: Trial, way: str) -> None:
    from nextword.vectors import Bilingual

    texts, test = list(map(data, EUROPARL)), data("europarl/dictionary-test.txt")
    spaces = [] if way == "train_jointly" else list(map(vectors, EUROPARL))
    ties = [data("europarl/dictionary-train.txt")] if way == "from_dictionary" else texts
    with trial.timed():
        result = getattr(Bilingual, way)(*spaces, *ties).evaluate(test)
    trial.quality(precision=100 * result.precision, words=result.answered)


def senses(trial: Trial) -> None:
    import numpy as np
    from scipy.stats import spearmanr

    from nextword.vectors import WordSenses

    words, path = vectors(WIKI), data(WIKI)
    with trial.timed():
        model = WordSenses(words).fit(path)
    scores = []
    for row in table("wordsim/scws.tsv"):
        pair = row[1].lower(), row[3].lower()
        if all(word in words for word in pair):
            contexts = (letters(re.sub("<b>.*</b>", " ", text)) for text in row[5:7])
            first, second = map(model.in_context, pair, contexts)
            scores.append((float(row[7]), first @ second, words.similarity(*pair)))
    ratings, with_senses, one_vector = np.round(scores, 5).T
    for suffix, part in ("", slice(None)), ("_held_out", slice(1, None, 2)):
        for name, found in ("senses", with_senses), ("one_vector", one_vector):
            trial.quality(**{name + suffix: spearmanr(ratings[part], found[part])[0]})
    river, money = (model.sense("bank", s) for s in ("on the river bank", "money in the bank"))
    trial.quality(pairs=len(scores), banks_apart=river != money)


def coherence(tops: list[list[str]]) -> float:
    """The mean normalised PMI of each list's pairs of words, over unseen paragraphs."""
    import itertools
    import math

    lines = data("wiki/test.txt").read_text().splitlines()
    found: dict[str, set[int]] = {word: set() for top in tops for word in top}
    for number, line in enumerate(lines):
        for word in found.keys() & line.split():
            found[word].add(number)

    def npmi(first: str, second: str) -> float:
        a, b, both = (
            len(s) / len(lines) for s in (found[first], found[second], found[first] & found[second])
        )
        return math.log(both / a / b) / -math.log(both) if both else -1

    scores = [npmi(*pair) for top in tops for pair in itertools.combinations(top, 2)]
    return sum(scores) / len(scores)


def sparse(trial: Trial) -> None:
    from nextword import kernels
    from nextword.vectors import SparseVectors
    from nextword.vectors.geometry import centred

    dense, ratings = vectors(WIKI), data("wordsim/wordsim353.tsv")
    with trial.timed():
        model = SparseVectors().fit(dense)
    strongest = kernels.top_k(centred(dense.matrix[:5000]).T, 5)[1]
    trial.quality(
        zeros=100 * model.sparsity,
        wordsim=model.vectors.evaluate_similarity(ratings).spearman,
        dense_wordsim=dense.evaluate_similarity(ratings).spearman,
        coherence=coherence(model.top_words(restrict_vocab=5000)),
        dense_coherence=coherence([[dense.words[row] for row in top] for top in strongest]),
    )


def case(name: str, run, *texts: str, **options) -> Case:
    return Case(name, [Side("nextword", run, setup=lambda: list(map(trained, texts)), **options)])


JOB = Job(
    "Built on word vectors",
    """
    All start from skip-gram at its default settings, on `wiki` or on `europarl`. The times leave
    that training out, except in `joint`. The targets come from gensim's vectors on the same texts.

    | Case | Quality | Target |
    |---|---|---|
    | `sick` | Pearson's, between cosines and rated relatedness | 0.62 by the mean, 0.68 weighted |
    | `dictionary`, `parallel` | Precision at 1 into French, in percent | 47.5 |
    | `joint` | The same | Above the maps |
    | `senses` | Spearman's, on the known pairs of SCWS | Above 0.651, and above one vector |
    | `sparse` | Percent zeros; Spearman's on WordSim-353 | 90; within 0.05 of the dense vectors |

    The maps' refinement was tried on a held-out part of the training dictionary, and on the test's.
    The senses' defaults were chosen on every other pair, and `held out` is the rest. `banks apart`
    is 1 if "on the river bank" and "money in the bank" get different senses. The sparse vectors'
    defaults were chosen with WordSim-353 in view. `coherence` is the mean normalised PMI, from -1
    to 1, in the paragraphs of `wiki/test`, of each dimension's top 5 among the 5,000 commonest
    words.
    """,
    [
        case("sick", sick, WIKI),
        case("dictionary", partial(translation, way="from_dictionary"), *EUROPARL),
        case("parallel", partial(translation, way="from_parallel_text"), *EUROPARL, max_repeats=1),
        case("joint", partial(translation, way="train_jointly"), max_repeats=1),
        case("senses", senses, WIKI, max_repeats=1, packages=["scipy"]),
        case("sparse", sparse, WIKI, max_repeats=1),
    ],
)
