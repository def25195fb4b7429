"""What the models that learn from a corpus share: the choice of their vocabulary."""

import dataclasses
from collections.abc import Collection, Set
from typing import Any

from nextword.estimator import not_fitted, setting
from nextword.lm.interface import LanguageModel
from nextword.text import Corpus, Text, Token, Vocabulary
from nextword.text.corpus import as_corpus, require_words


class _VocabularyField:
    """`vocabulary=` takes the words to use, and `.vocabulary` gives those of the trained model."""

    def __get__(self, model: LanguageModel | None, owner: Any = None) -> Vocabulary:
        if model is None:
            return None  # type: ignore[return-value]  # dataclasses ask the class for the default
        if model._vocabulary is None:
            raise not_fitted(model)
        return model._vocabulary

    def __set__(self, model: LanguageModel, words: Collection[Token] | None) -> None:
        if words is not None and (isinstance(words, str) or not isinstance(words, Collection)):
            raise TypeError(f"vocabulary must be a Vocabulary or a list of words, not {words!r}")
        vars(model)["vocabulary"] = words


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class TrainableLM(LanguageModel):
    """A model trained on a corpus. Words outside its vocabulary are read as `<unk>`."""

    min_count: int = setting(1, "Keep only the words seen this often.", at_least=1)
    max_vocab: int | None = setting(
        None, "Keep only this many of the commonest words, <unk> and </s> included.", at_least=3
    )
    vocabulary: _VocabularyField = _VocabularyField()

    def _training_corpus(self, text: Text) -> Corpus:
        """Reads the text, and gives it in the ids of the vocabulary that the settings choose."""
        corpus = require_words(as_corpus(text, None, self.threads, self.progress), "training text")
        words = vars(self)["vocabulary"]
        if words is None:
            vocabulary = corpus.choose_vocabulary(self.min_count, self.max_vocab)
            if len(vocabulary) == 2 < len(corpus.vocabulary):
                raise ValueError(f"no word occurs min_count={self.min_count} times; lower it")
        elif isinstance(words, Vocabulary):
            vocabulary = words
        else:
            ordered = sorted(words, key=str) if isinstance(words, Set) else words
            vocabulary = Vocabulary(corpus.settings.words(ordered))
        return corpus.over(vocabulary, self.threads)
