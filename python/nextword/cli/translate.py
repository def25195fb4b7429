"""`nextword translate`, and the translator's forms of `train` and `eval`."""

from collections.abc import Sequence
from typing import Any

import click

import nextword
from nextword import files
from nextword.cli import options
from nextword.cli.resuming import resuming
from nextword.progress import Bar
from nextword.sequence.batches import Sequences
from nextword.sequence.translator import Search, TranslationScores, Translator
from nextword.sequence.words import Words
from nextword.text import Corpus
from nextword.text.corpus import as_corpus, stream_corpus

_LINES_AT_ONCE = 4096


def _languages(model: Any, path: str, encoding: str | None) -> list[Words]:
    """A translator's source and target, as they are to be read given the `--encoding` option."""
    if not isinstance(model, Translator):
        raise ValueError(f"{path} is no translator; its kind is {model.kind}")
    languages = [side for side in model._languages if isinstance(side, Words)]
    if len(languages) < 2:
        raise ValueError(f"{path} reads feature vectors, not text; use it from Python")
    return [side.in_encoding(encoding) for side in languages]


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option("--beam", default=Search.beam, help="Hypotheses kept at each step; 1 is greedy.")
@click.option(
    "--length-penalty", default=Search.length_penalty, help="Higher favours longer translations."
)
@click.option("--max-words", type=int, help="The longest translation; by default, by the source.")
@click.option("--max-length", type=int, help="The longest line to take; by default, the model's.")
@options.scoring
def translate(
    model: str,
    text: tuple[str, ...],
    encoding: str | None,
    threads: int | None,
    progress: bool | None,
    max_length: int | None,
    **search: Any,
) -> None:
    """Print the translation of each line of TEXT.

    TEXT is standard input by default, and may be of any size. A blank line stays blank.
    """
    how, loaded = Search(**search), nextword.load(model, threads=threads, progress=False)
    source, _ = _languages(loaded, model, encoding)
    if max_length is not None:
        loaded.set_params(max_length=max_length)
    with Bar("translating", None, progress, " lines") as bar:
        for path in options.text_files(text or (files.STANDARD_STREAM,)):
            done = 0
            for block in stream_corpus(path, source.tokenizer, threads, source.vocabulary):
                for first in range(0, len(block), _LINES_AT_ONCE):
                    part = block.lines(slice(first, first + _LINES_AT_ONCE))
                    lines = Sequences(part.ids, part.offsets)
                    loaded._limited(lines, f"text in {files.display_name(path)}", done + 1)
                    click.echo("\n".join(loaded._strings(lines, how)))
                    done += len(lines)
                    bar.update(len(lines))


def evaluate(
    model: Translator, path: str, texts: Sequence[str], encoding: str | None
) -> TranslationScores:
    if len(texts) != 2:
        raise click.UsageError("a translator is evaluated on two files: a source and its target")
    source, target = (
        as_corpus([text], side.tokenizer, model.threads, model.progress)
        for text, side in zip(
            options.text_files(texts), _languages(model, path, encoding), strict=True
        )
    )
    try:
        return model.evaluate(source, target)
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from error


@click.command("translator")
@click.argument("source")
@click.argument("target")
@options.destination("path")
@click.option(
    "--valid",
    nargs=2,
    metavar="SOURCE TARGET",
    help="Held-out texts; the epoch that does best on them is kept.",
)
@options.settings_of(Translator)
@options.reading
def train(
    source: str, target: str, path: str, valid: tuple[str, str] | None, **settings: Any
) -> None:
    """A translator.

    SOURCE and TARGET have a sentence a line, and match line for line.
    """
    reading = {name: settings.pop(name) for name in ("tokenizer", "lowercase", "encoding")}
    model, names = Translator(**settings), [source, target, *(valid or ())]
    paths = options.text_files(names)
    options.check_output(path, names)
    texts = [Corpus([p], **reading, threads=model.threads, progress=model.progress) for p in paths]
    with resuming(model, path):
        model.fit(texts[0], texts[1], (texts[2], texts[3]) if valid else None).save(path)
