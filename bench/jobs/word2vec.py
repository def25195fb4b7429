"""Training word vectors."""

import dataclasses
import os
from functools import partial
from pathlib import Path
from typing import Any

from bench import Case, Job, Side, Trial, data

USUAL = {
    "architecture": "skipgram",
    "dim": 100,
    "window": 5,
    "negative": 5,
    "negative_exponent": 0.75,
    "min_count": 5,
    "sample": 1e-3,
    "learning_rate": 0.025,
    "epochs": 5,
}
FASTTEXT = {"subwords": (3, 6), "negative_exponent": 0.5, "sample": 1e-4, "learning_rate": 0.05}
WIDE = {"window": 10, "negative": 15, "epochs": 2}
ONCE = {"epochs": 1}
SHORT = USUAL | ONCE | {"min_count": 1}
SHORT_LINES = 1000
TEXTS = {"wiki": "wiki/train.txt", "novels": "novels/sentences.txt", "ptb": "ptb/train.txt"}
CORES = len(os.sched_getaffinity(0))

# The settings of each variant, and its target on `wiki`.
VARIANTS: dict[str, tuple[dict[str, Any], float]] = {
    "": ({}, 15),
    "-cbow": ({"architecture": "cbow"}, 7),
    "-hierarchical": ({"hierarchical": True}, 8),
    "-cbow-hierarchical": ({"architecture": "cbow", "hierarchical": True}, 4),
    "-subwords": (FASTTEXT, 10),
    "-300": ({"dim": 300}, 10),
}


def judge(trial: Trial, words, matrix) -> None:
    """Every side's vectors go through the same tests."""
    import nextword as nw

    vectors = nw.WordVectors(words, matrix)
    analogies = vectors.evaluate_analogies(data("wordsim/questions-words.txt"), 30_000)
    ratings = vectors.evaluate_similarity(data("wordsim/wordsim353.tsv"))
    trial.quality(analogies=100 * analogies.accuracy, wordsim=ratings.spearman)


def ours(trial: Trial, name: str, settings: dict, **more: Any) -> None:
    from nextword import Word2Vec

    path = data(name)
    with trial.timed():
        vectors = Word2Vec(**settings, **more, seed=trial.number).fit(path).vectors
        vectors.save(trial.folder / "vectors.nw")
    judge(trial, vectors.words, vectors.matrix)


def gensim(trial: Trial, name: str, settings: dict) -> None:
    from gensim.models import FastText, Word2Vec

    names = {"dim": "vector_size", "learning_rate": "alpha", "negative_exponent": "ns_exponent"}
    options = {names.get(key, key): value for key, value in settings.items()}
    options["sg"] = int(options.pop("architecture") == "skipgram")
    if options.pop("hierarchical", False):
        options |= {"hs": 1, "negative": 0}
    if subwords := options.pop("subwords", None):
        options["min_n"], options["max_n"] = subwords
    path, trainer = data(name), FastText if subwords else Word2Vec
    with trial.timed():
        vectors = trainer(corpus_file=str(path), workers=CORES, **options).wv
        vectors.save(str(trial.folder / "vectors.kv"))
    judge(trial, vectors.index_to_key, vectors.vectors)


def fasttext(trial: Trial, name: str, settings: dict) -> None:
    """At its defaults, which `USUAL` and `FASTTEXT` repeat."""
    from fasttext import train_unsupervised

    path = data(name)
    with trial.timed():
        model = train_unsupervised(str(path), epoch=settings["epochs"], thread=CORES, verbose=0)
        model.save_model(str(trial.folder / "vectors.bin"))
    judge(trial, model.words, [model.get_word_vector(word) for word in model.words])


def first_lines(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()[:SHORT_LINES]]


def ours_on_one_thread(trial: Trial) -> None:
    from nextword import Word2Vec

    sentences = first_lines(data(TEXTS["ptb"]))
    with trial.timed():
        model = Word2Vec(**SHORT, threads=1).fit(sentences)
    trial.quality(loss=model.losses[-1])


def pure_python(trial: Trial) -> None:
    from nextword.reference.word2vec import Word2Vec

    sentences = first_lines(data(TEXTS["ptb"]))
    with trial.timed():
        model = Word2Vec(**SHORT).fit(sentences)
    trial.quality(loss=model.losses[-1])


def case(text: str, variant: str, changes: dict[str, Any], target: float | None = None) -> Case:
    work = {"name": TEXTS[text], "settings": USUAL | changes}
    peers = {"gensim": gensim} | ({"fastText": fasttext} if "subwords" in changes else {})
    sides = [
        Side(peer, partial(run, **work), target, max_repeats=1, packages=[peer.lower()])
        for peer, run in peers.items()
    ]
    return Case(text + variant, [Side("nextword", partial(ours, **work)), *sides])


def alone(whole: Case) -> Case:
    """Without the peers, which take many minutes."""
    return dataclasses.replace(whole, sides=whole.sides[:1])


def against_itself(title: str, target: float, **sides: dict[str, Any]) -> Case:
    """Two ways to train skip-gram on `wiki`."""
    first, second = (
        Side(name.replace("_", " "), partial(ours, name=TEXTS["wiki"], settings=USUAL, **more))
        for name, more in sides.items()
    )
    return Case(title, [first, dataclasses.replace(second, target=target)])


JOB = Job(
    "Word vectors",
    f"""
    From the text file to saved vectors, on all cores. Unless a case's name says otherwise, it is
    skip-gram with 100 dimensions, window 5, 5 negatives, `min_count` 5, `sample` 0.001, rate 0.025
    and 5 epochs. `subwords` has fastText's defaults: n-grams of 3 to 6 characters, `sample` 0.0001,
    rate 0.05 and noise by the square root of the count. `wide` has window 10, 15 negatives and 2
    epochs, and `once` has 1 epoch. A number is the dimensions. gensim reads with `corpus_file=`,
    its fastest way. Each peer runs once, and nextword with the seeds 0, 1 and 2.

    On `wiki`, the `once` cases stand for those whose peers take many minutes. Both sides run one
    epoch, in which reading the text weighs more than in five. `alone` gives the quality after five,
    where fastText's analogies were 58.1 in a separate run. On two workers, gensim's rate falls only
    halfway in a single epoch, which with subwords changes its scores greatly.

    `analogies` is the percentage right among the 30,000 commonest words, and `wordsim` is
    Spearman's correlation on WordSim-353; both mean little on a text as small as `ptb`. A ratio of
    0.8 for `deterministic` would mean that it takes 25% longer. The `python` case is one epoch over
    the first {SHORT_LINES:,} lines of `ptb` with every word kept, on one thread, beside
    `nextword.reference`.
    """,
    [
        *(case("wiki", variant, *VARIANTS[variant]) for variant in VARIANTS),
        case("wiki", "-hierarchical-once", {"hierarchical": True} | ONCE, 8),
        case("wiki", "-subwords-once", FASTTEXT | ONCE, 10),
        alone(case("wiki", "-subwords-alone", FASTTEXT)),
        case("wiki", "-300-once", {"dim": 300} | ONCE, 10),
        against_itself("wiki-threads", 1.7, two_threads={"threads": 2}, one_thread={"threads": 1}),
        against_itself("wiki-deterministic", 0.8, deterministic={"deterministic": True}, usual={}),
        *(case("novels", variant, VARIANTS[variant][0]) for variant in list(VARIANTS)[:4]),
        case("novels", "-subwords-once", FASTTEXT | ONCE),
        case("novels", "-300-once", {"dim": 300} | ONCE),
        *(case("ptb", f"-wide-{dim}", WIDE | {"dim": dim}) for dim in (37, 200)),
        *(
            case("ptb", f"-cbow-wide-{dim}", WIDE | {"dim": dim, "architecture": "cbow"})
            for dim in (37, 200)
        ),
        Case(
            "python",
            [Side("nextword", ours_on_one_thread), Side("pure Python", pure_python, max_repeats=1)],
        ),
    ],
)
