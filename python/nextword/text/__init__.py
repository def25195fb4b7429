"""From text to word ids."""

from nextword.text.conll import read_conll
from nextword.text.corpus import Corpus, Text
from nextword.text.tokenizer import Sentence, Token, Tokenizer
from nextword.text.vocabulary import BOUNDARY, UNKNOWN, Vocabulary

__all__ = [
    "BOUNDARY",
    "UNKNOWN",
    "Corpus",
    "Sentence",
    "Text",
    "Token",
    "Tokenizer",
    "Vocabulary",
    "read_conll",
]
