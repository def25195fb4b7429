"""The options and arguments that several commands share."""

import dataclasses
import inspect
import os
import re
import typing
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import click

import nextword
from nextword import files, storage
from nextword.estimator import Estimator, alternatives
from nextword.lm import LanguageModel, NgramLM
from nextword.lm.ngram import arpa
from nextword.text import Corpus, Tokenizer
from nextword.text.corpus import as_corpus
from nextword.text.tokenizer import NAMES

_F = TypeVar("_F", bound=Callable[..., Any])

_WORD2VEC_NAME = re.compile(r"\.(vec|txt|bin)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


def list_of(kind: type) -> Callable[[Any], Any]:
    """Parses values with commas or spaces between them."""

    def parse(value: Any) -> Any:
        is_default = not isinstance(value, str)
        return value if is_default else [kind(part) for part in value.replace(",", " ").split()]

    return parse


def _option_for(field: "dataclasses.Field[Any]") -> Callable[[_F], _F]:
    name = field.name.replace("_", "-")
    kinds = alternatives(field.type)
    shared = {"default": field.default, "help": field.metadata["help"]}
    if typing.get_origin(kinds[0]) is Sequence:
        item = alternatives(*typing.get_args(kinds[0]))[0]
        metavar = "NAME,..." if item is str else "N,N,..."
        return click.option(f"--{name}", type=list_of(item), metavar=metavar, **shared)
    if bool in kinds:
        return click.option(f"--{name}/--no-{name}", **shared)
    choices = [c for k in kinds if typing.get_origin(k) is Literal for c in typing.get_args(k)]
    return click.option(f"--{name}", type=click.Choice(choices) if choices else kinds[0], **shared)


def _all_of(options: Sequence[Callable[[_F], _F]]) -> Callable[[_F], _F]:
    def decorate(function: _F) -> _F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def settings_of(
    trainer: type[Estimator], *names: str, without: Container[str] = ()
) -> Callable[[_F], _F]:
    """An option for each named `setting` of a trainer, or for all, with its own ones first."""
    fields = [f for f in dataclasses.fields(trainer) if f.metadata and f.name not in without]
    fields.sort(key=lambda field: field.name not in inspect.get_annotations(trainer))
    return _all_of([_option_for(field) for field in fields if not names or field.name in names])


def reading(function: _F) -> _F:
    """The options that say how training text is read: the keywords of `Corpus`."""
    options = [
        click.option(
            "--tokenizer",
            type=click.Choice(NAMES),
            default=NAMES[0],
            help='How lines are split; "words" suits raw prose.',
        ),
        click.option("--lowercase", is_flag=True, help="Lower the case first."),
        click.option("--encoding", default="utf-8", help="The text's encoding."),
    ]
    return _all_of(options)(function)


def scoring(function: _F) -> _F:
    """The options of a command that gives text to a trained model."""
    encoding = click.option("--encoding", help="The text's encoding, if not the training text's.")
    return _all_of([encoding, settings_of(Estimator)])(function)


def columns(function: _F) -> _F:
    """The options that choose a CoNLL file's columns."""

    def column(value: str) -> int | str:
        return int(value) if re.fullmatch(r"-?\d+", value) else value

    helps = {
        "--word-column": "In CoNLL, the words' column: a place from 0, or a name.",
        "--tag-column": "In CoNLL, the tags' column: a place from 0, or a name such as xpos.",
    }
    options = [click.option(n, type=column, metavar="COLUMN", help=h) for n, h in helps.items()]
    return _all_of(options)(function)


def destination(parameter: str) -> Callable[[_F], _F]:
    """The file to write. Its long name leaves --output to the neural models' setting."""
    return click.option(
        "-o", "--out", parameter, required=True, metavar="MODEL", help="The file to write."
    )


output: Callable[[Any], Any] = destination("output")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def check_inputs(paths: Iterable[str | None]) -> None:
    """Refuses, before the work, files that cannot be read."""
    given = [path for path in paths if path is not None]
    if given.count(files.STANDARD_STREAM) > 1:
        raise click.UsageError('standard input can be read only once, but "-" is given twice')
    for path in given:
        if path != files.STANDARD_STREAM:
            Path(path).stat()


def check_output(path: str, inputs: Iterable[str | None]) -> None:
    """Refuses, before the work, a model file that cannot be written or would replace an input."""
    target = Path(path)
    files.check_writable(path)
    if path == files.STANDARD_STREAM or (target.exists() and not target.is_file()):
        raise click.UsageError(f"a model must go to a regular file, and {path} is not one")
    _check_not_an_input(path, inputs)


def check_arpa_output(path: str, inputs: Iterable[str | None]) -> None:
    """The same for an ARPA file, which may also go to a pipe or to standard output."""
    if path != files.STANDARD_STREAM:
        files.check_writable(path)
        _check_not_an_input(path, inputs)


def _check_not_an_input(path: str, inputs: Iterable[str | None]) -> None:
    sources = [source for source in inputs if source not in (None, files.STANDARD_STREAM)]
    if Path(path).exists() and any(Path(path).samefile(str(source)) for source in sources):
        raise click.UsageError(f"{path} is also an input; choose another output")


def check_ngram_output(path: str, inputs: Iterable[str | None]) -> None:
    """The check that goes with `save_ngrams`."""
    (check_arpa_output if arpa.is_arpa_name(path) else check_output)(path, inputs)


def save_ngrams(model: NgramLM, path: str) -> None:
    """Writes ARPA or the model file, as the name says."""
    (model.to_arpa if arpa.is_arpa_name(path) else model.save)(path)


def is_word2vec_name(path: str) -> bool:
    """Whether `save_vectors` would write one of word2vec's formats."""
    return bool(_WORD2VEC_NAME.search(path))


def check_vectors_output(path: str, inputs: Iterable[str | None]) -> None:
    """The check that goes with `save_vectors`. A model file is neither compressed nor ARPA."""
    check_output(path, inputs)
    if arpa.is_arpa_name(path) and not is_word2vec_name(path):
        raise click.UsageError(
            f"{path} names no format of word vectors; end it with .nw, .vec, .bin or .vec.gz"
        )


def save_vectors(vectors: "nextword.WordVectors", path: str) -> None:
    """Writes word2vec's text or binary format or the model file, as the name says."""
    if match := _WORD2VEC_NAME.search(path):
        vectors.to_word2vec(path, binary=match[1].lower() == "bin")
    else:
        vectors.save(path)


def text_files(paths: Sequence[str]) -> list[os.PathLike[str]]:
    """File arguments as a source of text."""
    check_inputs(paths)
    return [_Argument(path) for path in paths]


class _Argument(str):
    """A path that stays a string, because `Path` cannot tell "./-" from "-"."""

    def __fspath__(self) -> str:
        return str(self)


def load_language_model(
    path: str, tokenizer: str | None = None, lowercase: bool | None = None, **params: Any
) -> LanguageModel:
    """Opens a language model, and sets its `threads` and `progress`."""
    return as_language_model(
        nextword.load(path, tokenizer=tokenizer, lowercase=lowercase, **params), path
    )


def as_language_model(model: Any, path: str) -> LanguageModel:
    """Refuses a loaded model of any other kind."""
    if not isinstance(model, LanguageModel):
        raise ValueError(f"{path} is no language model; its kind is {model.kind}")
    return model


def load_ngrams(path: str, **params: Any) -> NgramLM:
    """The same for an n-gram model."""
    model = load_language_model(path, **params)
    if not isinstance(model, NgramLM):
        raise ValueError(f"{path} is no n-gram model; its kind is {model.kind}")
    return model


def load_vectors(path: str, limit: int | None = None) -> "nextword.WordVectors":
    """Opens word vectors in any format, or takes them from a model that has some."""
    if not storage.is_model_file(path):
        return nextword.WordVectors.from_word2vec(path, limit=limit)
    model = nextword.load(path)
    vectors = getattr(model, "vectors", model)
    if not isinstance(vectors, nextword.WordVectors):
        raise ValueError(f"{path} holds no word vectors; its kind is {model.kind}")
    return vectors if limit is None else vectors.first(limit)


def tokenizer_of(model: LanguageModel, encoding: str | None) -> Tokenizer:
    """How a trained model reads text, given the `--encoding` option."""
    return dataclasses.replace(model._settings, encoding=encoding or model._settings.encoding)


def read_for(model: LanguageModel, paths: Sequence[str], encoding: str | None) -> Corpus:
    """Text files, read as a trained model's own text was."""
    settings = tokenizer_of(model, encoding)
    return as_corpus(text_files(paths), settings, model.threads, model.progress)
