"""`nextword eval`."""

import dataclasses
from typing import Any

import click

import nextword
from nextword.cli import options, tables
from nextword.text.corpus import as_documents


@click.command("eval")
@click.argument("model")
@click.argument("text", nargs=-1, required=True)
@options.as_json
@options.columns
@options.scoring
def evaluate(
    model: str, text: tuple[str, ...], as_json: bool, encoding: str | None, **settings: Any
) -> None:
    """Print a language model's perplexity on TEXT.

    A tagger gives its accuracy on CoNLL files, and a translator its BLEU on a source and a target.
    Skip-thought vectors give how often they pick the next sentence out of ten.
    """
    columns = {name: settings.pop(name) for name in ("word_column", "tag_column")}
    loaded = nextword.load(model, **settings)
    if loaded.kind == "tagger":
        from nextword.cli.tag import read_all  # slow to import

        result = loaded.evaluate(read_all(text, encoding=encoding or "utf-8", **columns))
    elif any(column is not None for column in columns.values()):
        raise click.UsageError(
            f"columns are for a tagger, and the kind of {model} is {loaded.kind}"
        )
    elif loaded.kind == "translator":
        from nextword.cli import translate

        result = translate.evaluate(loaded, model, text, encoding)
    elif loaded.kind == "skip-thought":
        reading = loaded._words.in_encoding(encoding).tokenizer, loaded.threads, loaded.progress
        result = loaded.evaluate(as_documents(options.text_files(text), *reading))
    else:
        loaded = options.as_language_model(loaded, model)
        result = loaded.evaluate(options.read_for(loaded, text, encoding))
    tables.print_facts(dataclasses.asdict(result), as_json)
