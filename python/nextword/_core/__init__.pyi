from __future__ import annotations
import typing
from . import kernels
from . import text
from . import ngram
from . import arpa
from . import kenlm
from . import vectors
from . import word_vectors
from . import phrases
from . import derived
from . import nn
from . import tapeless
__all__: list[str] = ['Workspace', 'arpa', 'derived', 'kenlm', 'kernels', 'local_ranks', 'ngram', 'nn', 'phrases', 'tapeless', 'text', 'vectors', 'word_vectors', 'worker_count']
class Workspace:
    def __init__(self, memory: typing.SupportsInt | typing.SupportsIndex, folder: bytes) -> None:
        ...
def local_ranks() -> int:
    """
    How many ranks were started on this machine.
    """
def worker_count(threads: typing.SupportsInt | typing.SupportsIndex = 0) -> int:
    """
    The threads that parallel work would use; 0 asks for the default.
    """
