"""`nextword convert`."""

from pathlib import Path
from typing import Any

import click

from nextword import storage
from nextword.cli import options
from nextword.estimator import Estimator
from nextword.lm import NgramLM
from nextword.lm.ngram import arpa
from nextword.text.tokenizer import NAMES


@click.command()
@click.argument("model")
@options.output
@click.option("--tokenizer", type=click.Choice(NAMES), help="How the saved model splits text.")
@click.option("--lowercase/--no-lowercase", default=None, help="Whether it lowers the case first.")
@click.option("--limit", type=click.IntRange(1), help="Keep only this many of the first vectors.")
@options.settings_of(Estimator)
def convert(model: str, output: str, limit: int | None, **settings: Any) -> None:
    """Change the format of an n-gram model or of word vectors.

    N-grams are written as ARPA if the output's name ends with .arpa, .lm, .gz, .bz2, .xz or .zst,
    or is "-". Vectors are written as word2vec's text to .vec or .txt, and as its binary to .bin.
    Any other name gets a model file.
    """
    options.check_inputs([model])
    reads_text = settings["tokenizer"] or settings["lowercase"]
    if _are_vectors(model, output):
        if reads_text:
            raise click.UsageError("--tokenizer and --lowercase are for n-grams, not for vectors")
        options.check_vectors_output(output, [model])
        options.save_vectors(options.load_vectors(model, limit), output)
        return
    if limit is not None:
        raise click.UsageError("--limit is for vectors; `nextword prune` makes n-grams smaller")
    if arpa.is_arpa_name(output) and reads_text:
        raise click.UsageError(
            "an ARPA file cannot hold --tokenizer or --lowercase; name the output .nw"
        )
    options.check_ngram_output(output, [model])
    options.save_ngrams(options.load_ngrams(model, **settings), output)


def _are_vectors(model: str, output: str) -> bool:
    """Whether vectors are what is to be converted. A pipe can be read only once, and is ARPA."""
    if storage.is_model_file(model):
        wants_arpa = arpa.is_arpa_name(output) and not options.is_word2vec_name(output)
        return not wants_arpa and storage.read(model)["kind"] != NgramLM.kind
    return Path(model).is_file() and arpa.is_word_vectors(model)
