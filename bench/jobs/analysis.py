"""What `nextword.analysis` finds."""

from functools import partial

import numpy as np

from bench import Case, Job, Side, Trial
from bench.jobs.tagging import ewt

SEEDS = 5


def recall(trial: Trial, cell: str) -> None:
    from nextword import analysis

    with trial.timed():
        results = [analysis.recall(cell, seed=seed) for seed in range(SEEDS)]
    accuracies = [100 * result.accuracy for result in results]
    kept = np.median([np.log10(result.before[100] / result.before[0]) for result in results])
    trial.quality(worst=min(accuracies), best=max(accuracies), log10_gradient=kept)


def probe(trial: Trial) -> None:
    import nextword as nw

    train, dev, test = ewt()
    text = nw.Corpus([words for words, _ in train], lowercase=True)
    model = nw.RecurrentLM(min_count=2, epochs=5).fit(text, [words for words, _ in dev])
    with trial.timed():
        result = nw.analysis.probe(model, train, test)
    trial.quality(**{name: 100 * value for name, value in vars(result).items()})


JOB = Job(
    "Looking inside",
    f"""
    `recall` names a symbol from 100 steps back, where guessing gets 12.5%: the worst and the best
    accuracy of {SEEDS} seeds, and the share of the gradient that crosses those steps before
    training. `probe` reads `ewt`'s universal tags from the states of an LSTM language model that
    was trained on its words alone, beside the same network untrained.
    """,
    [
        *(
            Case(f"recall-{cell}", [Side("nextword", partial(recall, cell=cell), max_repeats=1)])
            for cell in ("lstm", "elman")
        ),
        Case("probe", [Side("nextword", probe, max_repeats=1)]),
    ],
)
