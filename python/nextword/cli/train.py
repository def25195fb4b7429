"""`nextword train KIND`. A trainer's options come from its `setting` fields."""

import inspect
from collections.abc import Callable
from typing import Any

import click

from nextword import files
from nextword.cli import options, translate
from nextword.cli.resuming import resuming
from nextword.cli.tag import train_tagger
from nextword.lm import Cached, Dynamic, FeedForwardLM, Mixture, NgramLM, RecurrentLM
from nextword.lm.neural.model import NeuralLM
from nextword.lm.trainable import TrainableLM
from nextword.sequence import SkipThought
from nextword.text import Tokenizer
from nextword.text.corpus import as_corpus, as_documents
from nextword.text.shares import as_share
from nextword.vectors import Phrases, Word2Vec

_OUTPUT_CHECKS: dict[type, Callable[..., None]] = {
    NgramLM: options.check_ngram_output,
    Word2Vec: options.check_vectors_output,
}


@click.group()
def train() -> None:
    """Train a model, and save it."""


def _add_kind(name: str, trainer: type[Any], summary: str, **fixed: Any) -> None:
    """Adds `nextword train NAME`. `fixed` holds the settings that the name decides."""

    @train.command(name, help=f"{summary}\n\nTEXT is one or more files with a sentence a line.")
    @click.argument("text", nargs=-1, required=True)
    @options.destination("path")
    @options.settings_of(trainer, without=fixed)
    @options.reading
    def command(
        text: tuple[str, ...],
        path: str,
        tokenizer: str,
        lowercase: bool,
        encoding: str,
        valid: str | None = None,
        vocabulary: str | None = None,
        pretrained: str | None = None,
        **settings: Any,
    ) -> None:
        model = trainer(**settings, **fixed)
        options.check_inputs([*text, valid, vocabulary, pretrained])
        check_output = _OUTPUT_CHECKS.get(trainer, options.check_output)
        check_output(path, [*text, valid, vocabulary, pretrained])
        if vocabulary is not None:
            words = b"".join(files.read_blocks(vocabulary, encoding)).decode().split()
            if not words:
                raise ValueError(f"the vocabulary {files.display_name(vocabulary)} has no words")
            model.set_params(vocabulary=words)
        if pretrained is not None:
            model.set_params(pretrained=options.load_vectors(pretrained))
        whole = as_documents if isinstance(model, SkipThought) else as_corpus
        read = as_share if isinstance(model, NeuralLM | Word2Vec) else whole
        reading = Tokenizer(tokenizer, lowercase, encoding)
        if isinstance(model, NgramLM):
            share = model._read_text(options.text_files(text), reading)
            options.save_ngrams(model._fit(share, everywhere=False), path)
            return
        with resuming(model, path):
            corpus = read(options.text_files(text), reading, model.threads, model.progress)
            model.fit(corpus, **({} if valid is None else {"valid": valid}))
            if isinstance(model, Word2Vec):
                options.save_vectors(model.vectors, path)
            else:
                model.save(path)

    if "valid" in inspect.signature(trainer.fit).parameters:
        held_out = "Held-out text; the epoch that does best on it is kept."
        click.option("--valid", metavar="TEXT", help=held_out)(command)
    if issubclass(trainer, TrainableLM):
        listed = "Use exactly the words in this file."
        click.option("--vocabulary", metavar="FILE", help=listed)(command)
    if issubclass(trainer, NeuralLM | Word2Vec):
        start = "Start from these word vectors."
        click.option("--pretrained", metavar="MODEL", help=start)(command)


def _add_adaptation(name: str, wrapper: type[Cached | Dynamic], summary: str) -> None:
    """Adds `nextword train NAME` for a model that wraps a saved neural one."""
    fitted = "Its settings are fitted on TEXT, which the model should not have been trained on."

    @train.command(name, help=f"{summary}\n\n{fitted}")
    @click.argument("text", nargs=-1, required=True)
    @click.option("-m", "--model", required=True, metavar="MODEL", help="A saved neural model.")
    @options.output
    @options.settings_of(wrapper, without=(*wrapper.fitted, "threads", "progress"))
    @options.scoring
    def command(
        text: tuple[str, ...],
        model: str,
        output: str,
        encoding: str | None,
        train: str | None = None,
        **settings: Any,
    ) -> None:
        options.check_inputs([*text, model, train])
        options.check_output(output, [*text, model, train])
        base = options.load_language_model(model)
        if not isinstance(base, NeuralLM):
            raise ValueError(f"{model} is no neural language model; its kind is {base.kind}")
        adapted = wrapper(base, **settings)
        texts = [text] if train is None else [text, [train]]
        adapted.fit(*(options.read_for(adapted, paths, encoding) for paths in texts)).save(output)

    if "train" in inspect.signature(wrapper.fit).parameters:
        measured = "The model's training text, to measure its gradients on."
        click.option("--train", metavar="TEXT", help=measured)(command)


_add_kind("ngram", NgramLM, "An n-gram language model.")
_add_kind("feed-forward", FeedForwardLM, "A feed-forward language model.")
_add_kind("elman", RecurrentLM, "An Elman network as a language model.", cell="elman")
_add_kind("lstm", RecurrentLM, "An LSTM language model.", cell="lstm")
_add_adaptation("cached", Cached, "A neural model with a cache of the last words.")
_add_adaptation("dynamic", Dynamic, "A neural model that learns from the text that it scores.")
_add_kind("word2vec", Word2Vec, "Word vectors.")
_add_kind("phrases", Phrases, "Collocations, for `nextword phrases` to join.")
_add_kind("skip-thought", SkipThought, "Sentence vectors. A blank line or a file ends a document.")
train.add_command(translate.train)
train.add_command(train_tagger)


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
