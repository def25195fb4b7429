"""`nextword count`, `nextword prune` and `nextword mix`."""

import sys
from typing import Any

import click

from nextword.cli import options
from nextword.estimator import Estimator
from nextword.lm import Mixture, NgramLM, count_ngrams
from nextword.lm.ngram.arpa import is_arpa_name
from nextword.text import Corpus


@click.command()
@click.argument("text", nargs=-1, required=True)
@options.settings_of(NgramLM, "order")
@click.option("--all", "all_orders", is_flag=True, help="Print the shorter n-grams too, first.")
@click.option("-k", "--top", type=click.IntRange(1), help="Print only this many of each order.")
@click.option(
    "--min-count", type=click.IntRange(1), default=1, help="Print only those seen this often."
)
@options.reading
@options.settings_of(Estimator)
def count(
    text: tuple[str, ...],
    order: int,
    all_orders: bool,
    top: int | None,
    min_count: int,
    **settings: Any,
) -> None:
    """Print the n-grams of TEXT with their counts, commonest first."""
    NgramLM(order=order)  # checks it before the text is read
    corpus = Corpus(options.text_files(text), **settings)
    counts = count_ngrams(corpus, order, threads=settings["threads"], progress=settings["progress"])
    for n in range(1 if all_orders else order, order + 1):
        sys.stdout.buffer.writelines(counts._lines(n, top, min_count))
    sys.stdout.buffer.flush()


@click.command()
@click.argument("model")
@options.output
@click.option("--threshold", type=float, help="Drop n-grams that matter less, such as 1e-8.")
@click.option("--size", type=int, help="Keep at most this many n-grams.")
@click.option("--quantise", "--quantize", is_flag=True, help="Store each value in 8 bits.")
@options.settings_of(Estimator)
def prune(
    model: str,
    output: str,
    threshold: float | None,
    size: int | None,
    quantise: bool,
    **settings: Any,
) -> None:
    """Make an n-gram model smaller, by relative-entropy pruning or quantising."""
    pruning = threshold is not None or size is not None
    if not (pruning or quantise):
        raise click.UsageError("give --threshold, --size or --quantise")
    if quantise and is_arpa_name(output):
        raise click.UsageError("an ARPA file cannot hold quantised values; name the output .nw")
    options.check_inputs([model])
    options.check_ngram_output(output, [model])
    smaller = options.load_ngrams(model, **settings)
    if pruning:
        smaller = smaller.pruned(threshold=threshold, size=size)
    options.save_ngrams(smaller.quantised() if quantise else smaller, output)


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@options.output
@click.option(
    "--weights",
    type=options.list_of(float),
    metavar="N,N,...",
    help="One for each model; by default, equal.",
)
@click.option("--valid", metavar="TEXT", help="Held-out text, to fit the weights on.")
@options.scoring
def mix(
    models: tuple[str, ...],
    output: str,
    weights: list[float] | None,
    valid: str | None,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Merge weighted n-gram models into one back-off model."""
    if weights is not None and valid is not None:
        raise click.UsageError("give --weights or --valid, not both")
    options.check_inputs([*models, valid])
    options.check_ngram_output(output, [*models, valid])
    mixture = Mixture(
        [options.load_ngrams(path, **settings) for path in models], weights, **settings
    )
    if valid is not None:
        mixture.fit(options.read_for(mixture, [valid], encoding))
    options.save_ngrams(NgramLM.from_mixture(mixture), output)
