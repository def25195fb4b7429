"""The n-gram language model."""

import copy
import dataclasses
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Literal, Self

from nextword import distributed
from nextword._core import ngram as core
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.estimator import check_value, not_fitted, setting
from nextword.files import FilePath
from nextword.lm.evaluation import Evaluation
from nextword.lm.mixture import Mixture
from nextword.lm.ngram import arpa, training
from nextword.lm.ngram.unseen import with_unseen_ngrams
from nextword.lm.trainable import TrainableLM
from nextword.progress import Bar
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State
from nextword.text import Corpus, Sentence, Text, Tokenizer
from nextword.text.shares import as_share
from nextword.workspace import Folder, Memory, Workspace

Smoothing = Literal[
    "kneser-ney",
    "original-kneser-ney",
    "witten-bell",
    "good-turing",
    "laplace",
    "mle",
    "stupid-backoff",
]

# The tokenizers that the core applies alone to ASCII, which makes one call several times quicker.
_BY_SPACES = ("whitespace", "verbatim")


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class NgramLM(TrainableLM):
    """Predicts each word from the `order - 1` before it, by smoothed counts.

    Any text trains: where its counts cannot give the discounts, fallback values stand in, and
    `info` says so. The model does not depend on the threads, the memory or the ranks.
    """

    kind: ClassVar[str] = "ngram"

    order: int = setting(5, "The length of the longest n-gram.", at_least=1, at_most=core.MAX_ORDER)
    smoothing: Smoothing = setting("kneser-ney", "How unseen n-grams get their probability.")
    prune: Sequence[int] | None = setting(
        None, "For each order, drop the n-grams seen at most this often, such as 0,0,1."
    )
    add_k: float = setting(
        1.0, 'What "laplace" adds to every count.', at_least=1e-9, at_most=1_000_000
    )
    discount_fallback: Sequence[float] = setting(
        (0.5, 1.0, 1.5),
        "Kneser-Ney's discounts for counts of 1, 2 and more, if the text gives none.",
    )
    memory: Memory = setting(
        None,
        "A budget such as 2G, past which the work goes to disk; by default, most of what is free.",
    )
    temp_dir: Folder = setting(None, "The folder for that; by default, TMPDIR or /tmp.")

    def __post_init__(self) -> None:
        self._check_settings()
        self._trained: core.Trie | None = None
        self._facts: dict[str, Any] = {}  # how the trie was made, whatever the settings are now
        self._corpus: Corpus | None = None

    def _check_settings(self) -> None:
        """Before any text is read."""
        training.thresholds(self.prune, self.order)
        training.check_fallback(self.discount_fallback)
        Workspace(self.memory, self.temp_dir)

    def _read_text(self, text: Text, settings: Tokenizer | None) -> Corpus:
        """On several ranks, this one's share of it."""
        self._check_settings()
        workspace = Workspace(self.memory, self.temp_dir)
        return as_share(text, settings, self.threads, self.progress, workspace)._within(workspace)

    @all_at_once
    def fit(self, text: Text) -> Self:
        """Trains on a text, starting afresh."""
        return self._fit(self._read_text(text, None))

    @all_at_once
    def partial_fit(self, text: Text) -> Self:
        """Adds a text, with the result that `fit` would give on all the texts so far."""
        if self._trained is None:
            return self.fit(text)
        if self._corpus is None:
            raise ValueError(
                "this model has probabilities but no counts, as any loaded, pruned, merged or "
                "quantised one has; fit on all the text, or train a second model and merge the two"
            )
        more = self._read_text(text, self._settings)
        return self._fit(training.joined(self._corpus._within(more._workspace), more, self.threads))

    @distributed.together("fit")
    def _fit(
        self, source: Corpus, limit: Collection[str] | None = None, everywhere: bool = True
    ) -> Self:
        """Trains on what `_read_text` gave.

        Args:
            limit: The only words to keep; the others' n-grams are counted, then pruned.
            everywhere: Whether all the ranks get the model, or only the first, which saves it.
        """
        world = distributed.world()
        prune = training.thresholds(self.prune, self.order)
        corpus, vocabulary = training.kept_words_first(
            self._training_corpus(source), prune[0], limit, self.threads
        )
        with Bar("counting", len(corpus.ids) * self.order, self.progress, " n-grams") as bar:
            levels, discounts = core.estimate(
                corpus.ids,
                len(corpus.vocabulary),
                self.order,
                self.smoothing,
                prune,
                len(vocabulary),
                self.add_k,
                self.discount_fallback,
                self.threads or 0,
                source._workspace.for_core(),
                world,
                world.size if everywhere else 1,
                bar.update,
            )
        training.add_bases(levels, len(vocabulary))
        trie = core.Trie(levels, self.threads or 0) if levels else None
        facts = {**super()._saved_params(), "training_tokens": int(corpus.counts.sum())}
        if discounts[0][0]:
            facts["discounts"] = [values for values, _ in discounts]
            facts["fallback_orders"] = [n for n, (_, used) in enumerate(discounts, 1) if used]
        self._trained, self._facts, self._corpus = trie, facts, source
        self._vocabulary, self._settings = vocabulary, corpus.settings
        return self

    @undisturbed
    @distributed.once
    def to_arpa(self, path: FilePath) -> None:
        """Writes an ARPA file, compressed if its name ends with .gz, .bz2, .xz or .zst."""
        contents = arpa.Contents(self.vocabulary, self._trie, self._start_log_prob)
        arpa.write(path, contents, self.threads, self.progress)

    @classmethod
    def _from_arpa(cls, path: FilePath, threads: int | None, progress: bool | None) -> Self:
        vocabulary, trie, start_log_prob = arpa.read(path, threads, progress)
        model = cls(order=len(trie.sizes()), threads=threads, progress=progress)
        model._vocabulary, model._settings = vocabulary, arpa.tokenizer_for(vocabulary, path)
        model._trained = trie
        model._facts = {"order": model.order, "start_log_prob": start_log_prob}
        return model

    @undisturbed
    def pruned(self, *, threshold: float | None = None, size: int | None = None) -> Self:
        """A smaller model, without the n-grams that matter least by relative entropy.

        Args:
            threshold: Drop each n-gram whose loss alone would raise the perplexity by at most
                this fraction, as SRILM's `-prune` does; 1e-8 is a usual value.
            size: Keep at most this many n-grams, every unigram among them.
        """
        check_value("threshold", threshold, float | None, {"at least": 0})
        check_value("size", size, int | None, {})
        if threshold is None and size is None:
            raise ValueError("pruning needs a threshold or a size")
        self._require_exact("pruned")
        sizes = self._trie.sizes()
        if size is not None and size < sizes[0]:
            raise ValueError(
                f"size is {size:,}, but pruning keeps all {sizes[0]:,} unigrams; "
                "train with max_vocab for fewer"
            )
        most = sum(sizes) if size is None else min(size, sum(sizes))
        with Bar("pruning", 2 * (len(sizes) - 1), self.progress, " passes") as bar:
            trie = core.prune(self._trie, threshold or 0, most, self.threads or 0, bar.update)
        return self._with(trie, pruned_from=self._facts.get("pruned_from", sizes))

    @undisturbed
    def quantised(self) -> Self:
        """A model of about half the size, with 8 bits for each probability and back-off."""
        trie = self._trie
        if not self._facts.get("quantised"):
            trie = core.quantise(trie, self.threads or 0)
        return self._with(trie, quantised=True)

    @classmethod
    def from_mixture(cls, mixture: Mixture) -> Self:
        """Merges a mixture of n-gram models into one back-off model.

        It has the n-grams of them all, each with the mixture's probability. Other words get
        theirs by backing off, which is close to the mixture's.
        """
        if not isinstance(mixture, Mixture):
            raise TypeError(f"from_mixture takes a Mixture, not {type(mixture).__name__}")
        parts = []
        for weight, component in zip(mixture._weights, mixture._components, strict=True):
            if not isinstance(part := component.model, NgramLM):
                raise ValueError(f"only n-gram models can be merged, not one of kind {part.kind}")
            part._require_exact("merged")
            if weight > 0:
                parts.append((part._trie, component.ids, weight * component.share))
        order = max(len(trie.sizes()) for trie, _, _ in parts)
        model = cls(order=order, threads=mixture.threads, progress=mixture.progress)
        model._vocabulary, model._settings = mixture.vocabulary, mixture._settings
        with Bar("merging", order, model.progress, " orders") as bar:
            trie = core.merge(parts, model.threads or 0, bar.update)
        return model._with(trie, order=order, merged_with_weights=mixture._weights.tolist())

    def _with(self, trie: core.Trie, **facts: Any) -> Self:
        """A copy that has another trie over the same words."""
        model = copy.copy(self)
        model._trained, model._facts, model._corpus = trie, self._facts | facts, None
        return model

    def _require_exact(self, done: str) -> None:
        self._require_probabilities(f"it cannot be {done}")
        if self._facts.get("quantised"):
            raise ValueError(
                f"a quantised model cannot be {done}; use the original, and quantise the result"
            )

    def _require_probabilities(self, consequence: str) -> None:
        if self._facts.get("smoothing") == "stupid-backoff":
            raise ValueError(
                f"the scores of stupid backoff do not sum to 1, so {consequence}; "
                "use it to rank sentences and words, or train with another smoothing"
            )

    def _evaluation(self, corpus: Corpus, log_probs: Floats) -> Evaluation:
        if self._facts.get("smoothing") == "mle":
            return with_unseen_ngrams(self._trie, corpus, log_probs, self.threads or 0)
        return super()._evaluation(corpus, log_probs)

    @property
    def _start_log_prob(self) -> float:
        """What ARPA lists for `<s>`, which is never predicted. lmplz writes 0."""
        return float(self._facts.get("start_log_prob", 0))

    @property
    def _trie(self) -> core.Trie:
        if self._trained is None:
            raise not_fitted(self)
        return self._trained

    def log_prob(self, sentence: Sentence) -> float:
        # Read together, with no call between them, they are of one model; `undisturbed` is slower.
        settings, trie, vocabulary = self._settings, self._trained, self._vocabulary
        if trie is None or vocabulary is None:
            raise not_fitted(self)
        if isinstance(sentence, str) and sentence.isascii() and settings.splitter in _BY_SPACES:
            line = sentence.lower() if settings.lowercase else sentence
            return trie.line_log_prob(vocabulary._table, line, settings.verbatim)
        return super().log_prob(sentence)

    def _score(self, ids: Ids, offsets: Integers) -> Floats:
        return self._trie.score(ids, self.threads or 0)

    def start(self) -> core.State:
        return self._trie.start()

    def _advance(self, state: core.State, word: int) -> tuple[float, core.State]:
        return self._trie.advance(state, word)

    def _read(self, state: core.State, ids: Ids) -> core.State:
        return self._trie.read(state, ids)

    def _distribution(self, state: core.State) -> Doubles:
        return self._trie.distribution(state)

    def _top_k(self, state: core.State, k: int) -> list[tuple[int, float]]:
        return self._trie.top_k(state, k)

    def info(self) -> dict[str, Any]:
        return {**super().info(), "ngrams": self._trie.sizes(), **self._facts}

    def _saved_params(self) -> dict[str, Any]:
        return {name: self._facts[name] for name in self.get_params() if name in self._facts}

    def _to_state(self) -> State:
        return {**super()._to_state(), "facts": self._facts, "levels": self._trie.levels()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._restore(state)
        model._trained, model._facts = core.Trie(state["levels"], 0), dict(state["facts"])
        if model._trie.sizes()[0] != len(model.vocabulary):
            raise ValueError("its unigrams and its vocabulary differ in size")
        return model
