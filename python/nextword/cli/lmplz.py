"""`nextword lmplz`, which takes the command lines of KenLM's estimator."""

import re
import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np

from nextword import distributed, files
from nextword.cli import options
from nextword.estimator import Estimator
from nextword.lm import NgramLM
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Tokenizer

_BLOCK_LINES = 1 << 14
_LISTS = ("--prune", "--discount_fallback", "--interpolate_unigrams")
_VALUE = re.compile(r"[^-]|-[\d.]")
_TUNING = ("--minimum_block", "--sort_block", "--block_count", "--vocab_estimate")
_REFUSED = ("--vocab_pad", "--intermediate", "--collapse_values")


class _Command(click.Command):
    """Some of lmplz's options take all the values that follow; they are joined into one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        joined: list[str] = []
        for argument in args:
            if (name := argument.partition("=")[0]) in _REFUSED:
                raise click.UsageError(f"lmplz's {name} is not supported here; drop it")
            if joined and joined[-1].partition("=")[0] in _LISTS and _VALUE.match(argument):
                joined[-1] += f" {argument}"
            else:
                joined.append(f"{argument}=" if argument in _LISTS else argument)
        return super().parse_args(ctx, joined)


@click.command(cls=_Command, no_args_is_help=True)
@click.option("-o", "--order", type=int, required=True, help="The length of the longest n-gram.")
@click.option("--text", default=files.STANDARD_STREAM, help="The text, with a sentence a line.")
@click.option("--arpa", default=files.STANDARD_STREAM, help="The ARPA file to write.")
@click.option(
    "--prune",
    type=options.list_of(int),
    metavar="N N ...",
    help="For each order, drop the n-grams seen at most this often.",
)
@click.option(
    "--discount_fallback",
    type=options.list_of(float),
    metavar="[D1 D2 D3]",
    help="The discounts to use where the text gives none.",
)
@click.option("--limit_vocab_file", metavar="FILE", help="Prune the words that are not in it.")
@click.option("--skip_symbols", is_flag=True, help="Leave out <s>, </s> and <unk> in the text.")
@click.option("--encoding", default="utf-8", help="The text's encoding.")
@click.option("-S", "--memory", help="A budget such as 2G or 50%; a bare number is in K.")
@click.option("-T", "--temp_prefix", help="A folder for temporary files, or a prefix in one.")
@click.option(*_TUNING, hidden=True, expose_value=False)
@click.option("--verbose_header", "--renumber", is_flag=True, hidden=True, expose_value=False)
@click.option("--interpolate_unigrams", hidden=True, default="")
@options.settings_of(Estimator)
def lmplz(
    text: str,
    arpa: str,
    discount_fallback: list[float] | None,
    limit_vocab_file: str | None,
    skip_symbols: bool,
    encoding: str,
    memory: str | None,
    temp_prefix: str | None,
    interpolate_unigrams: str,
    **settings: Any,
) -> None:
    """Write a Kneser-Ney model as ARPA, given the options of KenLM's lmplz."""
    if interpolate_unigrams.strip().lower() not in ("", "1", "true", "yes", "on"):
        raise click.UsageError("unigrams are always interpolated; drop --interpolate_unigrams")
    if discount_fallback:
        missing = 3 - len(discount_fallback)
        settings["discount_fallback"] = discount_fallback + discount_fallback[-1:] * missing
    if memory and memory[-1].isdigit():
        memory += "K"
    if temp_prefix and not (temp_prefix.endswith("/") or Path(temp_prefix).is_dir()):
        temp_prefix = str(Path(temp_prefix).parent)
    model = NgramLM(memory=memory, temp_dir=temp_prefix, **settings)
    options.check_inputs([text, limit_vocab_file or None])
    options.check_arpa_output(arpa, [text, limit_vocab_file or None])
    limit = None
    if limit_vocab_file:
        limit = [
            w.decode() for b in files.read_blocks(limit_vocab_file, encoding) for w in b.split()
        ]

    corpus = model._read_text(options.text_files([text]), Tokenizer("verbatim", False, encoding))
    model._fit(_without_symbols(corpus) if skip_symbols else corpus, limit, everywhere=False)
    orders = model._facts["fallback_orders"]
    if orders and discount_fallback is None and distributed.reports():
        listed, used = ", ".join(map(str, orders)), " ".join(map(str, model.discount_fallback))
        warnings.warn(f"the text gives no discounts for order {listed}; using {used}", stacklevel=1)
    model.to_arpa(arpa)


def _without_symbols(corpus: Corpus) -> Corpus:
    """A corpus has already made `<unk>` of each `<s>` and `</s>` inside a line."""
    if corpus.counts[UNKNOWN] == 0:
        return corpus
    ids = corpus._workspace.empty(len(corpus.ids), np.int32)
    offsets = corpus._workspace.empty(len(corpus.offsets), np.int64)
    offsets[0] = size = 0
    for line in range(0, len(corpus), _BLOCK_LINES):
        starts = corpus.offsets[line : line + _BLOCK_LINES + 1]
        block = corpus.ids[starts[0] : starts[-1]]
        block = block[block != UNKNOWN]
        ids[size : size + len(block)] = block
        offsets[line + 1 : line + len(starts)] = size + np.flatnonzero(block == BOUNDARY) + 1
        size += len(block)
    counts = corpus.counts.copy()
    counts[UNKNOWN] = 0
    return corpus._like(corpus.vocabulary, counts, ids[:size], offsets)
