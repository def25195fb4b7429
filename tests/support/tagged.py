"""Tagged sentences from a toy grammar, in which a tag follows from the spelling or the context."""

import random

_STEMS = ["walk", "talk", "jump", "paint", "climb", "cook", "lift", "pull", "kick", "push"]


def tagged(count, seed=0, stems=_STEMS):
    """Pairs of words and tags. A bare stem is a noun after "the", and a verb after "to"."""
    choose = random.Random(seed).choice

    def phrase():
        stem = choose(stems)
        return choose(
            [
                [("the", "DET"), (stem, "NOUN")],
                [("to", "PART"), (stem, "VERB")],
                [(f"{stem}ly", "ADV")],
                [(stem.title(), "PROPN")],
            ]
        )

    sentences = [[p for _ in range(choose(range(1, 6))) for p in phrase()] for _ in range(count)]
    return [([word for word, _ in s], [tag for _, tag in s]) for s in sentences]


def conllu(sentences):
    """The text of a CoNLL-U file, whose xpos is the tag in lower case."""
    lines = []
    for words, tags in sentences:
        lines.append(f"# text = {' '.join(words)}")
        for i, (word, tag) in enumerate(zip(words, tags, strict=True), 1):
            lines.append("\t".join([str(i), word, "_", tag, tag.lower(), *"_____"]))
        lines.append("")
    return "\n".join([*lines, ""])
