import gzip

import pytest

import nextword as nw
from nextword.text import conll

CONLLU = """\
# sent_id = 1
# text = I don't
1\tI\tI\tPRON\tPRP\t_\t2\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\tVBP\t_\t0\troot\t_\t_
3\tn't\tnot\tPART\tRB\t_\t2\tadvmod\t_\t_
3.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_

1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_
2\t10 000\t10 000\tNUM\tCD\t_\t1\tnummod\t_\t_
"""
WORDS = [["I", "do", "n't"], ["#", "10 000"]]
UPOS = [["PRON", "AUX", "PART"], ["SYM", "NUM"]]
PAIRS = [(["EU", "#", "1"], ["B-ORG", "O", "O"]), (["#win", "caf\xe9"], ["O", "B-LOC"])]
PLAIN = "EU B-ORG\n# O\n1 O\n\n#win O\ncaf\xe9 B-LOC\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **how):
        (tmp_path / "f").write_bytes(content.encode() if isinstance(content, str) else content)
        return nw.read_conll(tmp_path / "f", **how)

    return read


def test_conllu_gives_syntactic_words_and_universal_tags(read):
    assert read(CONLLU) == list(zip(WORDS, UPOS, strict=True))


@pytest.mark.parametrize("column", ["xpos", "XPOS", 4, -6])
def test_columns_are_chosen_by_name_or_place(read, column):
    first = read(CONLLU, word_column="lemma", tag_column=column)[0]
    assert (first.words, first.tags) == (["I", "do", "not"], ["PRP", "VBP", "RB"])


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", " \t "),
        PLAIN.replace(" ", "  NN "),
        PLAIN.replace("\n", " \t\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n\n", "\n\n\n# id = 2\n"),
        "\ufeff\n\n" + PLAIN,
        "-DOCSTART- -X- -X- O\n\n" + PLAIN,
        "# a note on the file\nWord Tag\n" + PLAIN,
        "NER Token\nB-ORG EU\nO #\nO 1\n\nO #win\nB-LOC caf\xe9",
        "1 EU B-ORG\n2 # O\n3 1 O\n\n1 #win O\n2 caf\xe9 B-LOC\n",
        "0 EU B-ORG\n1 # O\n2 1 O\n\n0 #win O\n1 caf\xe9 B-LOC\n",
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
)
def test_column_files_as_people_save_them(read, content):
    assert read(content) == PAIRS


@pytest.mark.parametrize(
    ("second", "words"), [("1 a X\n2 b Y", [["Hi"], ["a", "b"]]), ("a N X", [["1"], ["a"]])]
)
def test_after_one_word_the_next_sentence_shows_whether_lines_are_numbered(read, second, words):
    assert [each.words for each in read(f"1 Hi X\n\n# id = 2\n{second}\n\n")] == words


def test_a_first_sentence_of_one_numbered_word(read):
    assert read("1 Hi X\n\n1 a X\n2 b Y")[0].words == ["Hi"]


def test_a_file_that_lost_its_blank_lines_is_refused(read):
    with pytest.raises(ValueError, match="3,000 words and no blank line"):
        read("a X\n" * 3000)


def test_another_encoding(read):
    assert read(PLAIN.encode("utf-16"), encoding="utf-16") == PAIRS


def test_a_sentence_may_span_blocks():
    blocks = CONLLU.encode().splitlines(keepends=True)
    found = [
        [row[1] for row in layout.rows(paragraph).values()]
        for layout, group in conll.laid_out("f", blocks)
        for paragraph in group
    ]
    assert found == WORDS


@pytest.mark.parametrize(
    ("content", "how", "message"),
    [
        ("", {}, "holds no tagged words"),
        ("a,X\nb,Y\n", {}, "both in column 0 of 1; it needs a word and a tag"),
        (
            "a X\nNew York Y\n",
            {},
            "line 2, has 3 columns between spaces where the first word has 2",
        ),
        ("a\tX\n\n\tY\n", {}, "line 3, has 1 columns between tabs"),
        (PLAIN, {"tag_column": 2}, "no tag column 2; give a place from 0 to 1"),
        (CONLLU, {"tag_column": "pos"}, "no tag column 'pos'; .* or one of id, form"),
        (CONLLU, {"tag_column": "feats"}, "only _ in column 5"),
        (CONLLU.replace("\n\n", "\n"), {}, "line 8, starts with '1' where word 4 belongs"),
        (CONLLU.replace("\n3\t", "\n\n3\t"), {}, "line 7, starts with '3' where word 1 belongs"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(read, content, how, message):
    with pytest.raises(ValueError, match=message):
        read(content, **how)


@pytest.mark.external
@pytest.mark.parametrize("name", ["ewt_empty_nodes", "ewt_multiword"])
def test_against_the_conllu_package(data, name):
    path = data / "formats" / "conllu" / f"{name}.conllu"
    parsed = pytest.importorskip("conllu").parse(path.read_text("utf-8"))
    words = [[token for token in each if isinstance(token["id"], int)] for each in parsed]
    assert nw.read_conll(path) == [([t["form"] for t in s], [t["upos"] for t in s]) for s in words]
