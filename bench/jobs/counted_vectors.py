"""Vectors from counts and an SVD."""

from collections import defaultdict
from functools import partial

from bench import Case, Job, Side, Trial, data
from bench.jobs._skipgram_files import trained

TEXT, WORDS, DIM, WINDOW, ITERATIONS = "wiki/train.txt", 30_000, 100, 5, 5


def judge(trial: Trial, words, matrix) -> None:
    import nextword as nw

    ratings = nw.WordVectors(words, matrix).evaluate_similarity(data("wordsim/wordsim353.tsv"))
    trial.quality(wordsim=ratings.spearman)


def ours(trial: Trial, method: str) -> None:
    import nextword.vectors

    path, model = data(TEXT), getattr(nextword.vectors, method)(dim=DIM, max_vocab=WORDS)
    with trial.timed():
        model.fit(path)
    judge(trial, model.vectors.words, model.vectors.matrix)


def scipy_ppmi(trial: Trial) -> None:
    import numpy as np
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    path = data(TEXT)
    with trial.timed():
        numbers: dict[str, int] = defaultdict(lambda: len(numbers))
        with path.open() as file:
            rows = [np.fromiter(map(numbers.__getitem__, s.split()), np.int32) for s in file]
        ids = np.concatenate(rows)
        lines = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
        chosen = np.argsort(-np.bincount(ids), kind="stable")[:WORDS]
        places = np.full(len(numbers), -1, np.int32)
        places[chosen] = np.arange(WORDS)
        ids = places[ids]
        ids, lines = ids[ids >= 0], lines[ids >= 0]

        counts = sparse.csr_array((WORDS, WORDS), dtype=np.float32)
        for d in range(1, WINDOW + 1):
            same_line = (lines[:-d] == lines[d:]).astype(np.float32)
            counts += sparse.csr_array((same_line, (ids[:-d], ids[d:])), counts.shape)
        counts += counts.T
        totals = counts.sum(axis=1)
        contexts = totals**0.75 / (totals**0.75).sum()
        counts.data /= np.repeat(totals, np.diff(counts.indptr)) * contexts[counts.indices]
        counts.data = np.maximum(np.log(counts.data), 0)
        counts.eliminate_zeros()
        u, s, _ = randomized_svd(counts, DIM, n_iter=ITERATIONS, random_state=0)
    judge(trial, np.array(list(numbers), object)[chosen], u * s**0.5)


def sklearn_lsa(trial: Trial) -> None:
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    path = data(TEXT)
    counter = TfidfVectorizer(
        analyzer=str.split, max_features=WORDS, sublinear_tf=True, dtype=np.float32
    )
    with trial.timed(), path.open() as file:
        _, s, v = randomized_svd(
            counter.fit_transform(file), DIM, n_iter=ITERATIONS, random_state=0
        )
    judge(trial, counter.get_feature_names_out(), v.T * s**0.5)


def shifted_pmi(trial: Trial, dim: int) -> None:
    import nextword as nw
    from nextword.vectors import compare_with_pmi

    model, path = nw.load(trained(TEXT, dim)), data(TEXT)
    with trial.timed():
        fit = compare_with_pmi(model, path)
    trial.quality(correlation=fit.correlation, slope=fit.slope, mean_error=fit.mean_error)


def pmi_case(dim: int) -> Case:
    prepare = partial(trained, TEXT, dim)
    side = Side("nextword", partial(shifted_pmi, dim=dim), max_repeats=1, setup=prepare)
    return Case(f"skipgram-{dim}", [side])


PEER = {"max_repeats": 1, "packages": ["scipy", "scikit-learn"]}

JOB = Job(
    "Counted vectors",
    f"""
    From the text of `wiki` to vectors of {DIM} dimensions for its {WORDS:,} commonest words, with
    float32 and {ITERATIONS} iterations of a randomised SVD on both sides. `ppmi` has a window of
    {WINDOW}, and `lsa` takes each paragraph as a document. `wordsim` is Spearman's correlation on
    WordSim-353. The `skipgram` cases compare the dot products of a model of that many dimensions
    with the shifted PMI, over the pairs counted 20 times or more; the error is in nats.
    """,
    [
        Case(
            "ppmi",
            [
                Side("nextword", partial(ours, method="PPMI")),
                Side("SciPy and scikit-learn", scipy_ppmi, target=2, **PEER),
            ],
        ),
        Case(
            "lsa",
            [
                Side("nextword", partial(ours, method="LSA")),
                Side("scikit-learn", sklearn_lsa, **PEER),
            ],
        ),
        pmi_case(100),
        pmi_case(300),
    ],
)
