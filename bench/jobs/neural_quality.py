"""The neural language models' perplexities, and what they cost."""

from functools import partial
from itertools import pairwise
from typing import Any

from bench import Case, Job, Side, Trial, data, work_folder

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
LONG = {
    "embedding": 384,
    "hidden": 768,
    "epochs": 18,
    "time_limit": 1750,
    "learning_rate": 0.003,
    "dropout": 0.4,
    "word_dropout": 0.05,
    "weight_dropout": 0.25,
    "continuous": True,
}
LARGE_VOCABULARY, LARGE_VOCABULARY_TOKENS = 50_000, 1_000_000
SHORT_TEXT_LINES = 0, 2800, 3200, 3700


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


def long_run(trial: Trial) -> None:
    import nextword as nw

    with trial.timed("in all"):
        train, valid, test = parts("ptb")
        with trial.timed("the LSTM"):
            model = network(**LONG).fit(train, valid)
        model.save(work_folder("long-lstm") / "ptb.nw")
        adapting = [nw.Dynamic(model).fit(valid, train), nw.Cached(model).fit(valid)]
        mixed = nw.Mixture([*adapting, nw.NgramLM(order=5).fit(train)]).fit(valid)
        trial.quality(
            alone=model.evaluate(test).perplexity, everything=mixed.evaluate(test).perplexity
        )


def large_vocabulary(trial: Trial, output: str) -> None:
    train, _, test = parts("wiki")
    train = train.lines(train.offsets[1:] <= LARGE_VOCABULARY_TOKENS)
    model = network(output=output, max_vocab=LARGE_VOCABULARY, epochs=1)
    with trial.timed():
        model.fit(train)
    trial.quality(perplexity=model.evaluate(test.lines(slice(1000))).perplexity)


def with_features(trial: Trial, features: list[str]) -> None:
    import nextword as nw

    novels = nw.Corpus(data("novels/sentences.txt"))
    train, valid, test = (novels.lines(slice(*ends)) for ends in pairwise(SHORT_TEXT_LINES))
    perplexities = []
    with trial.timed():
        for seed in range(3):
            model = network(features=features, seed=seed).fit(train, valid)
            perplexities.append(model.evaluate(test).perplexity)
    trial.quality(perplexity=sum(perplexities) / 3)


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
    `long` is one of 768 for 18 epochs, and its `everything` mixes dynamic evaluation, the cache and
    the 5-gram.

    `novels` and `wiki` have the default `RecurrentLM`. Of each 10,000 lines of `novels`, 100
    validate and 200 test; on `wiki`, the test file's last 700 and first 3,000 lines do. `outputs`
    is one epoch of the default LSTM on `wiki`'s first {LARGE_VOCABULARY_TOKENS:,} tokens over
    {LARGE_VOCABULARY:,} words, and its ratios are to the sampled output. `features` is the mean
    of three seeds of the default LSTM on the first 2,800 lines of `novels`; the next 400 validate,
    and the next 500 test.
    """,
    [
        *(case(name, "ptb", **settings) for name, settings in RECIPES.items()),
        Case("long", [Side("nextword", long_run, max_repeats=1)]),
        case("novels", "novels"),
        case("wiki", "wiki"),
        Case(
            "features",
            [
                Side(name, partial(with_features, features=features), max_repeats=1)
                for name, features in {"shape, affixes": ["shape", "affixes"], "none": []}.items()
            ],
        ),
        Case("outputs", [output("sampled"), output("hierarchical"), output("softmax", target=6)]),
    ],
)
