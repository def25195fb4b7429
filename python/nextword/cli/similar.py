"""`nextword similar`."""

import typing

import click

from nextword.cli import options, tables
from nextword.vectors.search import Method


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@click.option("--negative", multiple=True, metavar="WORD", help="A word to subtract; repeatable.")
@click.option("-k", "--k", default=10, help="How many words to print.")
@click.option("--restrict-vocab", type=int, help="Search only this many of the commonest words.")
@click.option(
    "--method",
    type=click.Choice(typing.get_args(Method)),
    default="3cosadd",
    help="Add the cosines with the words, or multiply them.",
)
@options.as_json
def similar(
    model: str,
    words: tuple[str, ...],
    negative: tuple[str, ...],
    k: int,
    restrict_vocab: int | None,
    method: Method,
    as_json: bool,
) -> None:
    """Print the words nearest to the sum of WORDS, with cosines."""
    vectors = options.load_vectors(model)
    try:
        nearest = vectors.most_similar(
            words, negative, k, restrict_vocab=restrict_vocab, method=method
        )
    except KeyError as error:
        raise ValueError(f"{error.args[0]} in {model}") from error
    tables.print_ranking(nearest, as_json)
