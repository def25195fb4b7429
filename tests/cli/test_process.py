"""The command as a process: pipes and Ctrl-C."""

import gzip
import json
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nextword as nw

PATIENCE = 60  # seconds; for a hang, not for a slow machine


def read_some(pipe):
    assert select.select([pipe], [], [], PATIENCE)[0]
    chunk = pipe.read(4096)
    assert chunk
    return chunk


def test_text_can_be_compressed_standard_input(start):
    process = start("train word2vec - --min-count 1 --sample 0 -o m")
    assert process.communicate(gzip.compress(b"a b a\n"), PATIENCE) == (b"", b"")
    assert nw.load("m").words == ["a", "b"]


def test_score_answers_each_line_of_a_pipe_as_it_comes(start):
    process = start("score lm.nw")
    for line in ("a", "the cat"):
        process.stdin.write(f"{line}\n".encode())
        expected = nw.load("lm.nw").log_prob(line)
        assert float(read_some(process.stdout)) == pytest.approx(expected, abs=1e-4)
    assert process.communicate(timeout=PATIENCE) == (b"", b"")
    assert process.returncode == 0


def test_a_closed_pipe_ends_the_command_quietly(start):
    process = start("generate lm.nw -n 100000000")
    read_some(process.stdout)
    process.stdout.close()
    process.wait(PATIENCE)
    assert process.stderr.read() == b""


@pytest.mark.parametrize("kind", ["lstm", "word2vec"])
def test_ctrl_c_stops_training_and_leaves_the_old_file(start, folder, kind):
    old, names = Path("lm.nw").read_bytes(), set(folder.iterdir())
    process = start(f"train {kind} train.txt --epochs 100000000 --progress -o lm.nw")
    shown = b""
    while b"loss=" not in shown:
        shown += read_some(process.stderr)
    process.send_signal(signal.SIGINT)
    _, messages = process.communicate(timeout=5)
    assert process.returncode == -signal.SIGINT
    assert b"Traceback" not in messages
    assert (Path("lm.nw").read_bytes(), set(folder.iterdir())) == (old, names)


def launch(preparation):
    """Runs the command as its installed script does."""
    code = f"import os, signal, sys; {preparation}; import _nextword_launcher as m; m.main()"
    return subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True)


def test_ctrl_c_during_the_imports_is_quiet():
    hook = "lambda e, a: e == 'import' and a[0] == 'numpy' and signal.raise_signal(signal.SIGINT)"
    result = launch(f"sys.addaudithook({hook})")
    assert (result.returncode, result.stdout, result.stderr) == (-signal.SIGINT, b"", b"")


def test_an_unknown_cpu_level_gets_one_line():
    result = launch("os.environ['NEXTWORD_CPU'] = 'z80'")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert result.stderr.startswith(b"nextword: NEXTWORD_CPU is 'z80'")


def test_info_reads_arpa_from_standard_input(start):
    nw.NgramLM(order=1).fit("train.txt").to_arpa("m.arpa")
    out, messages = start("info - --json").communicate(Path("m.arpa").read_bytes(), PATIENCE)
    assert (json.loads(out)["file_bytes"], messages) == (None, b"")
