"""From a translator's settings and parallel text to a trained network."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword.arrays import Integers
from nextword.estimator import not_fitted, setting
from nextword.lm.neural import outputs
from nextword.lm.neural.parts import Random
from nextword.nn.course import OnEpoch, Record
from nextword.sequence import encoder_decoder, inputs
from nextword.sequence.batches import Sequences
from nextword.sequence.encoder_decoder import EncoderDecoder, Pairs
from nextword.sequence.inputs import Frames
from nextword.sequence.words import Words
from nextword.sequence.writer import Writer
from nextword.sharing import all_at_once
from nextword.text import Corpus, Text
from nextword.text.corpus import as_corpus
from nextword.text.parallel import paired_lines

Sources = Text | Iterable[ArrayLike]
"""A text, or for each sequence a matrix with a feature vector in each row."""

Languages = tuple[Words | Frames, Words]

DECODER = "decoder"


def _peeked(source: Any) -> tuple[Any, bool]:
    """The source again, and whether it holds frames."""
    if isinstance(source, str | os.PathLike | Corpus) or not isinstance(source, Iterable):
        return source, False
    head = list(itertools.islice(source, 1))
    again = itertools.chain(head, source) if isinstance(source, Iterator) else source
    return again, bool(head) and inputs.is_frames(head[0])


def _filled(source: Sequences | Corpus, target: Sequences | Corpus, role: str) -> Integers:
    rows = np.flatnonzero(paired_lines(source.offsets, target.offsets))
    if not len(rows):
        raise ValueError(f"the {role} text is empty: no line has both a source and a target")
    return rows


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class TranslatorFitting(Writer):
    """The training half of a translator."""

    _SHAPE: ClassVar[tuple[str, ...]] = (*Writer._SHAPE, "attention")
    _EPOCHS: ClassVar[float] = 1.4

    attention: bool = setting(True, "Look at each source word, not only at their summary.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted_languages: Languages | None = None
        self._stretch = 0.0  # target tokens for each step of the source

    @property
    def _languages(self) -> Languages:
        if self._fitted_languages is None:
            raise not_fitted(self)
        return self._fitted_languages

    @all_at_once
    def fit(
        self,
        source: Sources,
        target: Text,
        valid: tuple[Sources, Text] | None = None,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """Trains from new weights. A pair in which either side is blank is left out.

        Args:
            source: A text, or for each line of `target` a matrix of (frames, features).
            target: Its translation, line for line.
            valid: A held-out source and target. The epoch that does best on them is kept.
            on_epoch: Gets each epoch's number and its record.
        """
        random, reading = np.random.default_rng(self.seed), (None, self.threads, self.progress)
        source, is_frames = _peeked(source)
        language: Words | Frames
        if is_frames:
            source = list(source)
            read = inputs.as_frames(source)
            target = as_corpus(target, *reading)
            rows, language = _filled(read, target, "training"), Frames.fitted(read)
        else:
            source, target = as_corpus(source, *reading), as_corpus(target, *reading)
            rows = _filled(source, target, "training")
            language = Words.fitted(source.lines(rows), self.min_count, self.max_vocab)
        words = Words.fitted(used := target.lines(rows), self.min_count, self.max_vocab)
        known = len(language.mean if isinstance(language, Frames) else language.vocabulary)
        tables = known + len(words.vocabulary)
        self._require_room(encoder_decoder.size(1, tables, self.embedding, self.hidden))
        if isinstance(language, Frames):
            arrays = inputs.for_frames(language, self.embedding, random)
        else:
            arrays = inputs.for_words(known, self.embedding, random)
        arrays |= encoder_decoder.initialise((DECODER,), self.embedding, self.hidden, random)
        counts = used.over(words.vocabulary).counts
        arrays |= outputs.initialise(counts, self.embedding, False, False, random)[0]
        network = EncoderDecoder.of(arrays, "all" if self.attention else "last")
        texts = source, target
        return self._learn(network, (language, words), texts, valid, [], random, on_epoch)

    @all_at_once
    def partial_fit(
        self,
        source: Sources,
        target: Text,
        valid: tuple[Sources, Text] | None = None,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """As `fit`, but from the present weights and over the present vocabularies."""
        if self._network is None:
            return self.fit(source, target, valid, on_epoch=on_epoch)
        random, texts = np.random.default_rng([self.seed, len(self.history)]), (source, target)
        network, languages = self._continued(), self._languages
        return self._learn(network, languages, texts, valid, self.history, random, on_epoch)

    def _learn(
        self,
        network: EncoderDecoder,
        languages: Languages,
        texts: tuple[Sources, Text],
        valid: tuple[Sources, Text] | None,
        history: list[Record],
        random: Random,
        on_epoch: OnEpoch | None,
    ) -> Self:
        if valid is not None and not (isinstance(valid, tuple | list) and len(valid) == 2):
            raise TypeError("valid must be a pair: (a source, its translation)")
        pairs = self._pairs(languages, *texts, "training")
        held_out = [] if valid is None else [self._pairs(languages, *valid, "validation")]
        self._train(network, [pairs], held_out, history, random, on_epoch)
        stretch = pairs.tokens() / int(pairs.sources.lengths[pairs.source_rows].sum())
        self._fitted_languages = languages
        self._stretch = max(stretch, self._stretch) if history else stretch
        return self

    def _read_source(self, language: Words | Frames, source: Any) -> Sequences:
        source, is_frames = _peeked(source)
        if isinstance(language, Words):
            if is_frames:
                raise ValueError("this translator was trained on text, not on feature vectors")
            return language.read(source, self.threads, self.progress)
        if isinstance(source, str | os.PathLike | Corpus):
            raise ValueError("this translator was trained on feature vectors, not on text")
        return language.read(source)

    def _pairs(self, languages: Languages, source: Sources, target: Text, role: str) -> Pairs:
        sources = self._limited(self._read_source(languages[0], source), f"{role} source")
        targets = languages[1].read(target, self.threads, self.progress)
        rows = _filled(sources, self._limited(targets, f"{role} target"), role)
        return Pairs(DECODER, sources, targets, rows, rows)
