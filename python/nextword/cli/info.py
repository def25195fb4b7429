"""`nextword info`."""

from pathlib import Path

import click

import nextword
from nextword.cli import options, tables


@click.command()
@click.argument("model")
@options.as_json
def info(model: str, as_json: bool) -> None:
    """Print a model's kind, size and settings."""
    facts = nextword.load(model).info()
    size = Path(model).stat().st_size if Path(model).is_file() else None
    tables.print_facts({"kind": facts["kind"], "file_bytes": size, **facts}, as_json)
