"""`nextword phrases`."""

import dataclasses
import sys
from typing import Any

import click

import nextword
from nextword import files
from nextword._core import phrases as core
from nextword.cli import options, tables
from nextword.progress import Bar
from nextword.text.corpus import stream_corpus
from nextword.vectors import Phrases


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option("--list", "as_list", is_flag=True, help="Print the phrases and their scores instead.")
@options.scoring
def phrases(
    model: str, text: tuple[str, ...], as_list: bool, encoding: str | None, **settings: Any
) -> None:
    """Print TEXT with each of MODEL's phrases as one token.

    TEXT is standard input by default, and may be of any size. `nextword train phrases` makes MODEL.
    """
    if as_list and text:
        raise click.UsageError("give --list or TEXT, not both")
    loaded = nextword.load(model, **settings)
    if not isinstance(loaded, Phrases):
        raise ValueError(f"{model} holds no phrases; its kind is {loaded.kind}")
    if as_list:
        tables.print_ranking(loaded.scores.items(), as_json=False)
    else:
        _print_joined(loaded, text or (files.STANDARD_STREAM,), encoding)


def _print_joined(model: Phrases, paths: tuple[str, ...], encoding: str | None) -> None:
    settings = dataclasses.replace(model._tokenizer, encoding=encoding or model._tokenizer.encoding)
    with Bar("joining", None, model.progress) as bar:
        for path in options.text_files(paths):
            for corpus in stream_corpus(path, settings, model.threads):
                joined = model.transform(corpus)
                words = joined.vocabulary._table
                lines = core.spell_lines(joined.ids, joined.offsets, words, model.threads or 0)
                sys.stdout.buffer.write(lines)
                sys.stdout.buffer.flush()
                bar.update(len(corpus.ids))
