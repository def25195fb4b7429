"""`nextword similar`."""

import click

from nextword.cli import options, tables


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@click.option("--negative", multiple=True, metavar="WORD", help="A word to subtract; repeatable.")
@click.option("-k", "--k", default=10, help="How many words to print.")
@click.option("--restrict-vocab", type=int, help="Search only this many of the commonest words.")
@options.as_json
def similar(
    model: str,
    words: tuple[str, ...],
    negative: tuple[str, ...],
    k: int,
    restrict_vocab: int | None,
    as_json: bool,
) -> None:
    """Print the words nearest to the sum of WORDS, with cosines."""
    vectors = options.load_vectors(model)
    try:
        nearest = vectors.most_similar(words, negative, k, restrict_vocab=restrict_vocab)
    except KeyError as error:
        raise ValueError(f"{error.args[0]} in {model}") from error
    tables.print_ranking(nearest, as_json)
