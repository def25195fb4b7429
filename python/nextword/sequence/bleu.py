"""BLEU (Papineni et al. 2002), as sacrebleu computes it."""

from collections.abc import Sequence

try:
    from sacrebleu.metrics.bleu import BLEU
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'BLEU needs sacrebleu: pip install "nextword[bleu]"', name=error.name
    ) from error


def bleu(translations: Sequence[str], references: Sequence[str]) -> float:
    """From 0 to 100, over the words between spaces."""
    return float(BLEU(tokenize="none", force=True).corpus_score(translations, [references]).score)
