"""`nextword predict` and `nextword generate`."""

from typing import Any

import click

from nextword.cli import options, tables


@click.command()
@click.argument("model")
@click.argument("context", nargs=-1)
@click.option("-k", "--k", default=10, help="How many words to print.")
@options.as_json
def predict(model: str, context: tuple[str, ...], k: int, as_json: bool) -> None:
    """Print the likeliest words after a sentence's start, CONTEXT."""
    words = options.load_language_model(model).next_words(" ".join(context), k)
    tables.print_ranking(words, as_json)


@click.command()
@click.argument("model")
@click.argument("prompt", nargs=-1)
@click.option("-n", "--count", type=click.IntRange(0), default=1, help="Sentences to print.")
@click.option("--max-words", default=100, help="Where to stop a sentence that does not end.")
@click.option("--temperature", default=1.0, help="Below 1 favours likely words; 0 is greedy.")
@click.option("--top-k", type=int, help="Draw only from this many of the likeliest words.")
@click.option("--top-p", type=float, help="Draw only from this much of the probability.")
@click.option("--seed", type=int, help="Makes the result repeatable.")
def generate(
    model: str, prompt: tuple[str, ...], count: int, seed: int | None, **settings: Any
) -> None:
    """Sample the rest of a sentence that starts with PROMPT."""
    loaded = options.load_language_model(model)
    for number in range(count):
        own_seed = None if seed is None else seed + number
        click.echo(loaded.generate(" ".join(prompt), seed=own_seed, **settings))
