"""`nextword tag`, and `nextword train tagger`."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

import nextword
from nextword import files
from nextword.cli import options
from nextword.cli.resuming import resuming
from nextword.estimator import Estimator
from nextword.progress import Bar
from nextword.sequence.tagging import Tagger
from nextword.text import Tokenizer, conll
from nextword.text.conll import Column, Tagged
from nextword.text.reader import text_blocks

_BLOCK_BYTES = 1 << 20
_CONLL_NAME = re.compile(r"\.(conll\w*|tsv|bio|iob)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_CONLL_START = re.compile(rb"\s*(-DOCSTART-|(#[^\t\n]*\n\s*)*[^\t\n]+\t\S)")


def read_all(paths: Sequence[str], **how: Any) -> list[Tagged]:
    """The sentences of several CoNLL files."""
    options.check_inputs(paths)
    return [sentence for path in paths for sentence in conll.read_conll(path, **how)]


@click.command("tagger")
@click.argument("data", nargs=-1, required=True)
@options.output
@click.option("--valid", metavar="DATA", help="Held-out data; the epoch that does best is kept.")
@click.option("--pretrained", metavar="MODEL", help="Word vectors, as one more input.")
@options.columns
@click.option("--encoding", default="utf-8", help="The files' encoding.")
@options.settings_of(Tagger)
def train_tagger(
    data: tuple[str, ...], output: str, valid: str | None, pretrained: str | None, **settings: Any
) -> None:
    """A tagger of words.

    DATA is one or more files of CoNLL-U, or of columns with a word and its tag on each line.
    """
    how = {name: settings.pop(name) for name in ("word_column", "tag_column", "encoding")}
    model = Tagger(**settings)
    options.check_inputs([*data, valid, pretrained])
    options.check_output(output, [*data, valid, pretrained])
    if pretrained is not None:
        model.set_params(pretrained=options.load_vectors(pretrained))
    held_out = None if valid is None else read_all([valid], **how)
    with resuming(model, output):
        model.fit(read_all(data, **how), held_out).save(output)


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "conll"]),
    help="The input's; by default conll if its name says so, or its first word's line has a tab.",
)
@click.option(
    "--tokenizer",
    type=click.Choice(["whitespace", "words"]),
    default="whitespace",
    help='How lines of text are split; "words" suits raw prose.',
)
@options.columns
@click.option("--encoding", default="utf-8", help="The input's encoding.")
@options.settings_of(Estimator)
def tag(
    model: str,
    text: tuple[str, ...],
    form: str | None,
    tokenizer: str,
    word_column: Column | None,
    tag_column: Column | None,
    encoding: str,
    **settings: Any,
) -> None:
    """Tag the words of TEXT, and print CoNLL.

    TEXT is standard input by default, and may be of any size. Text with a sentence a line gives
    a word, a tab and a tag on each line. CoNLL comes back with the tags in --tag-column: by
    default upos in CoNLL-U, and otherwise a new last column.
    """
    paths = text or (files.STANDARD_STREAM,)
    options.check_inputs(paths)
    tagger = nextword.load(model, **settings)
    if not isinstance(tagger, Tagger):
        raise ValueError(f"{model} is no tagger; its kind is {tagger.kind}")
    with Bar("tagging", None, tagger.progress, " lines") as bar:
        tagger.set_params(progress=False)
        for path in paths:
            blocks = text_blocks(path, encoding, _BLOCK_BYTES, eager=True)
            first = next(blocks, b"")
            blocks = itertools.chain([first], blocks)
            looks_conll = _CONLL_NAME.search(path) or _CONLL_START.match(first)
            if form == "conll" or (form is None and looks_conll):
                parts = _tag_conll(tagger, path, blocks, word_column, tag_column)
            else:
                parts = _tag_text(tagger, blocks, Tokenizer(tokenizer))
            for lines in parts:
                click.echo("\n".join([*lines, ""]).encode(), nl=False)
                bar.update(len(lines))


def _tag_text(tagger: Tagger, blocks: Iterable[bytes], tokenizer: Tokenizer) -> Iterator[list[str]]:
    for block in blocks:
        sentences = [
            words for line in block.splitlines() if (words := tokenizer.cut(line.decode()))
        ]
        lines: list[str] = []
        for words, tags in zip(sentences, tagger.tag_many(sentences), strict=True):
            lines += [*map("{}\t{}".format, words, tags), ""]
        yield lines


def _tag_conll(
    tagger: Tagger,
    path: str,
    blocks: Iterable[bytes],
    word_column: Column | None,
    tag_column: Column | None,
) -> Iterator[list[str]]:
    for layout, paragraphs in conll.laid_out(files.display_name(path), blocks):
        word, place = layout.word_place(word_column), layout.width
        if layout.is_conllu or tag_column is not None:
            place = layout.tag_place(tag_column)
        if place == word:
            raise ValueError(f"column {word} of {layout.name} has the words; give the tags another")
        sentences = [layout.rows(paragraph, word) for paragraph in paragraphs]
        tagged = tagger.tag_many([row[word] for row in rows.values()] for rows in sentences)
        between = "\t" if layout.tabs or layout.width == 1 else " "
        lines: list[str] = []
        for paragraph, rows, tags in zip(paragraphs, sentences, tagged, strict=True):
            for (i, row), each in zip(rows.items(), tags, strict=True):
                paragraph.lines[i] = between.join([*row[:place], str(each), *row[place + 1 :]])
            lines += [*paragraph.lines, ""]
        if layout.header and place == layout.width:
            lines = [f"{x.rstrip()}{between}predicted" if layout.is_header(x) else x for x in lines]
        yield lines
