"""One call of the `kenlm` module, and of its stand-in."""

import importlib
from functools import partial

from bench import Case, Job, Side, Trial
from bench.jobs._ngram_shapes import SHAPES, Shape
from bench.jobs.ngram_queries import MODULE_MAX_ORDER, measure, model_file, train_kenlm, train_ours

WORDS = 400_000
LENGTHS = (3, 20)


def calls(trial: Trial, shape: Shape, module: str, suffix: str) -> None:
    kenlm = importlib.import_module(module)
    config = kenlm.Config()
    config.load_method = kenlm.LoadMethod.READ  # on huge pages, KenLM's fastest
    model = kenlm.Model(str(model_file(shape, suffix)), config)
    words = shape.text("test").read_text().split()[: 3 * WORDS]
    parts = [words[len(words) * i // 3 : len(words) * (i + 1) // 3] for i in range(3)]

    def walk() -> float:
        state, after, total = kenlm.State(), kenlm.State(), 0.0
        model.BeginSentenceWrite(state)
        for word in parts[0]:
            total += model.BaseScore(state, word, after)
            state, after = after, state
        return total

    def score(sentences: list[str]) -> float:
        return sum(model.score(sentence) for sentence in sentences)

    total = measure(trial, "BaseScore", len(parts[0]), "calls/s", walk)
    for length, part in zip(LENGTHS, parts[1:], strict=True):
        sentences = [" ".join(part[i : i + length]) for i in range(0, len(part), length)]
        label = f"score, {length} words"
        total += measure(trial, label, len(sentences), "calls/s", partial(score, sentences))
    trial.quality(log10_per_word=total / len(words))


def case(shape: Shape) -> Case:
    ours = partial(calls, shape=shape, module="nextword.compat.kenlm", suffix=".nw")
    theirs = partial(calls, shape=shape, module="kenlm", suffix=".bin")
    return Case(
        shape.name,
        [
            Side("nextword", ours, setup=partial(train_ours, shape, quantised=False)),
            Side("kenlm", theirs, 1, packages=["kenlm"], setup=partial(train_kenlm, shape)),
        ],
    )


JOB = Job(
    "In KenLM's place",
    """
    The same Python loops over `nextword.compat.kenlm` and over `kenlm` with its probing table on
    huge pages. Each loop reads a part of the test text that neither model has yet been asked about.
    """,
    [case(shape) for shape in SHAPES if shape.order <= MODULE_MAX_ORDER],
)
