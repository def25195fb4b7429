"""Loading word vectors, testing them and asking for neighbours."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from bench import Case, Job, Side, Trial, data, work_folder

QUERIES, RESTRICT = 2000, 30_000
GLOVE_WORDS, GLOVE_DIM = 20_000, 300

PREPARE = f"""
import sys, numpy, nextword
text, folder = sys.argv[1:]
vectors = nextword.Word2Vec(epochs=2).fit(text).vectors
vectors.to_word2vec(folder + "/wiki.vec")
with open(folder + "/glove.txt", "w", encoding="utf-8") as file:
    rows = numpy.random.default_rng(0).normal(0, 0.4, ({GLOVE_WORDS}, {GLOVE_DIM}))
    for word, row in zip(vectors.words, rows.tolist()):
        print(word, *map("{{:.5g}}".format, row), file=file)
vectors.to_word2vec(folder + "/wiki.bin", binary=True)
"""


def file(name: str) -> Path:
    return work_folder("using-vectors") / name


def prepare() -> None:
    if not file("wiki.bin").exists():
        arguments = [data("wiki/train.txt"), file("")]
        subprocess.run([sys.executable, "-c", PREPARE, *arguments], check=True)


def ours_loader():
    import nextword as nw

    return lambda name: nw.WordVectors.from_word2vec(file(name))


def gensim_loader():
    from gensim.models import KeyedVectors

    return lambda name: KeyedVectors.load_word2vec_format(
        file(name), binary=name.endswith(".bin"), no_header=name.startswith("glove")
    )


def load(trial: Trial, loader, name: str) -> None:
    read = loader()
    with trial.timed():
        vectors = read(name)
    matrix = vectors.matrix if loader is ours_loader else vectors.vectors
    trial.quality(words=len(matrix), norm=(matrix.astype(float) ** 2).sum() ** 0.5)


def ours_analogies(trial: Trial) -> None:
    vectors = ours_loader()("wiki.bin")
    with trial.timed():
        result = vectors.evaluate_analogies(data("wordsim/questions-words.txt"), RESTRICT)
    trial.quality(analogies=100 * result.accuracy)


def gensim_analogies(trial: Trial) -> None:
    vectors = gensim_loader()("wiki.bin")
    with trial.timed():
        accuracy, _ = vectors.evaluate_word_analogies(data("wordsim/questions-words.txt"), RESTRICT)
    trial.quality(analogies=100 * accuracy)


def one_by_one(trial: Trial, loader, name: str) -> None:
    vectors = loader()(name)
    words = list(vectors.words if loader is ours_loader else vectors.index_to_key)[:QUERIES]
    vectors.most_similar(words[0])  # gensim measures the vectors' lengths in its first call
    start = time.perf_counter()
    cosines = [vectors.most_similar(word)[-1][1] for word in words]
    trial.rate(QUERIES / (time.perf_counter() - start), "queries/s")
    trial.quality(cosine=sum(cosines) / QUERIES)


def ours_batch(trial: Trial) -> None:
    vectors = ours_loader()("wiki.bin")
    with trial.timed():
        cosines = vectors.neighbours(vectors.words[:QUERIES]).cosines
    trial.quality(cosine=cosines[:, -1].mean())


def torch_batch(trial: Trial) -> None:
    import torch

    unit = torch.from_numpy(gensim_loader()("wiki.bin").get_normed_vectors())
    parts, scores = unit[:QUERIES].split(100), torch.zeros(100, len(unit))
    with trial.timed():
        best = [torch.mm(queries, unit.T, out=scores).topk(11).values for queries in parts]
    trial.quality(cosine=torch.cat(best)[:, -1].mean())


def case(title: str, ours, peer, target: float, peer_name: str = "gensim") -> Case:
    packages = ["gensim", "torch"] if peer is torch_batch else ["gensim"]
    sides = [
        Side("nextword", ours, setup=prepare),
        Side(peer_name, peer, target, packages=packages),
    ]
    return Case(title, sides)


def both(title: str, work, name: str, target: float) -> Case:
    ours, peer = (partial(work, loader=each, name=name) for each in (ours_loader, gensim_loader))
    return case(title, ours, peer, target)


JOB = Job(
    "Using word vectors",
    f"""
    The vectors have 100 dimensions and are trained on `wiki`, except in the `glove` cases:
    {GLOVE_WORDS:,} random ones of {GLOVE_DIM}, written with five digits as GloVe's are. `analogies`
    reads the questions and answers them among the {RESTRICT:,} commonest words. `most-similar` asks
    for a word's ten nearest among all the words, a call at a time. `batch` asks the same for
    {QUERIES:,} words at once; gensim has no such call, so the peer is PyTorch's product and `topk`.
    `cosine` is the mean for the tenth neighbour.
    """,
    [
        both("load-text", load, "wiki.vec", target=10),
        both("load-glove", load, "glove.txt", target=10),
        both("load-binary", load, "wiki.bin", target=2),
        case("analogies", ours_analogies, gensim_analogies, target=3),
        both("most-similar", one_by_one, "wiki.bin", target=1),
        both("most-similar-glove", one_by_one, "glove.txt", target=1),
        case("batch", ours_batch, torch_batch, target=2, peer_name="PyTorch"),
    ],
)
