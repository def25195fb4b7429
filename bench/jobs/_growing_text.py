"""Writes ten versions of a text, whose n-grams and vocabulary keep growing: SOURCE TARGET.

The 100 commonest words stay. Each other word gives way to one of about its frequency, another in
each version, and a word that occurs once gets a new spelling.
"""

import sys
from pathlib import Path

import numpy as np

import nextword as nw

VERSIONS, STEADY = 10, 100


def main(source: str, target: str) -> None:
    corpus = nw.Corpus(source)
    words, ids = list(corpus.vocabulary), np.arange(len(corpus.vocabulary))
    with Path(target).open("wb") as text:
        for version in range(VERSIONS):
            turned = np.minimum(ids - ids % VERSIONS + (ids + version) % VERSIONS, ids[-1])
            chosen = np.where(ids < STEADY, ids, turned)
            spellings = np.array([f"{words[i]} " for i in chosen], object)
            rare = (corpus.counts == 1) & (ids >= STEADY)
            spellings[rare] = [f"{words[i]}{version} " for i in ids[rare]]
            spellings[words.index("</s>")] = "\n"
            text.write("".join(spellings[corpus.ids]).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
