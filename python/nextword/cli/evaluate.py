"""`nextword eval`."""

import dataclasses
from typing import Any

import click

from nextword.cli import options, tables


@click.command("eval")
@click.argument("model")
@click.argument("text", nargs=-1, required=True)
@options.as_json
@options.scoring
def evaluate(
    model: str, text: tuple[str, ...], as_json: bool, encoding: str | None, **settings: Any
) -> None:
    """Print a language model's perplexity on TEXT."""
    loaded = options.load_language_model(model, **settings)
    result = loaded.evaluate(options.read_for(loaded, text, encoding))
    tables.print_facts(dataclasses.asdict(result), as_json)
