"""How far two ARPA files of one model are apart."""

import math
from pathlib import Path


def compare(ours: Path, theirs: Path) -> dict[str, float]:
    """The largest differences, in log10. Raises unless the files have the same n-grams.

    It reorders the unigrams of `ours`, so that both files load as tries of one layout.
    """
    import numpy as np

    import nextword as nw

    start, lines = _unigrams(ours)
    with ours.open("r+b") as file:
        file.seek(start)
        file.writelines(lines[word] for word in _unigrams(theirs)[1])
    log_prob = backoff = 0.0
    for a, b in zip(*(nw.load(path)._trie.levels() for path in (ours, theirs)), strict=True):
        np.testing.assert_array_equal(a["symbols"], b["symbols"])
        log_prob = np.abs(a["log_probs"] - b["log_probs"]).max(initial=log_prob)
        if "contexts" in a:
            np.testing.assert_array_equal(a["contexts"][:, 0], b["contexts"][:, 0])
            first, second = (level["contexts"].view(np.float32)[:, 1] for level in (a, b))
            backoff = np.abs(first - second).max(initial=backoff)
    return {"log_prob_error": log_prob / math.log(10), "backoff_error": backoff / math.log(10)}


def _unigrams(path: Path) -> tuple[int, dict[bytes, bytes]]:
    """Where the 1-grams start, and each word's line."""
    with path.open("rb") as file:
        while file.readline() != b"\\1-grams:\n":
            pass
        return file.tell(), {line.split()[1]: line for line in iter(file.readline, b"\n")}
