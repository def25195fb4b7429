from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from nextword.vectors import Bilingual
from nextword.vectors.parallel_text import interleave, word_pairs

RANDOM = np.random.default_rng(0)
MATRIX = RANDOM.standard_normal((60, 8))
ROTATION = np.linalg.qr(RANDOM.standard_normal((8, 8)))[0]
PAIRS = [(f"e{i}", f"f{i}") for i in range(60)]
SOURCE = nw.WordVectors([e for e, _ in PAIRS], MATRIX)
TARGET = nw.WordVectors([f for _, f in PAIRS][::-1], (MATRIX @ ROTATION)[::-1])
LINES = RANDOM.integers(60, size=(3000, 4))
TEXTS = [[[f"{tag}{i}" for i in line] for line in LINES] for tag in "ef"]


def test_a_dictionary_recovers_a_rotation(tmp_path):
    Bilingual.from_dictionary(SOURCE, TARGET, PAIRS[:20]).save(tmp_path / "both.nw")
    both = nw.load(tmp_path / "both.nw")
    np.testing.assert_allclose(both.source.matrix, both.target.matrix[::-1], atol=1e-5)
    assert both.reversed().translate("f50", 1)[0][0] == "e50"
    tried = [*PAIRS[20:], ("e20", "f0"), ("e0", "f1"), ("e1", "unknown"), ("unknown", "f2")]
    assert str(both.evaluate(tried)) == "precision 97.6% on 41 of 43 words"
    assert both.evaluate(tried, k=100).precision == 1


def test_wrong_pairs_hardly_disturb_the_map():
    wrong = [(f"e{i}", f"f{59 - i}") for i in range(0, 60, 2)]
    both = Bilingual.from_dictionary(SOURCE, TARGET, PAIRS + wrong)
    assert np.einsum("ij,ij->i", both.source.matrix, both.target.matrix[::-1]).mean() > 0.995


def test_parallel_text_recovers_a_rotation():
    both = Bilingual.from_parallel_text(SOURCE, TARGET, ["", *TEXTS[0]], ["f1", *TEXTS[1]])
    np.testing.assert_allclose(both.source.matrix, both.target.matrix[::-1], atol=1e-4)


def test_scores_are_csls():
    x, y = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (SOURCE.matrix, TARGET.matrix))
    cosines = x @ y.T
    scores = 2 * cosines[7] - np.sort(cosines[7])[-10:].mean() - np.sort(cosines, 0)[-10:].mean(0)
    words, found = zip(*Bilingual(SOURCE, TARGET).translate("e7", 60), strict=True)
    assert list(words) == [TARGET.words[i] for i in np.argsort(-scores)]
    np.testing.assert_allclose(found, np.sort(scores)[::-1], atol=1e-5)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1, max_size=5))
def test_interleaving_orders_words_by_relative_position(lengths):
    mixed = interleave(
        *(nw.Corpus([range(n) for n in side]) for side in zip(*lengths, strict=True))
    )
    for line, pair in zip(mixed, lengths, strict=True):
        sides = zip("st", pair, strict=True)
        places = [(Fraction(2 * i + 1, n), f"{tag}:{i}") for tag, n in sides for i in range(n)]
        assert line == [word for _, word in sorted(places)]


def test_joint_training_needs_no_dictionary():
    steps = np.random.default_rng(1).choice([3, 11, 19, 26, 47], (3000, 8))
    steps[:, 0] = LINES[:, 0]
    walks = steps.cumsum(axis=1) % 60
    both = Bilingual.train_jointly(walks, 59 - walks, dim=32, sample=0, threads=1)
    assert both.evaluate([(i, 59 - i) for i in range(60)]).precision > 0.9


@pytest.mark.parametrize(
    "content",
    [
        "tea thé\ncat  chat\ntea thé",
        "\ufefftea\tthe\u0301\r\n\r\n# note\r\ncat\tchat\r\n",
        '"tea","thé",\n,,\ncat, chat,\n',
        "tea;thé\ncat;chat\n",
    ],
)
def test_dictionaries_are_read_as_people_save_them(content, tmp_path):
    (tmp_path / "words").write_bytes(content.encode())
    assert word_pairs(tmp_path / "words") == [("tea", "thé"), ("cat", "chat")]


def test_errors_name_the_cause(tmp_path):
    (tmp_path / "words").write_text("e0 f0\ne1 f1 f2\n")
    for dictionary, problem in [
        (tmp_path / "words", "line 2 .* a word and one translation"),
        (PAIRS[:7], "8 dimensions needs at least as many pairs"),
        ([(f, e) for e, f in PAIRS], "source language comes first"),
        (["ab"], "holds pairs"),
    ]:
        with pytest.raises(ValueError, match=problem):
            Bilingual.from_dictionary(SOURCE, TARGET, dictionary)
    with pytest.raises(ValueError, match="source has 8 dimensions and the target 1"):
        Bilingual(SOURCE, nw.WordVectors(["a"], [[1]]))
    with pytest.raises(ValueError, match="source has 2 lines and the target 1"):
        Bilingual.train_jointly(["a", "b"], ["c"])
