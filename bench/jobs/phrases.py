"""Finding phrases, and rewriting a text with them."""

from functools import partial

from bench import Case, Job, Side, Trial, data

CONNECTORS = [
    "a",
    "an",
    "and",
    "at",
    "by",
    "for",
    "from",
    "in",
    "of",
    "on",
    "or",
    "the",
    "to",
    "with",
    "without",
]


def ours(trial: Trial, name: str, **settings) -> None:
    import nextword as nw

    path, model = data(name), nw.Phrases(**settings)
    with trial.timed():
        joined = model.fit_transform(path)
    trial.quality(phrases=len(model.scores), tokens=len(joined.ids) - joined.counts[1])


def gensim(trial: Trial, name: str, connectors=(), **settings) -> None:
    from gensim.models.phrases import Phrases

    with trial.timed(), data(name).open(encoding="utf-8") as lines:
        model = Phrases(map(str.split, lines), connector_words=connectors, **settings).freeze()
        lines.seek(0)
        tokens = sum(len(model[line.split()]) for line in lines)
    trial.quality(phrases=len(model.phrasegrams), tokens=tokens)


def case(title: str, name: str, target: float | None = None, **settings) -> Case:
    peer = Side("gensim", partial(gensim, name=name, **settings), target, 1, packages=["gensim"])
    return Case(title, [Side("nextword", partial(ours, name=name, **settings)), peer])


JOB = Job(
    "Phrases",
    """
    From the text file to a model and the text rewritten with it, in one pass with `min_count` 5.
    nextword ends with a `Corpus`; gensim rewrites each line with its frozen model and keeps none.
    `wiki` has the default scoring and threshold, and the others have what their names say.
    `phrases` is how many were found, and `tokens` the length of the rewritten text.
    """,
    [
        case("wiki", "wiki/train.txt", target=20),
        case("novels-connectors", "novels/sentences.txt", connectors=CONNECTORS),
        case("ptb-npmi", "ptb/train.txt", scoring="npmi", threshold=0.5),
    ],
)
