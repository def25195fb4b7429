"""What every reader does with a file that is saved in another way, or is not its kind of file."""

import gzip

import pytest

import nextword as nw
from nextword.vectors import Bilingual

WORDS = nw.WordVectors(["a", "b", "c", "caf\xe9"], [[1, 0], [2, 1], [1, 3], [-1, 2]])
ARPA = "\\data\\\nngram 1=4\n\n\\1-grams:\n-1 </s>\n-1 <s>\n-1 <unk>\n-.2 caf\xe9\n\n\\end\\\n"

READERS = {
    "text": ("a b\ncaf\xe9 c\n", lambda path: nw.NgramLM().fit(path).log_prob("caf\xe9 c")),
    "arpa": (ARPA, lambda path: nw.load(path).log_prob("caf\xe9")),
    "vectors": ("a 1 2\ncaf\xe9 3 4\n", lambda path: [*nw.WordVectors.from_word2vec(path)]),
    "conll": ("a X\ncaf\xe9 Y\n", nw.read_conll),
    "similarity": ("a b 1\ncaf\xe9 b 2\nc b 4\n", WORDS.evaluate_similarity),
    "analogies": ("a b c a\na b c caf\xe9\n", WORDS.evaluate_analogies),
    "dictionary": ("a b\ncaf\xe9 caf\xe9\n", Bilingual(WORDS, WORDS).evaluate),
}
HARMLESS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "tabs": lambda text: text.replace(" ", "\t"),
    "blank rows": lambda text: f"\n{text}\n\n",
}
FAULTS = {
    "encoding": (lambda text: text.encode("cp1252"), r"line 2.*encoding=|not UTF-8; convert"),
    "binary": (lambda text: b"\x7fELF\2\1\1\0\0\0" * 9, "binary|nor an ARPA file"),
    "empty": (lambda text: b"", "empty|holds no|has no"),
    "cut archive": (lambda text: gzip.compress(text.encode())[:-12], "cut short"),
}


@pytest.mark.filterwarnings("ignore:.*does not end with a line break")
@pytest.mark.parametrize("change", HARMLESS)
@pytest.mark.parametrize("reader", READERS)
def test_a_harmless_difference_gives_the_same_result(reader, change, tmp_path):
    text, read = READERS[reader]
    (tmp_path / "clean").write_bytes(text.encode())
    (tmp_path / "other").write_bytes(HARMLESS[change](text).encode())
    assert read(tmp_path / "other") == read(tmp_path / "clean")


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("reader", READERS)
def test_a_fault_is_named_with_its_file(reader, fault, tmp_path):
    (text, read), (spoil, cause) = READERS[reader], FAULTS[fault]
    (tmp_path / "spoilt").write_bytes(spoil(text))
    with pytest.raises(ValueError, match=rf"spoilt\b.*({cause})|training text is empty"):
        read(tmp_path / "spoilt")


@pytest.mark.parametrize("reader", READERS)
def test_a_folder_is_named(reader, tmp_path):
    with pytest.raises(IsADirectoryError, match=tmp_path.name):
        READERS[reader][1](tmp_path)


@pytest.mark.parametrize("reader", ["conll", "similarity", "analogies"])
def test_the_remedy_for_another_encoding_works(reader, tmp_path):
    text, read = READERS[reader]
    (tmp_path / "clean").write_bytes(text.encode())
    (tmp_path / "other").write_bytes(text.encode("cp1252"))
    assert read(tmp_path / "other", encoding="cp1252") == read(tmp_path / "clean")


def test_a_spreadsheets_quotes_are_not_taken_for_part_of_the_words(tmp_path):
    (tmp_path / "quoted").write_text('"a"\t"X"\n"b"\t"Y"\n')
    with pytest.raises(ValueError, match="every tag in quotation marks"):
        nw.read_conll(tmp_path / "quoted")
