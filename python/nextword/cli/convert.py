"""`nextword convert`."""

from typing import Any

import click

from nextword.cli import options
from nextword.estimator import Estimator
from nextword.text.tokenizer import NAMES


@click.command()
@click.argument("model")
@options.output
@click.option("--tokenizer", type=click.Choice(NAMES), help="How the saved model splits text.")
@click.option("--lowercase/--no-lowercase", default=None, help="Whether it lowers the case first.")
@options.settings_of(Estimator)
def convert(model: str, output: str, **settings: Any) -> None:
    """Turn an ARPA file into a model file, or the reverse.

    The output is ARPA if its name ends with .arpa, .lm, .gz, .bz2, .xz or .zst, or is "-".
    """
    options.check_inputs([model])
    options.check_ngram_output(output, [model])
    options.save_ngrams(options.load_ngrams(model, **settings), output)
