"""What `nextword compare` prints."""

from collections import Counter

from nextword.cli.compare.contest import Entry, Row
from nextword.lm import LanguageModel, Mixture
from nextword.text import Corpus
from nextword.vectors import WordVectors

_COLUMNS = ["model", "perplexity", "training s", "scoring tokens/s", "size MB"]
_EXAMPLES = 3
_FUNCTION_WORDS = 30  # about so many of the commonest words have no telling neighbours


def heading(source: str, facts: dict[str, int]) -> str:
    return (
        f"{source}: {facts['train_tokens']:,} training, {facts['valid_tokens']:,} validation "
        f"and {facts['test_tokens']:,} test tokens\n"
        f"One vocabulary of {facts['vocabulary_size']:,} words; "
        f"{facts['oov'] / facts['test_tokens']:.1%} of the test tokens are <unk>"
    )


def table(rows: list[Row]) -> str:
    cells = [_COLUMNS] + [
        [
            row.model,
            "-" if row.perplexity is None else f"{row.perplexity:.2f}",
            f"{row.training_seconds:.3f}",
            "-" if row.tokens_per_second is None else f"{row.tokens_per_second:,.0f}",
            f"{row.file_bytes / 1e6:.2f}",
        ]
        for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "   ".join([name.ljust(first), *map(str.rjust, figures, widths)])
        for name, *figures in cells
    )


def predictions(entry: Entry[LanguageModel], test: Corpus, seed: int) -> str:
    """The words after the test text's commonest openings, and a sampled sentence."""
    model, join = entry.model, test.settings.join
    openings = Counter(tuple(words[:2]) for words in test if words and "<unk>" not in words[:2])
    weights = ""
    if isinstance(model, Mixture):
        weights = f" (weights {', '.join(f'{w:.2f}' for w in model.info()['weights'])})"
    lines = [f"Next words, by {entry.name}{weights}"]
    for opening, _ in openings.most_common(_EXAMPLES) or [((), 0)]:
        likeliest = ", ".join(f"{word} {p:.2f}" for word, p in model.next_words(opening, k=5))
        lines.append(f"  {join(opening)} ...  {likeliest}")
    return "\n".join([*lines, "", "A sample", f"  {model.generate(temperature=0.8, seed=seed)}"])


def neighbours(entry: Entry[WordVectors]) -> str:
    """The neighbours of some common words, the longer ones first."""
    words = [word for word in entry.model.words if word != "<unk>"]
    common = words[_FUNCTION_WORDS : 3 * _FUNCTION_WORDS] or words
    lines = [
        f"  {word}:  {', '.join(near for near, _ in entry.model.most_similar(word, k=5))}"
        for word in sorted(common, key=len, reverse=True)[:_EXAMPLES]
    ]
    return "\n".join(["Neighbours", *lines])
