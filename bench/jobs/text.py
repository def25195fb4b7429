"""Reading a text file and counting its words."""

from collections import Counter
from functools import partial

from bench import Case, Job, Side, Trial, data


def ours(trial: Trial, name: str) -> None:
    import nextword as nw

    path = data(name)
    with trial.timed():
        corpus = nw.Corpus(path)
    counts = dict(zip(corpus.vocabulary, corpus.counts.tolist(), strict=True))
    del counts["</s>"]
    trial.quality(words=sum(counts.values()), distinct=sum(map(bool, counts.values())))


def python(trial: Trial, name: str) -> None:
    path = data(name)
    counts: Counter[str] = Counter()
    with trial.timed(), path.open(encoding="utf-8") as lines:
        for line in lines:
            counts.update(line.split())
    trial.quality(words=counts.total(), distinct=len(counts))


def gensim(trial: Trial, name: str) -> None:
    from gensim.models import Word2Vec

    path, model = data(name), Word2Vec()
    with trial.timed():
        words, _ = model.scan_vocab(corpus_file=str(path))
    trial.quality(words=words, distinct=len(model.raw_vocab))


def case(name: str, file: str) -> Case:
    return Case(
        name,
        [
            Side("nextword", partial(ours, name=file)),
            Side("split and Counter", partial(python, name=file)),
            Side("gensim", partial(gensim, name=file), packages=["gensim"]),
        ],
    )


JOB = Job(
    "Reading text",
    """
    From a plain file to the count of each word: `Corpus`, a Python loop over `str.split` and
    `Counter.update`, and gensim's `scan_vocab`. `Corpus` also keeps the whole text as ids, at
    4 bytes a token; the peers keep only the counts, and use one core.
    """,
    [case("wiki", "wiki/train.txt"), case("ptb", "ptb/train.txt")],
)
