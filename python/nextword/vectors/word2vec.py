"""The word2vec trainer."""

import dataclasses
import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, Literal, Self

import numpy as np

from nextword import distributed
from nextword._core import vectors as core
from nextword.arrays import Floats, Integers
from nextword.checkpoint import Resumable
from nextword.estimator import check_value, not_fitted, setting
from nextword.model import Model
from nextword.progress import Bar
from nextword.storage import State
from nextword.text import BOUNDARY, UNKNOWN, Corpus, Text, Tokenizer
from nextword.text.corpus import require_words
from nextword.text.shares import as_share
from nextword.text.tokenizer import Splitter, Token, spelling
from nextword.vectors.epochs import Epochs
from nextword.vectors.exchange import scores_per_use
from nextword.vectors.starting import Start
from nextword.vectors.subwords import SubwordVectors, vectors_from_state
from nextword.vectors.word_vectors import WordVectors
from nextword.workspace import require_room

_SIZE_LIMIT = 1 << 16
_USUAL_SUBWORDS = (3, 6)
_LONGEST_SUBWORD = 64


@dataclasses.dataclass(frozen=True)
class _Trained:
    """All that training leaves. Each array has a row for each word, commonest first."""

    vectors: WordVectors
    outputs: Floats
    counts: Integers
    tokenizer: Tokenizer
    losses: tuple[float, ...]


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Word2Vec(Resumable, Model):
    """Learns word vectors by skip-gram or CBOW (Mikolov et al. 2013), with or without subwords.

    On one thread, a seed always gives the same vectors. On several, updates interleave by chance,
    so runs differ in their numbers but not in their quality, unless `deterministic` is set.

    `pretrained` gives the words that it has their starting vectors. `freeze` is a collection of
    words whose starting vectors are to stay as they are. True means all of `pretrained`'s, or
    without that, all that were trained earlier.
    """

    kind = "word2vec"

    architecture: Literal["skipgram", "cbow"] = setting(
        "skipgram", "Predict a word from each of its neighbours, or from their mean."
    )
    dim: int = setting(100, "Numbers in each vector.", at_least=1, at_most=_SIZE_LIMIT)
    window: int = setting(
        5, "Neighbours on each side of a word, at most.", at_least=1, at_most=_SIZE_LIMIT
    )
    negative: int = setting(5, "Noise words for each true one.", at_least=0, at_most=_SIZE_LIMIT)
    negative_exponent: float = setting(
        0.75, "Noise words are drawn by their count to this power.", at_least=-10, at_most=10
    )
    hierarchical: bool = setting(False, "Use hierarchical softmax in place of noise words.")
    subwords: Sequence[int] | bool | None = setting(
        None, "Also train character n-grams from the first length to the second, such as 3,6."
    )
    max_subwords: int = setting(
        2_000_000, "Keep only this many of the commonest n-grams.", at_least=1, at_most=1 << 30
    )
    min_count: int = setting(5, "Keep only the words seen this often.", at_least=1)
    sample: float = setting(
        1e-3, "Thin out words above this share of the text; 0 keeps all.", at_least=0, below=1
    )
    learning_rate: float = setting(0.025, "The first rate; it falls to nearly 0.", above=0)
    epochs: int = setting(5, "Passes over the text.", at_least=1, at_most=1 << 30)
    pretrained: WordVectors | None = None
    freeze: bool | Collection[Token] = setting(False, "Keep the pretrained vectors as they are.")
    deterministic: bool = setting(
        False, "Give the same vectors for a seed and a number of threads; a little slower."
    )
    seed: int = setting(0, "Fixes the random choices.", at_least=0, below=1 << 63)

    def __post_init__(self) -> None:
        self._trained: _Trained | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "pretrained":
            check_value(name, value, WordVectors | None, {})
        elif name == "freeze" and isinstance(value, str | bytes):
            raise TypeError(f"freeze takes True or a list of words, not {value!r}")
        elif name == "subwords" and isinstance(value, Sequence):
            if len(value) != 2:
                raise ValueError(f"subwords takes two lengths, such as (3, 6), not {value!r}")
            limits = {"at least": 1, "at most": _LONGEST_SUBWORD}
            check_value("subwords[0]", value[0], int, limits)
            check_value("subwords[1]", value[1], int, limits | {"at least": value[0]})
        super().__setattr__(name, value)

    @property
    def vectors(self) -> WordVectors:
        """The trained vectors. Further training makes new ones, and leaves these as they are."""
        return self._require_trained().vectors

    @property
    def outputs(self) -> Floats:
        """The vectors of the words as they are predicted, in the rows of `vectors`; read-only."""
        view = self._require_trained().outputs.view()
        view.flags.writeable = False
        return view

    @property
    def text_settings(self) -> Tokenizer:
        """How the training text was read, as later text will be."""
        return self._require_trained().tokenizer

    @property
    def losses(self) -> list[float]:
        """Each epoch's mean loss for a prediction: from one neighbour, or in CBOW from all."""
        return list(self._require_trained().losses)

    def fit(self, text: Text) -> Self:
        """Trains from the start, and returns the model."""
        self._trained = self._train(text, None)
        return self

    def partial_fit(self, text: Text) -> Self:
        """Trains for `epochs` more, from `learning_rate` down again, and returns the model.

        Words that are new and occur `min_count` times in this text join the vocabulary.
        """
        if self._trained is not None and self.dim != self.vectors.dim:
            raise ValueError(
                f"dim is {self.dim}, but the model was trained with {self.vectors.dim}; "
                "set it back, or call fit to start afresh"
            )
        self._trained = self._train(text, self._trained)
        return self

    def _require_trained(self) -> _Trained:
        if self._trained is None:
            raise not_fitted(self)
        return self._trained

    def _supply_tokenizer(self, splitter: Splitter | None, lowercase: bool | None) -> None:
        """Takes the settings that `nextword.load` was given."""
        trained = self._require_trained()
        tokenizer = trained.tokenizer.overridden(splitter, lowercase)
        self._trained = dataclasses.replace(trained, tokenizer=tokenizer)

    @distributed.together("fit")
    def _train(self, text: Text, before: _Trained | None) -> _Trained:
        if self.negative == 0 and not self.hierarchical:
            raise ValueError("negative=0 leaves nothing to learn; raise it, or set hierarchical")
        if self.pretrained is not None and self.pretrained.dim != self.dim:
            raise ValueError(
                f"dim is {self.dim}, but the pretrained vectors have {self.pretrained.dim}"
            )
        corpus = as_share(text, before.tokenizer if before else None, self.threads, self.progress)
        words, counts = self._count_words(require_words(corpus, "training text"), before)
        rows = np.full(len(corpus.vocabulary), core.NO_ROW, np.int32)
        rows[corpus.vocabulary.encode(words)] = np.arange(len(words))
        # Earlier words that this text lacks have just been encoded as <unk>.
        rows[UNKNOWN] = words.index("<unk>") if "<unk>" in words else core.NO_ROW
        earlier_losses = before.losses if before else ()
        subwords = None
        if lengths := self._subword_lengths():
            subwords = core.Subwords(*lengths, words, counts, self.max_subwords)

        count = 2 * len(words) + len(subwords or ())
        what = f"training {count:,} input and output vectors of {self.dim:,} numbers"
        require_room(4 * count * int(self.dim), what, "lower dim, or raise min_count")
        trainer = core.Trainer(
            counts,
            rows,
            words=words,
            subwords=subwords,
            cbow=self.architecture == "cbow",
            hierarchical=self.hierarchical,
            dim=self.dim,
            window=self.window,
            negative=self.negative,
            negative_exponent=self.negative_exponent,
            sample=self.sample,
            learning_rate=self.learning_rate,
            epochs=self.epochs,
            deterministic=self.deterministic,
            seed=self.seed + len(earlier_losses),  # further training makes other random choices
            threads=self.threads or 0,
        )
        start = Start(trainer, words, subwords)
        if self.pretrained is not None:
            start.take_pretrained(self.pretrained)
        if before:
            start.take_earlier(before.vectors, before.outputs)
        start.freeze(self.freeze, corpus.settings)

        losses = self._run_epochs(trainer, corpus)
        tokenizer, lowercase = corpus.settings, corpus.settings.lowercase
        del corpus  # makes room for the end's work
        inputs, outputs, subword_matrix = trainer.finish()
        if subwords is None:
            vectors = WordVectors(words, inputs, lowercase=lowercase)
        else:
            vectors = SubwordVectors(words, inputs, subwords, subword_matrix, lowercase=lowercase)
        return _Trained(vectors, outputs, counts, tokenizer, (*earlier_losses, *losses))

    def _subword_lengths(self) -> tuple[int, int] | None:
        if isinstance(self.subwords, Sequence):
            return self.subwords[0], self.subwords[1]
        return _USUAL_SUBWORDS if self.subwords else None

    def _count_words(self, corpus: Corpus, before: _Trained | None) -> tuple[list[str], Integers]:
        """The words that get a vector, commonest first, and their counts in all texts so far."""
        counts: Counter[str] = Counter()
        wanted = corpus.counts >= self.min_count
        if before:
            counts.update(dict(zip(before.vectors.words, before.counts.tolist(), strict=True)))
            known = [word for word in counts if word in corpus.vocabulary]
            wanted[corpus.vocabulary.encode(known)] = True
        wanted &= corpus.counts > 0
        wanted[BOUNDARY] = False
        if not wanted.any():
            raise ValueError(f"no word occurs min_count={self.min_count} times; lower it")
        spellings = map(corpus.vocabulary._table.word, np.flatnonzero(wanted).tolist())
        counts.update(dict(zip(spellings, corpus.counts[wanted].tolist(), strict=True)))
        words = sorted(counts, key=counts.__getitem__, reverse=True)
        return words, np.array([counts[word] for word in words], np.int64)

    def _run_epochs(self, trainer: core.Trainer, corpus: Corpus) -> list[float]:
        largest_before = trainer.largest_input()
        cbow = self.architecture == "cbow"
        scores = scores_per_use(cbow, self.hierarchical, self.window, self.negative)
        epochs = Epochs(self, trainer, corpus, scores)
        losses = epochs.losses
        with Bar("word2vec", epochs.tokens_left(self.epochs), self.progress) as bar:
            for epoch in range(len(losses), self.epochs):
                epochs.train_one(bar)
                # A high loss alone may mean only that a new text is unlike the earlier ones.
                if (
                    trainer.loss > 2 * trainer.untrained_loss
                    and trainer.largest_input() > 2 * largest_before
                ):
                    raise ValueError(
                        f"training diverged in epoch {epoch + 1}: the loss is {trainer.loss:.3g}, "
                        f"and {trainer.untrained_loss:.3g} without training; "
                        f"lower learning_rate from {self.learning_rate}"
                    )
        if all(map(math.isnan, losses)):
            raise ValueError(
                "there was nothing to learn from: no line kept two words after "
                f"min_count={self.min_count} and sample={self.sample}; give a sentence a line, "
                "and for a very small text set min_count=1 and sample=0"
            )
        epochs.save_last()
        return losses

    def info(self) -> dict[str, Any]:
        trained = self._require_trained()
        params = self._saved_params()
        if isinstance(params["freeze"], list):
            params["freeze"] = len(params["freeze"])
        return {
            "kind": self.kind,
            "words": len(trained.vectors),
            **params,
            "tokens": int(trained.counts.sum()),
            "loss": [loss for loss in trained.losses if not math.isnan(loss)][-1],
        }

    def _saved_params(self) -> dict[str, Any]:
        """A file holds what the pretrained vectors gave, and not them."""
        params = super()._saved_params() | {"subwords": self._subword_lengths()}
        del params["pretrained"]
        if isinstance(self.freeze, Collection):
            params["freeze"] = sorted(
                spelling(word) for word in self.freeze if word in self.vectors
            )
        elif self.freeze and self.pretrained is not None:
            params["freeze"] = [word for word in self.vectors if word in self.pretrained]
        return params

    def _deciding_params(self) -> dict[str, Any]:
        params = super()._saved_params() | {"subwords": self._subword_lengths(), "pretrained": None}
        if isinstance(self.freeze, Collection):
            params["freeze"] = sorted(map(spelling, self.freeze))
        return params

    def _to_state(self) -> State:
        trained = self._require_trained()
        return {
            "params": self._saved_params(),
            "text": trained.tokenizer.to_state(),
            "vectors": trained.vectors._to_state(),
            "outputs": trained.outputs,
            "counts": trained.counts,
            "losses": np.array(trained.losses),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        vectors = vectors_from_state(state["vectors"])
        outputs, counts = state["outputs"], state["counts"]
        if outputs.shape != vectors.matrix.shape or counts.shape != (len(vectors),):
            raise ValueError(
                f"vectors of shape {vectors.matrix.shape} cannot have outputs of shape "
                f"{outputs.shape} and counts of shape {counts.shape}"
            )
        model = cls(**state["params"])
        tokenizer, losses = Tokenizer.from_state(state["text"]), tuple(state["losses"].tolist())
        model._trained = _Trained(vectors, outputs, counts, tokenizer, losses)
        return model
