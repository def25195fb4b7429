"""`nextword score`."""

import itertools
from collections.abc import Iterator
from typing import Any

import click
import numpy as np

from nextword import files
from nextword._core import text as core
from nextword.arrays import Floats, Integers
from nextword.cli import options
from nextword.lm import LanguageModel
from nextword.progress import Bar
from nextword.text.corpus import stream_corpus

_NUMBER = "{:.4f}".format


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option("--perplexity", is_flag=True, help="Print each line's perplexity instead.")
@click.option("--tokens", is_flag=True, help="Print a value for each word and for </s>.")
@options.scoring
def score(
    model: str,
    text: tuple[str, ...],
    perplexity: bool,
    tokens: bool,
    encoding: str | None,
    **settings: Any,
) -> None:
    """Print the natural log probability of each line of TEXT.

    TEXT is standard input by default, and may be of any size. A blank line gives nan.
    """
    if perplexity and tokens:
        raise click.UsageError("give --perplexity or --tokens, not both")
    loaded = options.load_language_model(model, **settings)
    if perplexity:
        loaded._require_probabilities("it has no perplexity")
    for scores, offsets in _scored_blocks(loaded, text or (files.STANDARD_STREAM,), encoding):
        if tokens:
            numbers = list(map(_NUMBER, scores.tolist()))
            spans = itertools.pairwise(offsets.tolist())
            lines = [" ".join(numbers[begin:end]) for begin, end in spans]
        else:
            values = core.sum_lines(scores, offsets, loaded.threads or 0)
            if perplexity:
                with np.errstate(over="ignore"):
                    values = np.exp(-values / np.diff(offsets))
            lines = list(map(_NUMBER, values.tolist()))
        click.echo("\n".join([*lines, ""]), nl=False)


def _scored_blocks(
    model: LanguageModel, paths: tuple[str, ...], encoding: str | None
) -> Iterator[tuple[Floats, Integers]]:
    """The tokens' scores and the lines' offsets, for one block of text after another."""
    with Bar("scoring", None, model.progress) as bar:
        model.set_params(progress=False)
        settings = options.tokenizer_of(model, encoding)
        for path in options.text_files(paths):
            carried = None
            for corpus in stream_corpus(path, settings, model.threads, model.vocabulary):
                scores, carried = model._score_part(corpus.ids, corpus.offsets, carried)
                bar.update(len(scores))
                yield scores, corpus.offsets
