"""The one interface of every language model, written once over a few primitives."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from nextword._core import text as core
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import Estimator, check_value, not_fitted, seeded
from nextword.lm.evaluation import Evaluation
from nextword.lm.sampling import most_likely, sample
from nextword.model import Model
from nextword.sharing import undisturbed
from nextword.storage import State
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Sentence, Text, Token, Tokenizer, Vocabulary
from nextword.text.corpus import as_corpus_over, require_words
from nextword.text.tokenizer import Splitter, spelling


def foreign_state() -> TypeError:
    """The error for a `step` from a state that is not the model's own."""
    return TypeError("this state did not come from this model's start() or step()")


class LanguageModel(Estimator, Model):
    """Gives probabilities to sentences and next words. Logarithms are natural.

    A model supplies `_score`, `start`, `_advance` and `_distribution`, and sets `_vocabulary` and
    `_settings` once it is trained. None of them changes the model, so threads can share it.
    """

    _vocabulary: Vocabulary | None = None
    _settings: Tokenizer = Tokenizer()

    @abstractmethod
    def _score(self, ids: Ids, offsets: Integers) -> Floats:
        """The log probability of each token, laid out as in a `Corpus`."""

    @abstractmethod
    def start(self) -> Any:
        """The state at the start of a text. States are immutable, and opaque."""

    @abstractmethod
    def _advance(self, state: Any, word: int) -> tuple[float, Any]:
        """A word's log probability, and the state after it."""

    @abstractmethod
    def _distribution(self, state: Any) -> Doubles:
        """The probability of each word of the vocabulary, in a new array."""

    def _read(self, state: Any, ids: Ids) -> Any:
        """The state after some words. Worth overriding where their scores cost time."""
        for word in ids.tolist():
            state = self._advance(state, word)[1]
        return state

    def _score_part(self, ids: Ids, offsets: Integers, carried: Any) -> tuple[Floats, Any]:
        """`_score` for a text that comes in parts, each of whole lines.

        `carried` is None, or the second result for the part before. A model whose lines are not
        independent overrides this, and hands its state on in it.
        """
        return self._score(ids, offsets), None

    def _top_k(self, state: Any, k: int) -> list[tuple[int, float]]:
        """The likeliest ids with their probabilities."""
        probabilities = self._distribution(state)
        ids = most_likely(probabilities, k)
        return list(zip(ids.tolist(), probabilities[ids].tolist(), strict=True))

    def _require_probabilities(self, consequence: str) -> None:
        """Raises if the scores are not log probabilities; the message names the consequence."""

    def _evaluation(self, corpus: Corpus, log_probs: Floats) -> Evaluation:
        return Evaluation.of(corpus, log_probs)

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that the model predicts, in the order of `distribution`."""
        if self._vocabulary is None:
            raise not_fitted(self)
        return self._vocabulary

    @undisturbed
    def log_prob(self, sentence: Sentence) -> float:
        """The log probability of one sentence, `</s>` included; NaN for a blank one."""
        table = self.vocabulary._table
        words = self._settings.words(sentence)
        if not words and not self._settings.verbatim:
            return math.nan
        ids = table.encode_sentence(words)
        offsets = np.array([0, len(ids)])
        return float(core.sum_lines(self._score(ids, offsets), offsets, 1)[0])

    @undisturbed
    def log_probs(self, text: Text) -> Doubles:
        """The log probability of each line; NaN for a blank one."""
        corpus = self._encode(text)
        scores = self._score(corpus.ids, corpus.offsets)
        return core.sum_lines(scores, corpus.offsets, self.threads or 0)

    @undisturbed
    def token_log_probs(self, text: Text) -> Doubles:
        """The log probability of each predicted token: every line's words, then its `</s>`."""
        corpus = self._encode(text)
        return self._score(corpus.ids, corpus.offsets).astype(np.float64)

    @undisturbed
    def evaluate(self, text: Text) -> Evaluation:
        """The perplexity of a text, with the counts needed to compare it fairly."""
        self._require_probabilities("it has no perplexity")
        corpus = require_words(self._encode(text), "text to evaluate")
        return self._evaluation(corpus, self._score(corpus.ids, corpus.offsets))

    @undisturbed
    def distribution(self, context: Sentence = "") -> Doubles:
        """The probability of each word of `vocabulary` after a sentence's opening words."""
        return self._distribution(self._state_after(context))

    @undisturbed
    def next_words(self, context: Sentence = "", k: int = 10) -> list[tuple[str, float]]:
        """The k likeliest next words with their probabilities; `</s>` and `<unk>` compete too."""
        check_value("k", k, int, {"at least": 1})
        table = self.vocabulary._table
        best = self._top_k(self._state_after(context), min(k, len(table)))
        return [(table.word(word), probability) for word, probability in best]

    @undisturbed
    def generate(
        self,
        prompt: Sentence = "",
        max_words: int = 100,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> str:
        """Samples the rest of a sentence, and returns it without the prompt.

        Args:
            prompt: The sentence's opening words.
            max_words: Where to stop if the model has not ended the sentence.
            temperature: Below 1 favours likely words; 0 always takes the likeliest.
            top_k: Draw only from this many of the likeliest words.
            top_p: Draw only from the fewest likeliest words that have this much probability.
            seed: Makes the result repeatable.
        """
        check_value("max_words", max_words, int, {"at least": 0})
        check_value("temperature", temperature, float, {"at least": 0})
        check_value("top_k", top_k, int | None, {"at least": 1})
        check_value("top_p", top_p, float | None, {"above": 0, "at most": 1})
        random = seeded(seed)
        state = self._state_after(prompt)
        words: list[str] = []
        while len(words) < max_words:
            word = sample(self._distribution(state), random, temperature, top_k, top_p)
            if word == BOUNDARY:
                break
            words.append(self.vocabulary[word])
            state = self._read(state, np.array([word], np.int32))
        return self._settings.join(words)

    def step(self, state: Any, word: Token) -> tuple[float, Any]:
        """One token's log probability, and the state after it. `</s>` ends the sentence."""
        found = self.vocabulary._table.find(self._settings.normalise(spelling(word)))
        return self._advance(state, max(found, UNKNOWN))

    def info(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "vocabulary_size": len(self.vocabulary),
            **self._settings.to_state(),
            **self._saved_params(),
        }

    def _encode(self, text: Text) -> Corpus:
        """Text in this model's ids."""
        return as_corpus_over(text, self.vocabulary, self._settings, self.threads, self.progress)

    def _state_after(self, context: Sentence) -> Any:
        ids = self.vocabulary._table.encode(self._settings.opening(context))
        return self._read(self.start(), ids)

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        """Takes the settings that `nextword.load` was given."""
        self._settings = self._settings.overridden(splitter, lowercase)

    def _to_state(self) -> State:
        """The part that all models share; `_restore` reads it back."""
        return {
            "params": self._saved_params(),
            "text": self._settings.to_state(),
            "vocabulary": self.vocabulary._to_state(),
        }

    def _restore(self, state: State) -> None:
        self._settings = Tokenizer.from_state(state["text"])
        self._vocabulary = Vocabulary._from_state(state["vocabulary"])
