"""The neural language models' perplexities, and what they cost."""

from functools import partial
from typing import Any

from bench import Case, Job, Side, Trial, data

QUICK = {"epochs": 5, "dropout": 0.2, "continuous": True}
RECIPES: dict[str, dict[str, Any]] = {
    "bigram": {"context": 1, "epochs": 4, "dropout": 0.1, "continuous": True},
    "feed-forward": {
        "context": 5,
        "epochs": 7,
        "dropout": 0.15,
        "weight_decay": 0.2,
        "continuous": True,
    },
    "elman": {
        "cell": "elman",
        "epochs": 10,
        "dropout": 0.15,
        "weight_decay": 0.2,
        "continuous": True,
    },
    "quick": QUICK,
    "quick-float32": QUICK | {"precision": "float32"},
    "quick-lines": QUICK | {"continuous": False},
}
LARGE_VOCABULARY, LARGE_VOCABULARY_TOKENS = 50_000, 1_000_000


def network(**settings: Any):
    import nextword as nw

    return (nw.FeedForwardLM if "context" in settings else nw.RecurrentLM)(**settings)


def parts(name: str):
    """Training, validation and test text."""
    import nextword as nw

    if name == "ptb":
        return [nw.Corpus(data(f"ptb/{part}.txt")) for part in ("train", "valid", "test")]
    if name == "wiki":
        held = nw.Corpus(data("wiki/test.txt"))
        return (
            nw.Corpus(data("wiki/train.txt")),
            held.lines(slice(-700, None)),
            held.lines(slice(3000)),
        )
    novels = nw.Corpus(data("novels/sentences.txt"))
    place = [line // 100 % 100 for line in range(len(novels))]
    chosen = [p >= 3 for p in place], [p == 0 for p in place], [p in (1, 2) for p in place]
    return [novels.lines(lines) for lines in chosen]


def with_five_gram(trial: Trial, text: str, cache: bool = False, **settings: Any) -> None:
    import nextword as nw

    with trial.timed():
        train, valid, test = parts(text)
        model = network(**settings).fit(train, valid)
        ngram = nw.NgramLM(order=5, vocabulary=model.vocabulary).fit(train)
        models = {"alone": model, "five_gram": ngram}
        models["mixed"] = nw.Mixture([model, ngram]).fit(valid)
        if cache:
            models["mixed_with_cache"] = nw.Mixture([nw.Cached(model).fit(valid), ngram]).fit(valid)
        trial.quality(**{name: m.evaluate(test).perplexity for name, m in models.items()})


def large_vocabulary(trial: Trial, output: str) -> None:
    train, _, test = parts("wiki")
    train = train.lines(train.offsets[1:] <= LARGE_VOCABULARY_TOKENS)
    model = network(output=output, max_vocab=LARGE_VOCABULARY, epochs=1)
    with trial.timed():
        model.fit(train)
    trial.quality(perplexity=model.evaluate(test.lines(slice(1000))).perplexity)


def case(name: str, text: str, **settings: Any) -> Case:
    run = partial(with_five_gram, text=text, cache=name == "quick", **settings)
    return Case(name, [Side("nextword", run, max_repeats=1)])


def output(name: str, target: float | None = None) -> Side:
    return Side(name, partial(large_vocabulary, output=name), target, max_repeats=1)


JOB = Job(
    "Neural language models: perplexity",
    f"""
    Test perplexities of one run of each recipe: alone, of the 5-gram over the same vocabulary, and
    of their mixture, with the epoch and the weights chosen on validation text. The time covers all
    of that. The recipes are on `ptb`; `quick` is one LSTM layer of 256 for 5 epochs.

    `novels` and `wiki` have the default `RecurrentLM`. Of each 10,000 lines of `novels`, 100
    validate and 200 test; on `wiki`, the test file's last 700 and first 3,000 lines do. `outputs`
    is one epoch of the default LSTM on `wiki`'s first {LARGE_VOCABULARY_TOKENS:,} tokens over
    {LARGE_VOCABULARY:,} words, and its ratios are to the sampled output.
    """,
    [
        *(case(name, "ptb", **settings) for name, settings in RECIPES.items()),
        case("novels", "novels"),
        case("wiki", "wiki"),
        Case("outputs", [output("sampled"), output("hierarchical"), output("softmax", target=6)]),
    ],
)
