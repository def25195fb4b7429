import math

import numpy as np
import pytest

import nextword as nw
from nextword.reference.ngram import SMOOTHERS
from support import arpa
from support.random_text import random_sentences

TRAIN, TEST = random_sentences(0, 300, 40), random_sentences(1, 60, 44)
SETTINGS = [{"smoothing": name, "order": 3} for name in SMOOTHERS] + [
    {"order": 1},
    {"order": 2},
    {"order": 6, "prune": [1, 1, 2]},
    {"order": 4, "prune": [0, 0, 0, 1000]},
]


def assert_scores(scores, model):
    """Zero is written as 10^-99."""
    expected = model.token_log_probs(TRAIN + TEST)
    possible = np.isfinite(expected)
    np.testing.assert_allclose(scores[possible], expected[possible], atol=1e-5)
    assert np.all(scores[~possible] < -98 * math.log(10))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.arpa"


def test_the_layout(path):
    nw.NgramLM(order=2, smoothing="mle").fit(["a"]).to_arpa(path)
    head, _, bigrams = path.read_text().partition("\\2-grams:\n")
    assert head == (
        "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n"
        "-99\t<unk>\t0\n0\t<s>\t-99\n-0.30103\t</s>\t0\n-0.30103\ta\t-99\n\n"
    )
    assert sorted(bigrams.split("\n")) == ["", "", "0\t<s> a", "0\ta </s>", "\\end\\"]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_file_gives_the_models_scores(settings, path):
    model = nw.NgramLM(**settings).fit(TRAIN)
    model.to_arpa(path)
    assert_scores(arpa.token_log_probs(arpa.parse(path.read_text()), TRAIN + TEST), model)
    again = nw.load(path)
    assert_scores(again.token_log_probs(TRAIN + TEST), model)
    assert again.vocabulary == model.vocabulary
    assert again.info()["ngrams"] == model.info()["ngrams"]


def derived_models():
    model = nw.NgramLM(order=4).fit(TRAIN)
    merged = nw.NgramLM.from_mixture(nw.Mixture([model, nw.NgramLM(order=2).fit(TEST)]))
    return [model.pruned(size=600), model.quantised(), merged]


def test_pruned_quantised_and_merged_models(path):
    for model in derived_models():
        model.to_arpa(path)
        assert_scores(arpa.token_log_probs(arpa.parse(path.read_text()), TRAIN + TEST), model)


def test_numbers_keep_seven_decimals(path):
    random = np.random.default_rng(0)
    values = np.concatenate([-(10 ** random.uniform(-9, 3, 3000)), [0, -1, -9.9, -10, -1e30]])
    ngrams = {(f"w{i}",): (value, -value) for i, value in enumerate(values.tolist())}
    ngrams |= {("<unk>",): (-1, 0), ("<s>",): (-99, 0), ("</s>",): (-1, 0), ("w0", "w1"): (-1, 0)}
    path.write_text(arpa.render(ngrams))
    nw.load(path).to_arpa(path)
    written = arpa.parse(path.read_text())
    assert written.keys() == ngrams.keys()
    np.testing.assert_allclose([written[g] for g in ngrams], list(ngrams.values()), 2e-7, 5e-8)


def test_the_bytes_do_not_depend_on_the_threads(path):
    text = [[w * 3 for w in sentence] for sentence in random_sentences(0, 20_000, 20_000, 20)]
    model = nw.NgramLM(order=3, threads=1).fit(text)
    model.to_arpa(path)
    first = path.read_bytes()
    model.set_params(threads=3).to_arpa(path)
    assert path.read_bytes() == first
    scores = nw.load(path).token_log_probs(text)
    np.testing.assert_allclose(scores, model.token_log_probs(text), atol=1e-5)


@pytest.mark.parametrize(
    ("suffix", "magic"), [("gz", b"\x1f"), ("bz2", b"BZ"), ("xz", b"\xfd"), ("zst", b"(")]
)
def test_compressed_files(suffix, magic, tmp_path):
    path, model = tmp_path / f"model.arpa.{suffix}", nw.NgramLM().fit(TRAIN)
    model.to_arpa(path)
    assert path.read_bytes().startswith(magic)
    assert_scores(nw.load(path).token_log_probs(TRAIN + TEST), model)


def test_a_word_with_a_space_is_refused_and_the_old_file_kept(path):
    path.write_text("old")
    with pytest.raises(ValueError, match="the word 'new york' cannot stand in an ARPA file"):
        nw.NgramLM().fit([["in", "new york"]]).to_arpa(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.external
def test_kenlm_loads_the_file_and_gives_our_scores(path):
    kenlm = pytest.importorskip("kenlm")
    for model in [nw.NgramLM(**settings).fit(TRAIN) for settings in SETTINGS] + derived_models():
        model.to_arpa(path)
        full_scores = kenlm.Model(str(path)).full_scores
        scores = [score for words in TRAIN + TEST for score, *_ in full_scores(" ".join(words))]
        assert_scores(np.array(scores) * math.log(10), model)
