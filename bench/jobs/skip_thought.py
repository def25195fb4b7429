"""What skip-thought vectors learn from novels."""

import csv
from functools import partial

from bench import Case, Job, Side, Trial, data

HELD_OUT = (3, 11, 19)  # the books' places in the file


def books():
    """The training text, and each held-out book."""
    import numpy as np

    import nextword as nw

    novels = nw.Corpus(data("novels/sentences.txt"))
    book = np.cumsum(np.diff(novels.offsets) == 0)
    return novels.lines(~np.isin(book, HELD_OUT)), [novels.lines(book == i) for i in HELD_OUT]


def relatedness(encode) -> float:
    """Spearman's correlation of the cosines with the ratings, in SICK's test set."""
    import numpy as np
    from scipy.stats import spearmanr

    with data("sick/test.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    a, b = (encode([row[f"sentence_{side}"] for row in rows]) for side in "AB")
    cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    return spearmanr(cosines, [float(row["relatedness_score"]) for row in rows]).statistic


def split(sentences):
    """As the novels are."""
    import nextword as nw

    return list(nw.Corpus(sentences, tokenizer="words", lowercase=True))


def skip_thought(trial: Trial, **settings) -> None:
    import nextword as nw

    train, held_out = books()
    with trial.timed():
        model = nw.SkipThought(**settings).fit(train)
    scores = [model.evaluate(book, questions=600) for book in held_out]
    trial.quality(
        next_by_cosine=sum(s.accuracy for s in scores) / len(scores),
        next_by_decoder=sum(s.decoder_accuracy for s in scores) / len(scores),
        sick=relatedness(lambda sentences: model.encode(split(sentences))),
    )


def averaged(trial: Trial) -> None:
    import nextword as nw
    from nextword.vectors import mean_vectors

    train, _ = books()
    with trial.timed():
        vectors = nw.Word2Vec(dim=256).fit(train).vectors
    trial.quality(sick=relatedness(lambda sentences: mean_vectors(vectors, split(sentences))))


def once(name: str, run) -> Case:
    return Case(name, [Side("nextword", run, max_repeats=1, packages=["scipy"])])


JOB = Job(
    "Skip-thought vectors",
    """
    The default `SkipThought` after one epoch on 21 of the 24 `novels`; the same after one step that
    changes nothing; and the mean of 256-wide skip-gram vectors from the same text. `next` is how
    often the true next sentence is picked from ten of the same held-out book, in 1,800
    questions; chance is 0.1. `sick` is Spearman's correlation of the cosine with the test set's
    ratings, with no training on it.
    """,
    [
        once("trained", partial(skip_thought, epochs=1)),
        once("untrained", partial(skip_thought, time_limit=1e-9, learning_rate=1e-12)),
        once("averaged-words", averaged),
    ],
)
