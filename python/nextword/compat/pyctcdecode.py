"""pyctcdecode's beam search through a nextword model, with no need of the `kenlm` package."""

import os
from collections.abc import Collection

import pyctcdecode
from pyctcdecode import constants
from pyctcdecode.alphabet import verify_alphabet_coverage
from pyctcdecode.language_model import load_unigram_set_from_arpa

from nextword.compat.kenlm import Model, State
from nextword.files import FilePath
from nextword.lm import NgramLM


class LanguageModel(pyctcdecode.LanguageModel):  # type: ignore[misc]
    """Takes a `nextword.compat.kenlm.Model`. It replaces the two methods that make states."""

    def get_start_state(self) -> State:
        state = State()
        if self.score_boundary:
            self._kenlm_model.BeginSentenceWrite(state)
        return state

    def score(
        self, prev_state: State, word: str, is_last_word: bool = False
    ) -> tuple[float, State]:
        model, after = self._kenlm_model, State()
        log10_prob = model.BaseScore(prev_state, word, after)
        if word not in (self._unigram_set or model):
            log10_prob += self.unk_score_offset
        if is_last_word and self.score_boundary:
            log10_prob += model.BaseScore(after, "</s>", State())
        return self.alpha * log10_prob * constants.LOG_BASE_CHANGE_FACTOR + self.beta, after


def build_ctcdecoder(
    labels: list[str],
    kenlm_model_path: FilePath | NgramLM | None = None,
    unigrams: Collection[str] | None = None,
    alpha: float = constants.DEFAULT_ALPHA,
    beta: float = constants.DEFAULT_BETA,
    unk_score_offset: float = constants.DEFAULT_UNK_LOGP_OFFSET,
    lm_score_boundary: bool = constants.DEFAULT_SCORE_LM_BOUNDARY,
) -> pyctcdecode.BeamSearchDecoderCTC:
    """pyctcdecode's function of this name, for anything that `compat.kenlm.Model` takes.

    Without `unigrams`, those of a .arpa file are read as pyctcdecode reads them, and any other
    model gives its vocabulary.
    """
    alphabet = pyctcdecode.Alphabet.build_alphabet(labels)
    if kenlm_model_path is None:
        return pyctcdecode.BeamSearchDecoderCTC(alphabet)
    model = Model(kenlm_model_path)
    if unigrams is None:
        path = os.fsdecode(model.path)
        unigrams = load_unigram_set_from_arpa(path) if path.endswith(".arpa") else model.vocabulary
    verify_alphabet_coverage(alphabet, unigrams)
    scorer = LanguageModel(model, unigrams, alpha, beta, unk_score_offset, lm_score_boundary)
    return pyctcdecode.BeamSearchDecoderCTC(alphabet, scorer)
