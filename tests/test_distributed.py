import gzip
import os
import subprocess
import sys

import pytest

from nextword import distributed, files
from support.ranks import check_script, run_script


def test_one_process_is_a_world_without_mpi():
    with distributed.together("fit") as world:
        assert (world.rank, world.size, world.share(5)) == (0, 1, slice(0, 5))
        assert (world.gather("a"), world.broadcast("b"), world.exchange("c")) == (["a"], "b", ["c"])


def test_several_ranks_without_mpi4py_are_an_error(tmp_path):
    (tmp_path / "a.txt").write_text("a b\n")
    script = "import sys; sys.modules['mpi4py'] = None; from nextword.cli import main; main()"
    command = [sys.executable, "-c", script, "train", "ngram", "a.txt", "-o", "a.nw"]
    launched = os.environ | {"PMI_RANK": "0", "PMI_SIZE": "2"}
    done = subprocess.run(command, cwd=tmp_path, env=launched, capture_output=True, text=True)
    assert done.returncode == 1
    assert "nextword: this program was started as 2 ranks, which needs mpi4py" in done.stderr
    assert not (tmp_path / "a.nw").exists()


def test_spans_divide_a_file_at_any_byte(tmp_path):
    text = "é one\r\n\n\ufefftwo\nlast".encode()
    (path := tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf" + text)
    for cut in range(len(text) + 6):
        spans = range(cut), range(cut, 99)
        blocks = [block for s in spans for block in files.read_blocks(path, block_bytes=4, span=s)]
        assert b"".join(blocks) == text


@pytest.mark.external
def test_the_ranks_pass_values_round(tmp_path):
    script = """
        assert world.gather(world.rank) == [0, 1, 2]
        assert world.broadcast(world.rank, 2) == 2
        got = world.exchange([np.full(to, world.rank) for to in range(3)])
        assert [part.tolist() for part in got] == [[source] * world.rank for source in range(3)]
        assert (world.add_up(np.full((3, 1 << 19), world.rank, np.float32)) == 3).all()
        distributed.once(print)("saved")
        with distributed.alone():
            assert distributed.world().size == 1
    """
    assert check_script(3, tmp_path, script) == "saved\n"


@pytest.mark.external
def test_the_shares_make_up_the_text(tmp_path):
    lines = [" ".join(f"W{i * j % 23}" for j in range(i % 7)) for i in range(200)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    (tmp_path / "short.txt").write_text("one line\n")
    (tmp_path / "b.gz").write_bytes(gzip.compress("\n".join(["", *lines, "", ""]).encode()))
    script = """
        from nextword.text import Tokenizer
        from nextword.text.shares import as_share
        for text in "a.txt", "short.txt", "b.gz", [Path("short.txt"), Path("a.txt")], ["a", "b b"]:
            share = as_share(text, Tokenizer(lowercase=True), 1, False)
            whole = nw.Corpus(text, lowercase=True)
            assert sum(world.gather(list(share)), []) == list(whole)
            assert share.vocabulary == whole.vocabulary
            assert share.counts.tolist() == whole.counts.tolist()
            assert len(share.ids) < len(whole.ids) / 3 + 30
    """
    check_script(3, tmp_path, script)


@pytest.mark.external
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            "with distributed.together('fit'): world.gather(1 / (1 - world.rank))",
            "rank 1 of 2: ZeroDivisionError: division by zero",
        ),
        ("nw.RecurrentLM(seed=world.rank).fit(['a'])", "seed is 0 there, and 1 here"),
        ("1 / (1 - world.rank)", "ZeroDivisionError"),
        ("with distributed.together('fit'): 1 / 0", "ZeroDivisionError"),
        ("world.rank or distributed.once(print)()", "come to print, and rank 1 to the end"),
        (
            "nw.RecurrentLM().fit(['a'] * world.rank)",
            "give every rank the same text",
        ),
    ],
)
def test_a_failure_ends_every_rank_with_one_message(tmp_path, script, message):
    done = run_script(2, tmp_path, script)
    assert done.returncode != 0
    assert done.stderr.count(message) == 1, done.stderr


@pytest.mark.external
def test_an_error_on_every_rank_can_be_caught(tmp_path):
    script = """
        try:
            with distributed.together("fit"):
                1 / 0
        except ZeroDivisionError:
            distributed.once(print)("caught")
    """
    assert check_script(2, tmp_path, script) == "caught\n"
