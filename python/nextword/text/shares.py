"""A text divided among the ranks, over one vocabulary."""

import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np

from nextword import distributed, files
from nextword.distributed import World
from nextword.files import FilePath
from nextword.progress import Bar
from nextword.text.corpus import Corpus, Text, as_corpus
from nextword.text.reader import Reader, text_blocks
from nextword.text.tokenizer import Tokenizer
from nextword.text.vocabulary import Vocabulary
from nextword.workspace import DEFAULT_WORKSPACE, Workspace


class Share(Corpus):
    """One rank's run of a text's lines, which may be empty. The runs follow the ranks' order.

    `vocabulary` and `counts` are those of the whole text, so every rank chooses the same words.
    """


def as_share(
    text: Text,
    settings: Tokenizer | None,
    threads: int | None,
    progress: bool | None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> Corpus:
    """As `as_corpus`, but on several ranks, which all give the same text, this rank's `Share`.

    Of plain UTF-8 files a rank reads only its own part. Any other source it reads whole.
    """
    with distributed.together("reading") as world:
        if world.size == 1 or isinstance(text, Share):
            return as_corpus(text, settings, threads, progress, workspace)
        paths, tokenizer = _paths_in(text), settings or Tokenizer()
        if any(p == files.STANDARD_STREAM or Path(p).is_fifo() for p in paths):
            raise ValueError("several ranks cannot share standard input or a pipe; name a file")
        divisible = bool(paths) and all(files.is_plain(p, tokenizer.encoding) for p in paths)
        if all(world.gather(divisible)):
            return _read_part(paths, tokenizer, threads, progress, workspace, world)
        return _take_part(as_corpus(text, settings, threads, progress, workspace), world)


def _paths_in(text: Text) -> list[FilePath]:
    if isinstance(text, str | os.PathLike):
        return [text]
    listed: list[Any] = list(text) if isinstance(text, list | tuple) else []
    return listed if all(isinstance(item, os.PathLike) for item in listed) else []


def _require_same(sizes: list[int], unit: str, world: World) -> None:
    for rank, other in enumerate(everyone := world.gather(sizes)):
        if other != everyone[0]:
            raise ValueError(
                f"rank 0 has a text of {sum(everyone[0]):,} {unit}, and rank {rank} another of "
                f"{sum(other):,}; give every rank the same text, and each will take its share"
            )


def _take_part(corpus: Corpus, world: World) -> Share:
    _require_same([len(corpus.ids)], "tokens", world)
    part = world.share(len(corpus.ids))
    first, last = np.searchsorted(corpus.offsets, [part.start, part.stop])
    offsets = corpus.offsets[first : None if world.rank == world.size - 1 else last + 1]
    ids, offsets = corpus.ids[offsets[0] : offsets[-1]], offsets - offsets[0]
    share = Share.__new__(Share)._within(corpus._workspace)
    return share._fill(corpus.vocabulary, corpus.counts, ids, offsets, corpus.settings)


def _read_part(
    paths: list[FilePath],
    tokenizer: Tokenizer,
    threads: int | None,
    progress: bool | None,
    workspace: Workspace,
    world: World,
) -> Share:
    sizes = [Path(path).stat().st_size for path in paths]
    _require_same(sizes, "bytes", world)
    part = world.share(sum(sizes))
    reader = Reader(tokenizer, threads, progress, workspace=workspace)
    with Bar("reading", part.stop - part.start, progress, "B") as bar:
        for path, before in zip(paths, itertools.accumulate([0, *sizes]), strict=False):
            span = range(max(part.start - before, 0), part.stop - before)
            for block in text_blocks(path, tokenizer.encoding, files.BLOCK_BYTES, span=span):
                reader.add_block(block, bar)
    own = Share.__new__(Share)._fill_from(reader, tokenizer)
    words = Vocabulary(dict.fromkeys(itertools.chain(*world.gather(own.vocabulary))))
    counts = np.zeros(len(words), np.int64)
    counts[words.ids_of(own.vocabulary, threads)] = own.counts
    order = words._table.by_frequency(world.add_up(counts))
    vocabulary = Vocabulary._wrap(words._table.subset(order))
    share = own.over(vocabulary, threads)
    counts = counts[words.ids_of(vocabulary, threads)]
    return share._fill(vocabulary, counts, share.ids, share.offsets, tokenizer)
