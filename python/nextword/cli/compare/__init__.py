"""`nextword compare`: every kind of model on one text, in one table."""

import dataclasses
import functools
from typing import Any

import click

from nextword.cli import options, tables
from nextword.cli.compare import contest, picture, report, splits
from nextword.lm import RecurrentLM
from nextword.text import UNKNOWN, Corpus

_SECONDS, _DEMO_SECONDS = 300, 12


@click.command()
@click.argument("text", required=False)
@click.option("--valid", metavar="TEXT", help="Text for choosing the epoch and the weights.")
@click.option("--test", metavar="TEXT", help="Text for the perplexities.")
@click.option(
    "--min-count",
    type=click.IntRange(1),
    help="Keep only the words seen this often; by default 2, or 1 if the text has <unk>.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, 1e9, min_open=True),
    help=f"Seconds for the networks; by default {_SECONDS}, or {_DEMO_SECONDS} with no TEXT.",
)
@click.option("--plot", metavar="FILE", help="Draw perplexity against training time, in a picture.")
@options.settings_of(
    RecurrentLM, "max_vocab", "epochs", "continuous", "seed", "threads", "progress"
)
@options.reading
@options.as_json
def compare(
    text: str | None,
    valid: str | None,
    test: str | None,
    min_count: int | None,
    time_limit: float | None,
    plot: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Compare n-grams, neural models and their mixture on TEXT.

    TEXT is a file with a sentence a line, or a folder with train, valid and test files. By
    default it is the English that ships with Python. --epochs and --continuous are the neural
    models'.
    """
    reading = {name: settings.pop(name) for name in ("tokenizer", "lowercase", "encoding")}
    RecurrentLM(**settings)  # checks them
    machine = {name: settings.pop(name) for name in ("threads", "progress")}
    if plot is not None:
        picture.check(plot, [text, valid, test])
    whole = splits.load(text, valid, test, functools.partial(Corpus, **reading, **machine))
    parts = splits.over_one_vocabulary(whole, min_count, settings["max_vocab"])
    facts = {
        **{f"{name}_tokens": len(part.ids) for name, part in parts._asdict().items()},
        "vocabulary_size": len(parts.test.vocabulary),
        "oov": int(parts.test.counts[UNKNOWN]),
    }
    if not as_json:
        click.echo(report.heading(text or "Python's built-in help", facts))

    seconds = time_limit or (_SECONDS if text else _DEMO_SECONDS)
    models = contest.language_models(parts, settings, seconds, machine)
    vectors = contest.word_vectors(whole.train, settings["seed"], machine)
    rows = [contest.measure(entry, parts.test) for entry in [*models, *vectors]]
    if as_json:
        tables.print_facts({**facts, "models": list(map(dataclasses.asdict, rows))}, as_json)
    else:
        sections = [
            report.table(rows),
            report.predictions(models[-1], parts.test, settings["seed"]),
        ]
        click.echo(
            "".join(f"\n{part}\n" for part in [*sections, *map(report.neighbours, vectors)]),
            nl=False,
        )
    if plot is not None:
        picture.draw(rows, plot)
