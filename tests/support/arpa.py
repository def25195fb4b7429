"""ARPA files as dictionaries, and the textbook's back-off rule over them."""

import math

import numpy as np


def parse(text):
    """{n-gram: (log10 probability, back-off)} from a file as lmplz writes it."""
    rows = [[*line.split("\t"), 0] for line in text.split("\n") if "\t" in line]
    return {tuple(row[1].split(" ")): (float(row[0]), float(row[2])) for row in rows}


def render(ngrams):
    """The inverse of `parse`. A back-off of 0 is left out."""
    sections = [[] for _ in range(max(map(len, ngrams)))]
    for ngram, (log_prob, backoff) in ngrams.items():
        fields = [log_prob, " ".join(ngram), *([backoff] if backoff else [])]
        sections[len(ngram) - 1].append("\t".join(map(str, fields)))
    lines = ["\\data\\", *(f"ngram {n}={len(s)}" for n, s in enumerate(sections, 1))]
    for n, section in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:", *section]
    return "\n".join([*lines, "", "\\end\\", ""])


def log10_prob(ngrams, ngram):
    if ngram in ngrams:
        return ngrams[ngram][0]
    return ngrams.get(ngram[:-1], (0, 0))[1] + log10_prob(ngrams, ngram[1:])


def token_log_probs(ngrams, sentences):
    """In natural logarithms, as `LanguageModel.token_log_probs` gives them."""
    order, scores = max(map(len, ngrams)), []
    for sentence in sentences:
        words = ("<s>", *(w if (w,) in ngrams else "<unk>" for w in sentence), "</s>")
        for end in range(2, len(words) + 1):
            scores.append(log10_prob(ngrams, words[max(end - order, 0) : end]))
    return np.array(scores) * math.log(10)


def random_ngrams(seed, sentences, order, kept=1.0):
    """Random values for the sentences' n-grams, shuffled. A share of the longer ones is `kept`."""
    random = np.random.default_rng(seed)
    padded = [("<s>", *sentence, "</s>") for sentence in sentences]
    found = {s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s))}
    listed = sorted(found | {("<unk>",)})
    values = np.round(random.uniform([-6, -2], [0, 0.5], (len(listed), 2)), 6).tolist()
    return {
        listed[i]: (values[i][0], values[i][1] if len(listed[i]) < order else 0)
        for i in random.permutation(len(listed))
        if len(listed[i]) == 1 or random.random() < kept
    }
