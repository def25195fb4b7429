"""`nextword convert`."""

from typing import Any

import click

import nextword
from nextword.cli import options
from nextword.estimator import Estimator
from nextword.lm import NgramLM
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
    loaded = nextword.load(model, **settings)
    if not isinstance(loaded, NgramLM):
        raise ValueError(
            f"only n-gram models can be converted; the kind of {model} is {loaded.kind}"
        )
    loaded.set_params(threads=settings["threads"], progress=settings["progress"])
    options.save_ngrams(loaded, output)
