import math

import numpy as np
import pytest

import nextword as nw
from nextword.vectors.ratings import read_rated_pairs

ROYALS = {
    "man": [1, 0, 0],
    "woman": [0, 1, 0],
    "king": [1, 0, 1],
    "Queen": [0, 1, 1],
    "apple": [0, 0, -1],
    "WOMAN": [-0.3, 1, 0.7],  # the nearest to the first answer, but a word of the question
}
QUESTIONS = """\
: family
Man Woman King Queen
man woman king apple
: places
paris france rome italy
"""
PAIRS = "man\tking\t9\nman\twoman\t2.5\nking\tqueen\t2.5\nking\tapple\t1\nman\tmoon\t3\n"


def table(header, row):
    """The same pairs in another layout."""
    return "".join([f"{header}\n", *(row.format(*p.split()) + "\n" for p in PAIRS.splitlines())])


@pytest.fixture
def royals():
    return nw.WordVectors(ROYALS, list(ROYALS.values()))


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "test").write_bytes(text.encode())
        return tmp_path / "test"

    return file


@pytest.mark.parametrize(
    "text", [QUESTIONS, "\ufeff# note\n" + QUESTIONS.replace("\n", "\r\n\r\n")]
)
def test_analogies_by_hand(royals, file, text):
    result = royals.evaluate_analogies(file(text))
    assert (result.accuracy, result.coverage) == (0.5, 2 / 3)
    assert str(result) == "accuracy 50.0% on 2 of 3 questions"
    assert result.missing == ("paris", "france", "rome", "italy")
    assert result.sections["family"].coverage == 1
    assert math.isnan(result.sections["places"].accuracy)
    assert royals.evaluate_analogies(file(text), restrict_vocab=4).accuracy == 1


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.upper().replace("\n", "\r\n"),
        "Ratings\n\nWord 1,Word 2,Human (mean)\n" + PAIRS.replace("\t", ",") + ",,\n",
        "Ratings for 2024\nw1;w2;score\n" + PAIRS.replace("\t", ";").replace(".", ","),
        PAIRS.replace("\t", "  "),
        PAIRS.replace("man\tking", '"man"\t"king"'),
        table("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)", "{0}\t{1}\tN\t{2}\t1\t2"),
        table("Word 1,Word 2,Human (mean),1,2", "{0},{1},{2},7,"),
        table(",score,left,right", "7,{2},{0},{1}"),
        table("agreement;term_b;term_a", "{2};{1};{0}"),
        table('w1,w2,sim,"my\nnote"', '{0},{1},{2},"see\n\n# or\nman,king,0,"'),
        table('# a "note', '"{0}\r\n",{1},{2}'),
        table("", '1\t{0}\tn\t{1}\tn\t" a <b> {0} </b>\t" <b> {1} </b> "\t{2}' + "\t0" * 10),
    ],
)
def test_similarity_by_hand(royals, file, text):
    result = royals.evaluate_similarity(file(text))
    # The cosines rank 4, 2, 3, 1, and the ratings 4, 2.5, 2.5, 1.
    assert result.spearman == pytest.approx(4.5 / math.sqrt(5 * 4.5))
    cosines = [0.5**0.5, 0, 0.5, -(0.5**0.5)]
    assert result.pearson == pytest.approx(np.corrcoef(cosines, [9, 2.5, 2.5, 1])[0, 1])
    assert (result.coverage, result.missing) == (0.8, ("moon",))


def test_columns_by_name_or_place(royals, file):
    expected = royals.evaluate_similarity(file(PAIRS))
    path = file(table("Left\tWord 2\tsimilarity\trelatedness", "{0}\t{1}\t0\t{2}"))
    for columns in [("left", "Word 2", "Relatedness"), (0, 1, 3), (0, 1, "relatedness")]:
        assert royals.evaluate_similarity(path, columns=columns) == expected
    for columns in [(0, 1), (0, 0, 3), (0, 1, -1), "abc"]:
        with pytest.raises(ValueError, match="three different names or places"):
            royals.evaluate_similarity(path, columns=columns)
    with pytest.raises(ValueError, match=r"no line .* in the columns \(0, 1, .mean.\)"):
        royals.evaluate_similarity(path, columns=(0, 1, "mean"))


@pytest.mark.parametrize(
    ("test", "text", "message"),
    [
        ("analogies", QUESTIONS + "a b c\n", "line 6 .* is not four words"),
        ("analogies", "a b c d\n", "none of the 1 questions"),
        ("analogies", "", "is empty"),
        ("similarity", PAIRS + "man\tking\thigh\n", "line 6 .* is not two words and a rating"),
        ("similarity", PAIRS.replace("\n", "\tx\n"), "man.*no line of two words and a rating"),
        ("similarity", table("w1,w2,similarity,relatedness", "{0},{1},{2},1"), "give columns="),
        ("similarity", table("w1,w2,sim", "{0},{1},{2}").replace(".", ","), "line 3 "),
        ("similarity", table("w1,w2,sim,sd", "{0},{1},{2},1").replace("9", ""), "line 2 "),
        ("similarity", PAIRS.replace("\t", ",").replace("king,q", '"king,q'), "line 3 "),
        ("similarity", "man\tking\tn/a\n" + PAIRS, "line 1 .* is not two words and a rating"),
        ("similarity", "man\tking\tabout 9\n" + PAIRS, "line 1 .* is not two words and a rating"),
        ("similarity", "man\tking\t\n" + PAIRS, "line 1 .* is not two words and a rating"),
        ("similarity", "man king 1\n", "needs two pairs"),
    ],
)
def test_bad_files(royals, file, test, text, message):
    with pytest.raises(ValueError, match=message):
        getattr(royals, f"evaluate_{test}")(file(text))


@pytest.mark.external
@pytest.mark.filterwarnings("ignore:Call to deprecated")  # within gensim
def test_agrees_with_gensim_on_trained_vectors(data):
    models = pytest.importorskip("gensim.models")
    ours = nw.Word2Vec(dim=48, epochs=3).fit(data / "ptb/train.txt").vectors
    theirs = models.KeyedVectors(ours.dim)
    theirs.add_vectors(ours.words, ours.matrix)

    questions, pairs = data / "wordsim/questions-words.txt", data / "wordsim/wordsim353.tsv"
    total = theirs.evaluate_word_analogies(questions, restrict_vocab=6000)[1][-1]
    result = ours.evaluate_analogies(questions, restrict_vocab=6000)
    assert result.answered == len(total["correct"]) + len(total["incorrect"])
    assert result.correct == pytest.approx(len(total["correct"]), abs=1)
    assert result.correct > 20

    pearson, spearman, unknown_percent = theirs.evaluate_word_pairs(pairs)
    rated = ours.evaluate_similarity(pairs)
    assert (rated.pearson, rated.spearman) == pytest.approx((pearson[0], spearman[0]), abs=1e-4)
    assert rated.coverage == pytest.approx(1 - unknown_percent / 100)

    expected = dict(theirs.most_similar(["king", "woman"], ["man"]))
    assert dict(ours.most_similar(["king", "woman"], ["man"])) == pytest.approx(expected, abs=1e-5)
    expected = dict(theirs.most_similar_cosmul(["king", "woman"], ["man"]))
    found = ours.most_similar(["king", "woman"], ["man"], method="3cosmul")
    assert dict(found) == pytest.approx(expected, abs=1e-5)
    for words in np.reshape(ours.words[:200], (-1, 5)).tolist():
        assert ours.odd_one_out(words) == theirs.doesnt_match(words)


@pytest.mark.external
@pytest.mark.parametrize(
    ("name", "total", "first"),
    [("simlex999.tsv", 999, ("old", "new", 1.58)), ("scws.tsv.xz", 2003, ("brazil", "nut", 1.1))],
)
def test_reads_the_published_tables(data, name, total, first):
    pairs = read_rated_pairs(data / "wordsim" / name)
    assert (len(pairs), pairs[0]) == (total, first)
