"""What pruning costs in perplexity."""

from functools import partial

from bench import Case, Job, Side, Trial, data

ORDER = 4
COUNTS = ([0, 0, 1], [0, 1, 2], [0, 4, 8])


def prune(trial: Trial, smoothing: str, counts: list[int], by_entropy: bool) -> None:
    import nextword as nw

    train, whole = nw.Corpus(data("wiki/train.txt")), nw.NgramLM(order=ORDER, smoothing=smoothing)
    by_count = nw.NgramLM(order=ORDER, smoothing=smoothing, prune=counts)
    if by_entropy:
        size = sum(by_count.fit(train).info()["ngrams"])
    with trial.timed():
        model = whole.fit(train).pruned(size=size) if by_entropy else by_count.fit(train)
    trial.quality(
        ngrams=sum(model.info()["ngrams"]),
        perplexity=model.evaluate(data("wiki/test.txt")).perplexity,
    )


def case(smoothing: str, counts: list[int]) -> Case:
    run = partial(prune, smoothing=smoothing, counts=counts)
    return Case(
        "-".join([smoothing, *map(str, counts)]),
        [
            Side("by count", partial(run, by_entropy=False), max_repeats=1),
            Side("by entropy", partial(run, by_entropy=True), max_repeats=1),
        ],
    )


JOB = Job(
    "Pruning n-gram models",
    f"""
    nextword's two ways to a small {ORDER}-gram on `wiki`, from word ids: training with the `prune`
    counts in the case's name, and training whole and then pruning by relative entropy to the same
    number of n-grams. The perplexity is that of the test text.
    """,
    [case(smoothing, counts) for smoothing in ("good-turing", "kneser-ney") for counts in COUNTS],
)
