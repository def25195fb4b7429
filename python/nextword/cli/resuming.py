"""A training command's checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from nextword import distributed, files
from nextword.checkpoint import Resumable


@contextmanager
def resuming(model: object, output: str) -> Iterator[None]:
    """Around training and saving. Unless a checkpoint is named, one lasts as long as this block."""
    if not isinstance(model, Resumable):
        yield
        return
    path, named = Path(model.checkpoint or f"{output}.checkpoint"), bool(model.checkpoint)
    if path.resolve() == Path(output).resolve():
        raise click.UsageError(f"{output} cannot be both the checkpoint and the model")
    files.check_writable(path)
    model.checkpoint, model._keeps_last_checkpoint = path, named
    if path.exists() and distributed.reports():
        click.echo(f"nextword: going on from {path}", err=True)
        files.remove_unfinished(output)
    yield
    if not named and distributed.reports():
        path.unlink(missing_ok=True)
