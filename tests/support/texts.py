"""Small texts from a toy grammar, which any model can learn in a moment."""

import random

from support.tagged import conllu, tagged

_SUBJECTS = ["the cat", "the dog", "a bird", "my old friend", "the king", "the queen"]
_VERBS = ["sat on", "looked at", "went to", "ran from", "likes"]
_PLACES = ["the mat", "the house", "a tree", "the river", "the caf\xe9"]


def sentences(count, seed=0):
    """Sentences, of which about one in ten ends with a rare word."""
    choose = random.Random(seed).choice
    endings = [""] * 900 + [f" w{i}" for i in range(100)]
    return [
        f"{choose(_SUBJECTS)} {choose(_VERBS)} {choose(_PLACES)}{choose(endings)}"
        for _ in range(count)
    ]


def write_texts(folder):
    """Writes train, valid and test, each as .txt and as .conllu."""
    for seed, (name, count) in enumerate({"train": 400, "valid": 50, "test": 50}.items()):
        (folder / f"{name}.txt").write_text("\n".join([*sentences(count, seed), ""]), "utf-8")
        (folder / f"{name}.conllu").write_text(conllu(tagged(count // 2, seed)), "utf-8")
