import copy
import csv
import itertools
import math
import pickle

import pytest

import nextword as nw
from nextword.compat import kenlm
from support import arpa
from support.random_text import random_sentences

TRAIN = random_sentences(0, 200, 20)
TEST = [" ".join(words) for words in TRAIN[:20] + random_sentences(1, 30, 23)]
ODD = [
    "",
    " w0\tw1\n",
    "<s> w0 w1 </s>",
    "w0 </s> w1 <s> w2",
    "w0 <unk>",
    "w0\xa0w1",
    "w0 w1 " * 400,
]
NGRAMS = arpa.random_ngrams(0, TRAIN, 4)
FLAGS = list(itertools.product([True, False], repeat=2))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("kenlm") / "model.arpa"
    listed = {g: (p, 0 if g[-1] == "</s>" else b) for g, (p, b) in NGRAMS.items()}
    path.write_text(arpa.render(listed))
    return path


@pytest.fixture(scope="module")
def model(path):
    return kenlm.Model(path)


def walk(module, model, words, bos=True):
    """Each word's full score, and the last state."""
    state, scores = module.State(), []
    (model.BeginSentenceWrite if bos else model.NullContextWrite)(state)
    for word in words:
        after = module.State()
        full = model.BaseFullScore(state, word, after)
        assert model.BaseScore(state, word, module.State()) == full.log_prob
        scores.append((full.log_prob, full.ngram_length, full.oov))
        state = after
    return scores, state


@pytest.mark.parametrize(("bos", "eos"), FLAGS)
def test_every_way_to_score_follows_the_back_off_rule(model, bos, eos):
    for sentence in TEST:
        given = sentence.split() + ["</s>"] * eos
        words = ("<s>",) * bos + tuple(w if (w,) in NGRAMS else "<unk>" for w in given)
        expected = []
        for end in range(bos + 1, len(words) + 1):
            ngram = words[max(end - 4, 0) : end]
            length = max(n for n in range(1, len(ngram) + 1) if ngram[-n:] in NGRAMS)
            log_prob = pytest.approx(arpa.log10_prob(NGRAMS, ngram), abs=1e-5)
            expected.append((log_prob, length, ngram[-1] == "<unk>"))
        scores = list(model.full_scores(sentence, bos, eos))
        assert scores == expected == walk(kenlm, model, given, bos)[0]
        total = model.score(eos=eos, sentence=sentence.encode(), bos=bos)
        assert total == pytest.approx(sum(score for score, _, _ in scores))


def test_the_other_members(model, path):
    assert (model.order, model.path) == (4, bytes(path))
    assert repr(model) == "<Model from model.arpa>"
    assert model.perplexity("w0 w1") == pytest.approx(10 ** (-model.score("w0 w1") / 3))
    words = ["w0", b"w0", "<s>", "</s>", "<unk>", "zebra", ""]
    assert [word in model for word in words] == [True] * 4 + [False] * 3
    config = kenlm.Config()
    config.load_method = kenlm.LoadMethod.READ
    assert kenlm.LanguageModel(bytes(path), config).score("w0") == model.score("w0")


def test_any_ngram_model_can_be_wrapped_and_pickled(tmp_path):
    trained = nw.NgramLM(order=3).fit(TRAIN)
    trained.save(tmp_path / "model.nw")
    expected = trained.log_prob(TEST[0]) / math.log(10)
    models = [kenlm.Model(trained), kenlm.Model(tmp_path / "model.nw")]
    trained.fit(["another text"])
    for model in models + pickle.loads(pickle.dumps(models)):
        assert model.score(TEST[0]) == pytest.approx(expected)


def test_states_are_equal_when_the_rest_is(model):
    def state(sentence):
        return walk(kenlm, model, sentence.split())[1]

    first, same, other = state("w0 zebra w1"), state("w2 w3 yak w1"), state("w2")
    assert len({first, same, other, copy.copy(other), copy.deepcopy(other)}) == 2
    assert (first < other) != (other < first)
    assert state("w0 </s>") == kenlm.State() != 0
    kept = copy.copy(other)
    model.BaseScore(other, "w0", other)
    assert (kept, other) == (state("w2"), state("w2 w0"))


def test_mistakes_are_refused(model, path, tmp_path):
    state = kenlm.State()
    for call in [
        lambda: model.score(),
        lambda: model.score(["w0"]),
        lambda: model.score("w0", True, True, True),
        lambda: model.score("w0", sentence="w0"),
        lambda: model.score("w0", start=False),
        lambda: model.BaseScore(state, "w0", None),
        lambda: model.BeginSentenceWrite(model),
        lambda: 3 in model,
    ]:
        with pytest.raises(TypeError):
            call()
    kenlm.Model(path).BeginSentenceWrite(state)
    with pytest.raises(ValueError, match="another model"):
        model.BaseScore(state, "w0", state)
    with pytest.raises(ValueError, match="__init__"):
        kenlm.Model.__new__(kenlm.Model).score("w0")
    (tmp_path / "cut.arpa").write_text(path.read_text()[:500])
    with pytest.raises(OSError, match="cut short"):
        kenlm.Model(tmp_path / "cut.arpa")
    nw.WordVectors(["a"], [[1]]).save(tmp_path / "vectors.nw")
    with pytest.raises(OSError, match="no n-gram model"):
        kenlm.Model(tmp_path / "vectors.nw")


@pytest.mark.external
@pytest.mark.parametrize(("bos", "eos"), FLAGS)
def test_kenlm_agrees(model, path, bos, eos):
    real = pytest.importorskip("kenlm")
    theirs = real.Model(str(path))
    assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(model))
    for sentence in TEST + ODD:
        full = theirs.full_scores(sentence, bos, eos)
        expected = [(pytest.approx(p, abs=1e-5), n, oov) for p, n, oov in full]
        assert list(model.full_scores(sentence, bos, eos)) == expected
        total = theirs.score(sentence, bos, eos)
        assert model.score(sentence, bos, eos) == pytest.approx(total, rel=1e-5)
        assert model.perplexity(sentence) == pytest.approx(theirs.perplexity(sentence), rel=1e-4)


@pytest.mark.external
@pytest.mark.parametrize("form", ["as given", "saved"])
def test_the_scores_that_kenlms_own_tests_state(data, form, tmp_path):
    folder = data / "formats/arpa/kenlm"
    rows = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) > 40
    for row in rows:
        path = folder / row["model"]
        if form == "saved":
            nw.load(path).save(path := tmp_path / "model.nw")
        words = [*row["context"].split(), row["word"]]
        log_prob, length, _ = walk(kenlm, kenlm.Model(path), words, bos=False)[0][-1]
        assert log_prob == pytest.approx(float(row["log10_prob"]), abs=1e-5)
        assert row["kenlm_ngram_length"] in (str(length), "")
