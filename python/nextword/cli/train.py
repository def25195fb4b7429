"""`nextword train KIND`. A trainer's options come from its `setting` fields."""

import inspect
from typing import Any

import click

from nextword import files
from nextword.cli import options
from nextword.lm import Mixture, NgramLM, RecurrentLM
from nextword.lm.trainable import TrainableLM
from nextword.text import Corpus
from nextword.vectors import Word2Vec


@click.group()
def train() -> None:
    """Train a model, and save it."""


def _add_kind(name: str, trainer: type[Any], summary: str, **fixed: Any) -> None:
    """Adds `nextword train NAME`. `fixed` holds the settings that the name decides."""

    @train.command(name, help=f"{summary}\n\nTEXT is one or more files with a sentence a line.")
    @click.argument("text", nargs=-1, required=True)
    @options.output
    @options.settings_of(trainer, without=fixed)
    @options.reading
    def command(
        text: tuple[str, ...],
        output: str,
        tokenizer: str,
        lowercase: bool,
        encoding: str,
        valid: str | None = None,
        vocabulary: str | None = None,
        **settings: Any,
    ) -> None:
        model = trainer(**settings, **fixed)
        options.check_inputs([*text, valid, vocabulary])
        options.check_output(output, [*text, valid, vocabulary])
        if vocabulary is not None:
            words = b"".join(files.read_blocks(vocabulary, encoding)).decode().split()
            if not words:
                raise ValueError(f"the vocabulary {files.display_name(vocabulary)} has no words")
            model.set_params(vocabulary=words)
        corpus = Corpus(
            options.text_files(text),
            tokenizer=tokenizer,
            lowercase=lowercase,
            encoding=encoding,
            threads=model.threads,
            progress=model.progress,
        )
        model.fit(corpus, **({} if valid is None else {"valid": valid}))
        (model.vectors if isinstance(model, Word2Vec) else model).save(output)

    if "valid" in inspect.signature(trainer.fit).parameters:
        held_out = "Held-out text; the epoch that does best on it is kept."
        click.option("--valid", metavar="TEXT", help=held_out)(command)
    if issubclass(trainer, TrainableLM):
        listed = "Use exactly the words in this file."
        click.option("--vocabulary", metavar="FILE", help=listed)(command)


_add_kind("ngram", NgramLM, "An n-gram language model.")
_add_kind("lstm", RecurrentLM, "An LSTM language model.", cell="lstm")
_add_kind("word2vec", Word2Vec, "Word vectors.")


@train.command()
@click.argument("text", nargs=-1, required=True)
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="MODEL",
    help="A saved language model; repeat the option for each.",
)
@options.output
@options.scoring
def mixture(
    text: tuple[str, ...],
    models: tuple[str, ...],
    output: str,
    encoding: str | None,
    **settings: Any,
) -> None:
    """A weighted average of saved language models.

    The weights are fitted on TEXT, which none of the models should have been trained on.
    """
    options.check_inputs([*text, *models])
    options.check_output(output, [*text, *models])
    parts = [options.load_language_model(path, **settings) for path in models]
    model = Mixture(parts, **settings)
    model.fit(options.read_for(model, text, encoding)).save(output)
