"""The texts and orders on which n-gram models are measured."""

import dataclasses
from pathlib import Path

from bench import work_folder
from bench.jobs import _kenlm


@dataclasses.dataclass(frozen=True)
class Shape:
    name: str
    corpus: str
    order: int
    memory: str  # the `-S` at which lmplz is fastest
    characters: bool = False

    def text(self, part: str) -> Path:
        """The file of "train" or "test", which every side reads."""
        words = _kenlm.text(f"{self.corpus}/{part}.txt")
        if not self.characters:
            return words
        spelt = work_folder("characters") / words.name
        if not spelt.exists():
            lines = (" ".join("_".join(line.split())) for line in words.read_text().splitlines())
            spelt.write_text("\n".join([*lines, ""]))
        return spelt

    def lmplz(self) -> list[str]:
        """The command that writes model.arpa in the present folder."""
        options = ["-o", str(self.order), "-S", self.memory, "-T", ".", "--discount_fallback"]
        files = ["--text", str(self.text("train")), "--arpa", "model.arpa"]
        return [str(_kenlm.program("lmplz")), *options, *files]

    def kenlm_commands(self, binary: Path) -> list[list[str]]:
        """From the text to KenLM's probing table."""
        return [self.lmplz(), [str(_kenlm.program("build_binary")), "model.arpa", str(binary)]]


SHAPES = [
    Shape("wiki-5", "wiki", 5, "6G"),
    Shape("wiki-3", "wiki", 3, "6G"),
    Shape("wiki-7", "wiki", 7, "6G"),
    Shape("ptb-5", "ptb", 5, "100M"),
    Shape("characters-6", "ptb", 6, "100M", characters=True),
]
