"""What pruning costs in perplexity."""

from functools import partial

from bench import Case, Job, Side, Trial, data

ORDER = 4
LIGHT = [0, 0, 1]
COUNTS = (LIGHT, [0, 1, 1], [0, 4, 8])


def prune(trial: Trial, smoothing: str, counts: list[int], start: list[int] | None) -> None:
    """Prunes by `counts`; or, given `start`, by those counts and then by entropy."""
    import nextword as nw

    train = nw.Corpus(data("wiki/train.txt"))

    def fit(thresholds: list[int]) -> nw.NgramLM:
        return nw.NgramLM(order=ORDER, smoothing=smoothing, prune=thresholds).fit(train)

    size = None if start is None else sum(fit(counts).info()["ngrams"])
    with trial.timed():
        model = fit(counts) if start is None else fit(start).pruned(size=size)
    trial.quality(
        ngrams=sum(model.info()["ngrams"]),
        perplexity=model.evaluate(data("wiki/test.txt")).perplexity,
    )


def case(smoothing: str, counts: list[int]) -> Case:
    run = partial(prune, smoothing=smoothing, counts=counts)
    starts = {"count": None, "entropy": [0]} | ({} if counts == LIGHT else {"both": LIGHT})
    sides = [Side(name, partial(run, start=start), max_repeats=1) for name, start in starts.items()]
    return Case("-".join([smoothing, *map(str, counts)]), sides)


JOB = Job(
    "Pruning n-gram models",
    f"""
    Three ways to a small {ORDER}-gram on `wiki`, from word ids. `count` trains with the `prune`
    counts in the case's name. `entropy` trains the whole model and prunes it by relative entropy
    to the same number of n-grams, and `both` does that to a model trained with `prune={LIGHT}`.
    The perplexity is that of the test text.
    """,
    [case(smoothing, counts) for smoothing in ("good-turing", "kneser-ney") for counts in COUNTS],
)
