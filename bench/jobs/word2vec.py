"""Training skip-gram vectors."""

import os
from functools import partial
from pathlib import Path

from bench import Case, Job, Side, Trial, data

USUAL = {
    "dim": 100,
    "window": 5,
    "negative": 5,
    "min_count": 5,
    "sample": 1e-3,
    "learning_rate": 0.025,
    "epochs": 5,
}
SHORT = USUAL | {"epochs": 1, "min_count": 1}
SHORT_LINES = 1000


def judge(trial: Trial, words, matrix) -> None:
    """Every side's vectors go through the same tests."""
    import nextword as nw

    vectors = nw.WordVectors(words, matrix)
    analogies = vectors.evaluate_analogies(data("wordsim/questions-words.txt"), 30_000)
    ratings = vectors.evaluate_similarity(data("wordsim/wordsim353.tsv"))
    trial.quality(analogies=100 * analogies.accuracy, wordsim=ratings.spearman)


def ours(trial: Trial, name: str, settings: dict) -> None:
    import nextword as nw

    path = data(name)
    with trial.timed():
        vectors = nw.Word2Vec(**settings).fit(path).vectors
        vectors.save(trial.folder / "vectors.nw")
    judge(trial, vectors.words, vectors.matrix)


def gensim(trial: Trial, name: str, settings: dict) -> None:
    from gensim.models import Word2Vec

    names = {"dim": "vector_size", "learning_rate": "alpha"}
    options = {names.get(key, key): value for key, value in settings.items()}
    path, cores = data(name), len(os.sched_getaffinity(0))
    with trial.timed():
        vectors = Word2Vec(corpus_file=str(path), sg=1, workers=cores, **options).wv
        vectors.save(str(trial.folder / "vectors.kv"))
    judge(trial, vectors.index_to_key, vectors.vectors)


def first_lines(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()[:SHORT_LINES]]


def ours_on_one_thread(trial: Trial) -> None:
    import nextword as nw

    sentences = first_lines(data("ptb/train.txt"))
    with trial.timed():
        model = nw.Word2Vec(**SHORT, threads=1).fit(sentences)
    trial.quality(loss=model.losses[-1])


def pure_python(trial: Trial) -> None:
    from nextword.reference.skipgram import SkipGram

    sentences = first_lines(data("ptb/train.txt"))
    with trial.timed():
        model = SkipGram(**SHORT).fit(sentences)
    trial.quality(loss=model.losses[-1])


def case(title: str, name: str, target: float | None = None, **changes: int) -> Case:
    work = {"name": name, "settings": USUAL | changes}
    peer = Side("gensim", partial(gensim, **work), target, max_repeats=1, packages=["gensim"])
    return Case(title, [Side("nextword", partial(ours, **work)), peer])


JOB = Job(
    "Word vectors",
    f"""
    Skip-gram with negative sampling, from the text file to saved vectors, on all cores: 100
    dimensions, window 5, 5 negatives, `min_count` 5, `sample` 0.001, rate 0.025 and 5 epochs.
    The `wide` cases have window 10, 15 negatives, 2 epochs and the dimensions in their names.
    gensim reads with `corpus_file=`, its fastest way. `analogies` is the percentage right among
    the 30,000 commonest words, and `wordsim` is Spearman's correlation on WordSim-353; both mean
    little on a text as small as `ptb`. The `python` case is one epoch over the first
    {SHORT_LINES:,} lines of `ptb` with every word kept, on one thread, beside `nextword.reference`.
    """,
    [
        case("wiki", "wiki/train.txt", target=8),
        case("novels", "novels/sentences.txt"),
        case("ptb-wide-37", "ptb/train.txt", dim=37, window=10, negative=15, epochs=2),
        case("ptb-wide-200", "ptb/train.txt", dim=200, window=10, negative=15, epochs=2),
        Case(
            "python",
            [Side("nextword", ours_on_one_thread), Side("pure Python", pure_python, max_repeats=1)],
        ),
    ],
)
