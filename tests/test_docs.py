"""Runs the Python examples of the manual, a page at a time, in a folder of small texts."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.parallel import write_translations
from support.texts import write_texts

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [
    "analysis.md",
    "arpa.md",
    "../README.md",
    "built-on-vectors.md",
    "file-format.md",
    "from-kenlm.md",
    "kernels.md",
    "language-models.md",
    "large-ngram-models.md",
    "limits.md",
    "networks.md",
    "neural-language-models.md",
    "ngram-models.md",
    "phrases.md",
    "plots.md",
    "rbm.md",
    "scaling.md",
    "skip-thought.md",
    "tagging.md",
    "text.md",
    "translation.md",
    "tutorial.md",
    "using-vectors.md",
    "word-vectors.md",
]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    write_texts(tmp_path)
    write_translations(tmp_path)
    monkeypatch.chdir(tmp_path)
    text = (DOCS / page).read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    exec(compile("\n".join(examples), page, "exec"), {})
    for picture in re.findall(r"\(images/(.*?)\)", text):
        assert (DOCS / "images" / picture).is_file()
        assert any(tmp_path.rglob(picture))


def test_the_command_lines_run(tmp_path):
    write_texts(tmp_path)
    write_translations(tmp_path)
    examples = re.findall(r"```sh\n(.*?)```", (DOCS / "command-line.md").read_text("utf-8"), re.S)
    script = "\n".join([f'nextword() {{ "{sys.executable}" -m nextword "$@"; }}', *examples])
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "word vectors" in done.stdout
