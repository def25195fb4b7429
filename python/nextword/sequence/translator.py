"""Translation by an LSTM encoder-decoder (Sutskever et al. 2014), with or without attention."""

import dataclasses
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nextword._core import nn as ops
from nextword._core import worker_count
from nextword.arrays import Doubles, Floats
from nextword.estimator import check_value
from nextword.progress import Bar
from nextword.sequence import decoder, inputs
from nextword.sequence.batches import Sequences, by_length
from nextword.sequence.encoder_decoder import EncoderDecoder, Pairs
from nextword.sequence.inputs import Frames
from nextword.sequence.translator_fitting import DECODER, Sources, TranslatorFitting
from nextword.sequence.words import Words
from nextword.sequence.writing import perplexity
from nextword.sharing import undisturbed
from nextword.storage import State
from nextword.text import BOUNDARY, Text
from nextword.text.corpus import as_corpus
from nextword.text.tokenizer import Sentence, Splitter

_SENTENCES_PER_THREAD, _STEPS_PER_THREAD = 180, 4096  # that are encoded at once
_SPARE_WORDS = 10


@dataclasses.dataclass(frozen=True)
class Search:
    """How a translation is looked for.

    Attributes:
        beam: The hypotheses kept at each step; 1 is greedy.
        length_penalty: Finished ones are compared by log p / length ** length_penalty.
        max_words: The longest translation; by default, twice what the source suggests, and 10.
    """

    beam: int = 5
    length_penalty: float = 1.0
    max_words: int | None = None

    def __post_init__(self) -> None:
        check_value("beam", self.beam, int, {"at least": 1, "at most": 1000})
        check_value("length_penalty", self.length_penalty, float, {"at least": 0, "at most": 10})
        check_value("max_words", self.max_words, int | None, {"at least": 1, "at most": 100_000})


class Alignment(NamedTuple):
    """`weights[i, j]` is the attention that the word `target[i]` paid to `source[j]`.

    A sentence ends with `</s>`, and frames are named by their numbers.
    """

    source: list[str]
    target: list[str]
    weights: Floats


@dataclasses.dataclass(frozen=True)
class TranslationScores:
    """`perplexity` is that of the references, and `exact` the share of them that is matched."""

    bleu: float
    exact: float
    perplexity: float
    sentences: int


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Translator(TranslatorFitting):
    """Writes a sentence for a sentence, or for a sequence of feature vectors.

    `Search` describes the arguments `beam`, `length_penalty` and `max_words`.
    """

    kind: ClassVar[str] = "translator"

    @undisturbed
    def translate(
        self,
        sentence: Sentence | ArrayLike,
        beam: int = 5,
        *,
        length_penalty: float = 1.0,
        max_words: int | None = None,
    ) -> str:
        """The translation of a string, a list of tokens, or a matrix of (frames, features)."""
        return self._strings(self._one(sentence)[1], Search(beam, length_penalty, max_words))[0]

    @undisturbed
    def translate_all(
        self,
        text: Sources,
        beam: int = 5,
        *,
        length_penalty: float = 1.0,
        max_words: int | None = None,
    ) -> list[str]:
        """What `translate` gives for each line, several times faster. A blank line stays blank."""
        how = Search(beam, length_penalty, max_words)
        return self._strings(
            self._limited(self._read_source(self._languages[0], text), "text"), how
        )

    @undisturbed
    def log_probs(self, source: Sources, target: Text) -> Doubles:
        """Each line's log p(target | source), `</s>` included; NaN if either is blank."""
        pairs = self._pairs(self._languages, source, target, "scored")
        scores = np.full(len(pairs.sources), np.nan)
        with self._running() as network:
            scores[pairs.source_rows] = network.log_probs(pairs, self.progress)
        return scores

    @undisturbed
    def evaluate(
        self,
        source: Sources,
        target: Text,
        beam: int = 5,
        *,
        length_penalty: float = 1.0,
        max_words: int | None = None,
    ) -> TranslationScores:
        """Compares the translations of `source` with `target`, split by the model's tokenizer."""
        from nextword.sequence.bleu import bleu  # an extra

        how, tokenizer = Search(beam, length_penalty, max_words), self._languages[1].tokenizer
        target = as_corpus(target, tokenizer, self.threads, self.progress)
        pairs = self._pairs(self._languages, source, target, "test")
        every = self._strings(pairs.sources, how)
        ours = [every[i] for i in pairs.source_rows]
        theirs = [tokenizer.join(words) for words in target.lines(pairs.target_rows)]
        exact = sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(pairs)
        with self._running() as network:
            surprise = perplexity(network, [pairs], self.progress)
        return TranslationScores(bleu(ours, theirs), exact, surprise, len(pairs))

    @undisturbed
    def align(
        self, sentence: Sentence | ArrayLike, translation: Sentence | None = None
    ) -> Alignment:
        """The attention weights behind a translation: the one given, or else the model's own."""
        if self._trained.memory != "all":
            raise ValueError("this translator has no attention; train one with attention=True")
        (names, source), language = self._one(sentence), self._languages[1]
        if not names:
            raise ValueError("the sentence is empty, so there is nothing to attend to")
        if translation is None:
            [ids] = self._search(source, Search())
            words = [language.vocabulary[i] for i in (*ids, BOUNDARY)]
        else:
            words = language.ended(translation) or ["</s>"]
        first = np.zeros(1, np.int64)
        target = self._limited(language.encode(words), "translation")
        with self._running() as network:
            _, weights = network.read(DECODER, source.batch(first), target.batch(first))
        return Alignment(names, words, weights.numpy()[:, 0].copy())

    def _one(self, sentence: Any) -> tuple[list[str], Sequences]:
        """The names of a source's steps, and the source as a batch."""
        language = self._languages[0]
        if isinstance(language, Frames) or inputs.is_frames(sentence):
            source = self._read_source(
                language, sentence if isinstance(sentence, str) else [sentence]
            )
            names = [str(i) for i in range(len(source.values))]
        else:
            names = language.ended(sentence)
            source = language.encode(names)
        return names, self._limited(source, "text")

    def _strings(self, sources: Sequences, search: Search) -> list[str]:
        language = self._languages[1]
        word = language.vocabulary._table.word
        return [language.tokenizer.join(map(word, ids)) for ids in self._search(sources, search)]

    def _search(self, sources: Sequences, search: Search) -> list[list[int]]:
        lengths, workers = sources.lengths, worker_count(self.threads or 0)
        usual = np.ceil(2 * self._stretch * lengths) + _SPARE_WORDS
        limits = np.full(len(sources), search.max_words or usual).astype(np.int32)
        groups = by_length(
            lengths, tokens=_STEPS_PER_THREAD * workers, sequences=_SENTENCES_PER_THREAD * workers
        )
        found: list[list[int]] = [[] for _ in range(len(sources))]
        total = np.count_nonzero(lengths)
        bar = Bar("translating", int(total), bool(total > 1) and self.progress, " sentences")
        with bar, self._running() as network:
            stepper, how = self._stepper(network), (search.beam, search.length_penalty)
            for rows in groups:
                encoded = network.encode(sources.batch(rows))
                best = stepper.search(*encoded, limits[rows], *how, bar.update)
                for row, ids in zip(rows.tolist(), best, strict=True):
                    found[row] = ids
        return found

    def _stepper(self, network: EncoderDecoder) -> ops.Decoder:
        if (key := (DECODER, self._precision)) not in self._ready:
            table, bias = network.output.table, network.output.bias
            self._ready[key] = decoder.for_search(network.weights, DECODER, table, bias)
        stepper: ops.Decoder = self._ready[key]
        return stepper

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        """`nextword.load`'s tokenizer goes to each side that needs one, or else to the source."""
        source, target = self._languages
        needed = callable(target.tokenizer.splitter)
        if isinstance(source, Words):
            own = needed and not callable(source.tokenizer.splitter)
            source = source.overridden(None if own else splitter, lowercase)
        if needed:
            target = target.overridden(splitter, None)
        self._fitted_languages = source, target

    def info(self) -> dict[str, Any]:
        source, target = self._languages
        read = source.info() if isinstance(source, Words) else {"features": len(source.mean)}
        return {"kind": self.kind, "source": read, "target": target.info(), **self._facts()}

    def _to_state(self) -> State:
        source, target = (language.to_state() for language in self._languages)
        return {**super()._to_state(), "source": source, "target": target, "stretch": self._stretch}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        source = (Frames if "mean" in state["source"] else Words).from_state(state["source"])
        target = Words.from_state(state["target"])
        network = EncoderDecoder.of(
            state["weights"], "all" if state["chosen"]["attention"] else "last"
        )
        target.require_table(network.output.table)
        ended = sources = Sequences.of([np.array([BOUNDARY], np.int32)])
        if isinstance(source, Words):
            source.require_table(network.weights["embedding"])
        else:
            sources = Sequences.of([source.mean[None]])
        first = np.zeros(1, np.int64)
        model._restore(state, network, [Pairs(DECODER, sources, ended, first, first)])
        check_value("stretch", state["stretch"], float, {"above": 0, "at most": 1e6})
        model._fitted_languages, model._stretch = (source, target), state["stretch"]
        return model
