"""Skip-gram models at the default settings, trained once for the jobs that build on them."""

import subprocess
import sys
from pathlib import Path

from bench import data, work_folder

_TRAIN = """
import sys, nextword
nextword.Word2Vec(dim=int(sys.argv[3])).fit(sys.argv[1]).save(sys.argv[2])
"""


def trained(name: str, dim: int = 100) -> Path:
    path = work_folder("skipgram-models") / f"{name.replace('/', '-')}-{dim}.nw"
    if not path.exists():
        subprocess.run([sys.executable, "-c", _TRAIN, data(name), path, str(dim)], check=True)
    return path


def vectors(name: str):
    import nextword as nw

    return nw.load(trained(name)).vectors
