"""A toy language pair: the translation of a sentence is its words in capitals, last first."""

from support.texts import sentences


def translated(sentence):
    return " ".join(reversed(sentence.upper().split()))


def pairs(count, seed=0):
    source = sentences(count, seed)
    return source, [translated(line) for line in source]


def write_translations(folder):
    """Writes NAME.target beside each NAME.txt of `write_texts`."""
    for name in ("train", "valid", "test"):
        lines = (folder / f"{name}.txt").read_text("utf-8").splitlines()
        (folder / f"{name}.target").write_text(
            "".join(f"{translated(s)}\n" for s in lines), "utf-8"
        )
