import dataclasses
import subprocess
import sys

import pytest

import nextword as nw
from nextword import cli
from support.texts import sentences, write_texts


@dataclasses.dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path_factory, monkeypatch):
    """The working folder: three texts, a language model lm.nw, and word vectors v.nw."""
    folder = tmp_path_factory.mktemp("work")
    monkeypatch.chdir(folder)
    write_texts(folder)
    nw.RecurrentLM(embedding=8, hidden=8, epochs=1, threads=1).fit(sentences(50)).save("lm.nw")
    nw.WordVectors(["a", "b", "c", "d"], [[1, 0], [3, 4], [0, 1], [-1, 0]]).save("v.nw")
    return folder


@pytest.fixture
def run(capsys):
    """Runs a command line in this process; it must succeed quietly unless `check` is False."""

    def run(line, check=True):
        with pytest.raises(SystemExit) as ended:
            cli.main(line.split())
        result = Result(ended.value.code, *capsys.readouterr())
        assert not check or (result.status, result.err) == (0, "")
        return result

    return run


@pytest.fixture
def start():
    """Starts a command line in a process of its own, with pipes."""
    processes = []

    def start(line):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "nextword", *line.split()]
        processes.append(subprocess.Popen(command, bufsize=0, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
