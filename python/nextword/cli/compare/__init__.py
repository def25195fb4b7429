"""`nextword compare`: every kind of model on one text, in one table."""

import dataclasses
import functools
from typing import Any

import click

from nextword.cli import options, tables
from nextword.cli.compare import contest, report, splits
from nextword.lm import RecurrentLM
from nextword.text import UNKNOWN, Corpus


@click.command()
@click.argument("text", required=False)
@click.option("--valid", metavar="TEXT", help="Text for choosing the epoch and the weights.")
@click.option("--test", metavar="TEXT", help="Text for the perplexities.")
@click.option(
    "--min-count",
    type=click.IntRange(1),
    help="Keep only the words seen this often; by default 2, or 1 if the text has <unk>.",
)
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
    as_json: bool,
    **settings: Any,
) -> None:
    """Compare n-grams, an LSTM and their mixture on TEXT.

    TEXT is a file with a sentence a line, or a folder with train, valid and test files. By
    default it is the English that ships with Python. --epochs and --continuous are the LSTM's.
    """
    reading = {name: settings.pop(name) for name in ("tokenizer", "lowercase", "encoding")}
    lstm = RecurrentLM(**settings)
    machine: dict[str, Any] = {"threads": lstm.threads, "progress": lstm.progress}
    whole = splits.load(text, valid, test, functools.partial(Corpus, **reading, **machine))
    parts = splits.over_one_vocabulary(whole, min_count, lstm.max_vocab)
    facts = {
        **{f"{name}_tokens": len(part.ids) for name, part in parts._asdict().items()},
        "vocabulary_size": len(parts.test.vocabulary),
        "oov": int(parts.test.counts[UNKNOWN]),
    }
    if not as_json:
        click.echo(report.heading(text or "Python's built-in help", facts))

    models = contest.language_models(parts, lstm, machine)
    vectors = contest.word_vectors(whole.train, lstm.seed, machine)
    rows = [contest.measure(entry, parts.test) for entry in [*models, *vectors]]
    if as_json:
        tables.print_facts({**facts, "models": list(map(dataclasses.asdict, rows))}, as_json)
    else:
        sections = [report.table(rows), report.predictions(models[-1], parts.test, lstm.seed)]
        click.echo(
            "".join(f"\n{part}\n" for part in [*sections, *map(report.neighbours, vectors)]),
            nl=False,
        )
