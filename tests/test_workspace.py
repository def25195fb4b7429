import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import nextword as nw
from nextword import workspace
from nextword.workspace import Workspace


@pytest.mark.parametrize(
    ("memory", "size"),
    [("2G", 2 << 30), ("1.5 GiB", 3 << 29), ("500mb", 500 << 20), ("2000000b", 2_000_000),
     (np.int64(1 << 40), 1 << 40), ("9" * 400 + "T", 1 << 60)],
)  # fmt: skip
def test_sizes(memory, size):
    assert Workspace(memory).budget() == size


def test_shares_of_the_machine():
    assert Workspace("50%").budget() == Workspace("100%").budget() // 2
    assert Workspace().budget() < Workspace("100%").budget()


@pytest.mark.parametrize("make", [nw.NgramLM, lambda **settings: nw.Corpus(["a"], **settings)])
@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"memory": "2"}, ValueError, 'such as "500M"'),
        ({"memory": "-1G"}, ValueError, 'such as "500M"'),
        ({"memory": 2}, ValueError, 'at least "1M"'),
        ({"memory": 2.5}, TypeError, "memory must be"),
        ({"temp_dir": 3}, TypeError, "temp_dir must be"),
        ({"temp_dir": "no/such/folder"}, FileNotFoundError, "cannot hold temporary files"),
        ({"temp_dir": __file__}, NotADirectoryError, "cannot hold temporary files"),
    ],
)
def test_bad_settings(make, settings, error, message):
    with pytest.raises(error, match=message):
        make(**settings)


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/", {"memory.max": "1000\n"}, [1000]),
        ("0::/job/step", {"job/step/memory.max": "max\n", "job/memory.max": "2000\n"}, [2000]),
        ("5:cpu:/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "3000\n"}, [3000]),
        ("0::/", {}, []),
    ],
)
def test_a_containers_limit(tmp_path, groups, files, limits):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **named}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert workspace._cgroup_limits(tmp_path) == limits


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_large_corpus_is_mapped_from_disk(tmp_path):
    def mapped():
        return Path("/proc/self/maps").read_text().count(str(tmp_path))

    lines = [f"A w{i % 1000}, b" * (i % 3) for i in range(300_000)]
    expected = nw.Corpus(lines, tokenizer="words")
    corpus = nw.Corpus(lines, tokenizer="words", memory="4M", temp_dir=tmp_path)
    assert mapped() == 2  # the ids and the offsets
    smaller = corpus.over(corpus.choose_vocabulary(max_vocab=50))
    assert mapped() == 3
    np.testing.assert_array_equal(smaller.ids, expected.over(smaller.vocabulary).ids)
    np.testing.assert_array_equal(corpus.offsets, expected.offsets)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(corpus)).ids, expected.ids)
    del corpus, smaller
    assert (mapped(), list(tmp_path.iterdir())) == (0, [])
