"""What happens on import: the choice of CPU level and of the thread count."""

import os
import subprocess
import sys

import pytest

import nextword as nw
from nextword import cpu


def python(code, **environment):
    command = [sys.executable, "-c", f"import nextword as nw; {code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_the_fastest_level_is_the_default():
    assert python("print(nw.cpu.level)", NEXTWORD_CPU="").stdout.strip() == cpu.levels()[-1]


@pytest.mark.parametrize("level", cpu.levels())
def test_the_variable_chooses_the_module(level):
    assert f"/{level}/_core" in python("print(nw._core.__file__)", NEXTWORD_CPU=level).stdout


def test_an_unknown_level_lists_the_choices():
    assert f"'z80'; this machine can run {cpu.levels()[0]}" in python("", NEXTWORD_CPU="z80").stderr


def test_the_thread_count_follows_openmp():
    assert python("print(nw._core.worker_count())", OMP_NUM_THREADS="5").stdout == "5\n"


def test_a_forked_child_can_work_after_its_parent_used_threads():
    code = """import multiprocessing
def work(): nw.Corpus(["a b " * 100] * 3000, threads=2)
work()
child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start(); child.join(30); print(child.exitcode)"""
    assert python(code).stdout == "0\n"


def test_import_loads_no_slow_library():
    loaded = set(python("import sys; print(*sys.modules)").stdout.split())
    assert "numpy" in loaded
    assert not loaded & {"click", "gensim", "safetensors", "scipy", "torch", "tqdm", "xopen"}


def test_lmplz_imports_only_what_it_uses(tmp_path):
    (text := tmp_path / "text").write_text("a b\n")
    line = ["lmplz", "-o2", "--discount_fallback", f"--text={text}", f"--arpa={text}.arpa"]
    code = f"import sys, nextword.cli as c; c.command({line}, standalone_mode=False)"
    loaded = set(python(f"{code}; print(*sys.modules)").stdout.split())
    assert "nextword.cli.lmplz" in loaded
    assert not loaded & {"nextword.nn", "nextword.vectors", "nextword.cli.train", "xopen"}


def test_deferred_names_and_kinds_are_found(tmp_path):
    nw.Mixture([nw.FeedForwardLM(epochs=1).fit(["a b"] * 9)]).save(path := tmp_path / "model.nw")
    code = f"import nextword as nw; print(nw.load({str(path)!r}).kind)"
    assert python(code).stdout == "mixture\n"
    code = "import nextword as nw; print({*nw.__all__} <= {*dir(nw)}); from nextword import *"
    assert python(code).stdout == "True\n"
