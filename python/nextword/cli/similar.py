"""`nextword similar`."""

import click

import nextword
from nextword.cli import options, tables
from nextword.vectors import Word2Vec, WordVectors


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
    loaded = nextword.load(model)
    vectors = loaded.vectors if isinstance(loaded, Word2Vec) else loaded
    if not isinstance(vectors, WordVectors):
        raise ValueError(f"{model} holds no word vectors; its kind is {loaded.kind}")
    try:
        nearest = vectors.most_similar(words, negative, k, restrict_vocab=restrict_vocab)
    except KeyError as error:
        raise ValueError(f"{error.args[0]} in {model}") from error
    tables.print_ranking(nearest, as_json)
