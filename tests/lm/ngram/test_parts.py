"""Building in parts, on disk and on several ranks, gives the model that memory does."""

import errno
import json
import mmap
import os
import subprocess
import sys
import textwrap
from contextlib import suppress

import numpy as np
import pytest

import nextword as nw
from nextword.lm.ngram.training import add_bases
from nextword.reference.ngram import SMOOTHERS
from support.interrupt import interrupted
from support.random_text import random_sentences
from support.ranks import check_script, launch

TRAIN = random_sentences(0, 9000, 3000, 20)


def contents(model):
    arrays = [np.asarray(a).tobytes() for level in model._trie.levels() for a in level.values()]
    return json.dumps(model.info()), list(model.vocabulary), arrays


def zipf_corpus(tokens, words=5000):
    ids = np.random.default_rng(0).zipf(1.2, tokens) % words
    return nw.Corpus.from_ids(ids, nw.Vocabulary(range(words - 2)))


def write_text(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))


def open_files_in(folder):
    names = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]  # noqa: PTH208
    return [name for name in map(os.path.realpath, names) if name.startswith(str(folder))]


@pytest.fixture(scope="module")
def corpus():
    return nw.Corpus(TRAIN)


@pytest.mark.numeric
@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("prune", [None, [0, 1], [2, 2, 3]])
def test_every_smoother(corpus, smoothing, prune):
    settings = {"order": 4, "smoothing": smoothing, "prune": prune}
    in_parts = nw.NgramLM(memory="1M", **settings).fit(corpus)
    assert contents(in_parts) == contents(nw.NgramLM(**settings).fit(corpus))


@pytest.mark.parametrize(
    ("sentences", "settings"),
    [
        (TRAIN, {"order": 1}),
        (TRAIN, {"order": 2, "max_vocab": 100}),
        (TRAIN, {"order": 9, "threads": 5, "memory": "12M"}),
        (TRAIN, {"order": 3, "vocabulary": ["never", *(f"w{i}" for i in range(0, 9000, 2))]}),
        (TRAIN, {"order": 3, "prune": [10**6]}),
        (random_sentences(1, 300, 3, 80), {"order": 32}),
        ([["a"] * 50_000], {"order": 3}),
        ([[]] * 30_000 + [["a"], []], {"order": 3}),
    ],
)
def test_awkward_texts(sentences, settings):
    text = nw.Corpus(sentences, tokenizer="verbatim")
    model = nw.NgramLM(**{"memory": "1M", **settings})
    expected = contents(nw.NgramLM(**{**settings, "memory": "1T"}).fit(text))
    assert contents(model.fit(text)) == expected


def test_a_model_on_disk_works_as_any_other(tmp_path):
    text = zipf_corpus(1_500_000)  # its commonest word's part is on disk too
    (folder := tmp_path / "t\xe9mp").mkdir()
    model = nw.NgramLM(order=3, memory="2M", temp_dir=folder).fit(text)
    assert list(folder.iterdir()) == []
    folder.rmdir()
    model.save(tmp_path / "model.nw")
    loaded = nw.load(tmp_path / "model.nw")
    assert contents(model) == contents(loaded) == contents(nw.NgramLM(order=3).fit(text))
    assert (loaded.memory, loaded.temp_dir) == (None, None)


def test_partial_fit():
    model = nw.NgramLM(order=3, min_count=2, memory="1M").fit(TRAIN[:5000])
    whole = nw.NgramLM(order=3, min_count=2).fit(TRAIN)
    assert contents(model.partial_fit(TRAIN[5000:])) == contents(whole)


def run_limited(folder, script):
    """Runs a script that has a `corpus` whose 5-gram takes over 200 MB to build in memory."""
    text = zipf_corpus(4_000_000)
    np.save(folder / "ids.npy", text.ids)
    start = """
        import resource, numpy as np, nextword as nw
        from pathlib import Path
        corpus = nw.Corpus.from_ids(np.load("ids.npy"), nw.Vocabulary(range(4998)))
    """
    code = textwrap.dedent(start) + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_any_budget_respects_ulimit(tmp_path):
    script = """
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + (100 << 20), -1))
        for memory in None, "1T":
            nw.NgramLM(threads=2, memory=memory).fit(corpus).save("model.nw")
    """
    run_limited(tmp_path, script)
    assert (tmp_path / "model.nw").stat().st_size > 100 << 20


def test_a_full_disk_names_the_folder(tmp_path):
    (tmp_path / "scratch").mkdir()
    script = """
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, -1))
        for memory in "1M", "100M":  # a mapped array fails first, or one that is put aside
            try:
                nw.NgramLM(memory=memory, temp_dir="scratch").fit(corpus)
            except OSError as error:
                print(error.errno, error.filename, "choose another temp_dir" in error.strerror)
    """
    assert run_limited(tmp_path, script) == f"{errno.EFBIG} scratch True\n" * 2
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_leaves_nothing(tmp_path):
    text = zipf_corpus(2_000_000, 50)
    with interrupted():
        nw.NgramLM(order=32, memory="1M", temp_dir=tmp_path).fit(text)
    assert (list(tmp_path.iterdir()), open_files_in(tmp_path)) == ([], [])


@pytest.mark.skipif(sys.platform != "linux", reason="relies on zero pages, which take no memory")
def test_more_tokens_than_32_bits_can_count():
    tokens, no_reserve = 2**32 + 1000, 0x4000
    zeros = mmap.mmap(-1, 4 * tokens, mmap.MAP_PRIVATE | no_reserve)
    with suppress(OSError):  # only for speed
        zeros.madvise(mmap.MADV_HUGEPAGE)
    ids = np.frombuffer(zeros, np.int32)
    ids[-2000:] = [2] * 1999 + [1]
    counts, small = np.array([tokens - 2000, 1, 1999]), nw.Corpus(["a"])
    text = small._like(small.vocabulary, counts, ids, np.array([0, tokens]))
    model = nw.NgramLM(order=1, smoothing="mle").fit(text)
    np.testing.assert_allclose(model.distribution(""), counts / tokens, rtol=1e-5)


def test_first_children_past_32_bits():
    words = 2**29 - 1
    first = np.concatenate([[0], np.cumsum(np.random.default_rng(0).integers(0, words + 1, 100))])
    level = {"contexts": np.stack([first, 0 * first], axis=1).astype(np.uint32)}
    add_bases([level, {"log_probs": np.broadcast_to(0, first[-1])}], words)
    bases = level["bases"][np.arange(len(first)) >> level["block_bits"]]
    above_base = level["contexts"][:, 0] - bases.astype(np.uint32)
    assert first[-1] > 2**34
    np.testing.assert_array_equal(bases + above_base, first)


@pytest.mark.external
@pytest.mark.parametrize("ranks", [2, 5])
def test_every_rank_gets_the_one_process_model(ranks, tmp_path):
    write_text(tmp_path / "large.txt", TRAIN)
    write_text(tmp_path / "tiny.txt", [["a"]])
    script = """
        def contents(model):
            levels = model._trie.levels()
            return model.info(), [np.asarray(a).tobytes() for l in levels for a in l.values()]

        for text, settings in [
            ("large.txt", {}),
            ("large.txt", {"order": 1}),
            ("large.txt", {"order": 3, "prune": [1, 2], "memory": "1M", "threads": 2}),
            ("large.txt", {"order": 3, "smoothing": "good-turing", "min_count": 3}),
            ("tiny.txt", {}),
            (["a b", "", "b c a"], {}),
        ]:
            train = lambda: nw.NgramLM(**settings).fit(text).partial_fit(["w1 new"])
            with distributed.alone():
                expected = contents(train())
            assert contents(train()) == expected, (text, settings)
    """
    check_script(ranks, tmp_path, script)


@pytest.mark.external
@pytest.mark.parametrize(
    "command",
    [
        "train ngram a.txt --order 3 -o {}.nw",
        "lmplz -o 3 --text a.txt --skip_symbols --discount_fallback --arpa {}.arpa",
    ],
)
def test_the_commands_on_several_ranks(command, tmp_path):
    write_text(tmp_path / "a.txt", [*TRAIN, ["a", "<unk>", "b"]])
    models = []
    for ranks in (1, 3):
        done = launch(ranks, tmp_path, "-m", "nextword", *command.format(ranks).split())
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        models.append(contents(nw.load(next(tmp_path.glob(f"{ranks}.*")))))
    assert models[0] == models[1]
