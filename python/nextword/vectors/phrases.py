"""Finding collocations, and making each of them one token."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from nextword._core import phrases as core
from nextword.arrays import Doubles, Ids, Integers
from nextword.estimator import Estimator, not_fitted, setting
from nextword.model import Model
from nextword.progress import Bar
from nextword.sharing import all_at_once, undisturbed
from nextword.storage import State
from nextword.text import BOUNDARY, Corpus, Text, Tokenizer, Vocabulary
from nextword.text.corpus import as_corpus, require_words
from nextword.text.tokenizer import Sentence, Splitter
from nextword.vectors.phrase_table import PhraseTable

_THRESHOLDS = {"mikolov": 10.0, "npmi": 0.5}
_MARKERS = ("<s>", "</s>", "<unk>")


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Phrases(Estimator, Model):
    """Joins words that stand together far more often than chance would have it: "new_york".

    The result does not depend on the number of threads.
    """

    kind = "phrases"

    min_count: int = setting(5, "Join no pair that is rarer than this.", at_least=1, below=1 << 62)
    threshold: float | None = setting(
        None, "Join the pairs that score above this; by default 10, or 0.5 for npmi.", at_least=-1
    )
    scoring: Literal["mikolov", "npmi"] = setting("mikolov", "How a pair is scored.")
    passes: int = setting(
        1, "Times to join pairs; 2 gives phrases of three and four words.", at_least=1, at_most=64
    )
    connectors: Sequence[str] = setting(
        (), 'Words that may stand inside a phrase, but not at its ends, such as "of".'
    )
    delimiter: str = setting("_", "What stands between a phrase's words.")

    def __post_init__(self) -> None:
        self._threshold()
        self._check_connectors()
        self._tables: list[PhraseTable] = []
        self._tokenizer = Tokenizer()

    def _threshold(self) -> float:
        threshold = _THRESHOLDS[self.scoring] if self.threshold is None else self.threshold
        if self.scoring == "npmi" and threshold >= 1:
            raise ValueError(f"npmi is at most 1, so threshold must be below 1, not {threshold}")
        if self.scoring == "mikolov" and threshold < 0:
            raise ValueError(f"threshold must be at least 0 for this scoring, not {threshold}")
        return threshold

    def _check_connectors(self) -> None:
        if isinstance(self.connectors, str):
            raise TypeError("connectors takes a list of words, not one string")

    @all_at_once
    def fit(self, text: Text) -> Self:
        """Finds the phrases of a text, and returns the model."""
        self._fit(text)
        return self

    @all_at_once
    def fit_transform(self, text: Text) -> Corpus:
        """`fit` and then `transform`, reading the text once."""
        corpus = self._fit(text)
        return self._tables[-1].rewrite(corpus, self.threads)

    @undisturbed
    def transform(self, text: Text) -> Corpus:
        """The text with one token for each phrase. Of two that overlap, the earlier is joined."""
        tables = self._require_tables()
        corpus = as_corpus(text, self._tokenizer, self.threads, self.progress)
        for table in tables:
            corpus = table.rewrite(corpus, self.threads)
        return corpus

    @undisturbed
    def join(self, sentence: Sentence) -> list[str]:
        """The same for one sentence: a string, or a list of tokens."""
        words = self._tokenizer.words(sentence)
        for table in self._require_tables():
            words = table.join(words)
        return words

    @functools.cached_property
    def scores(self) -> dict[str, float]:
        """Every phrase with its score, highest first."""
        tables = self._require_tables()
        pairs = (zip(table.spellings, table.scores.tolist(), strict=True) for table in tables)
        scores: dict[str, float] = {}
        for phrase, score in sorted(itertools.chain(*pairs), key=lambda pair: (-pair[1], pair[0])):
            scores.setdefault(phrase, score)
        return scores

    def _require_tables(self) -> list[PhraseTable]:
        if not self._tables:
            raise not_fitted(self)
        return self._tables

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        """Takes the settings that `nextword.load` was given."""
        self._tokenizer = self._tokenizer.overridden(splitter, lowercase)

    def _fit(self, text: Text) -> Corpus:
        """Returns the text as the last pass found it."""
        threshold = self._threshold()
        self._check_connectors()
        corpus = require_words(as_corpus(text, None, self.threads, self.progress), "training text")
        tables = [self._find(corpus, threshold)]
        while len(tables) < self.passes and tables[-1].spellings:
            corpus = tables[-1].rewrite(corpus, self.threads)
            tables.append(self._find(corpus, threshold))
        self._tables, self._tokenizer = tables, corpus.settings
        vars(self).pop("scores", None)
        return corpus

    def _find(self, corpus: Corpus, threshold: float) -> PhraseTable:
        vocabulary = corpus.vocabulary
        connectors = [w for w in corpus.settings.words(self.connectors) if w in vocabulary]
        is_connector = np.zeros(len(vocabulary), np.bool_)
        is_connector[vocabulary.encode(connectors)] = True
        is_connector[BOUNDARY] = False
        with Bar("phrases", len(corpus.ids), self.progress) as bar:
            ids, offsets, together, distinct_pairs = core.count_phrases(
                corpus.ids, is_connector, self.min_count, self.threads or 0, bar.update
            )
        first, last = corpus.counts[ids[offsets[:-1]]], corpus.counts[ids[offsets[1:] - 1]]
        by_chance = np.multiply(first, last, dtype=np.float64)
        if self.scoring == "mikolov":
            # Mikolov et al. 2013, on gensim's scale: times the distinct words and pairs.
            distinct_words = np.count_nonzero(corpus.counts[~is_connector]) - 1  # less </s>
            scores = (together - self.min_count) / by_chance * (distinct_words + distinct_pairs)
        else:
            # Bouma 2009: log(p(a, b) / p(a) p(b)) / -log p(a, b).
            total = float(len(corpus.ids) - corpus.counts[BOUNDARY])
            scores = np.log(together * total / by_chance) / np.log(total / together)
        return self._table_of(vocabulary, ids, offsets, scores, scores > threshold)

    def _table_of(
        self,
        vocabulary: Vocabulary,
        ids: Ids,
        offsets: Integers,
        scores: Doubles,
        chosen: NDArray[np.bool_],
    ) -> PhraseTable:
        """The chosen candidates, over only the words that they use."""
        lengths = np.diff(offsets)
        ids = ids[np.repeat(chosen, lengths)]
        words = Vocabulary._wrap(vocabulary._table.subset(np.unique(ids)))
        ids = words.ids_of(vocabulary, self.threads)[ids]
        offsets = np.concatenate([[0], np.cumsum(lengths[chosen])])
        table = PhraseTable(words, ids, offsets, scores[chosen], self.delimiter)
        if clashes := set(_MARKERS).intersection(table.spellings):
            raise ValueError(
                f"with delimiter={self.delimiter!r} a phrase would be spelt {min(clashes)}, "
                "which is reserved; choose another delimiter"
            )
        return table

    def info(self) -> dict[str, Any]:
        return {"kind": self.kind, "phrases": len(self.scores), **self._saved_params()}

    def _to_state(self) -> State:
        return {
            "params": self._saved_params() | {"connectors": list(self.connectors)},
            "text": self._tokenizer.to_state(),
            "tables": [table.to_state() for table in self._require_tables()],
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**state["params"])
        model._tokenizer = Tokenizer.from_state(state["text"])
        model._tables = [PhraseTable.from_state(table) for table in state["tables"]]
        return model
