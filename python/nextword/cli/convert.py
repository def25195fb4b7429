"""`nextword convert`."""

from typing import Any

import click

from nextword.cli import options
from nextword.estimator import Estimator
from nextword.lm.ngram.arpa import is_arpa_name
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
    if is_arpa_name(output) and (settings["tokenizer"] or settings["lowercase"]):
        raise click.UsageError(
            "an ARPA file cannot hold --tokenizer or --lowercase; name the output .nw"
        )
    options.check_inputs([model])
    options.check_ngram_output(output, [model])
    options.save_ngrams(options.load_ngrams(model, **settings), output)
