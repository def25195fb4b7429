"""Starts programs as several ranks on this machine."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

_IMPORTS = """
import sys
from pathlib import Path
import numpy as np
import nextword as nw
from nextword import distributed
world = distributed.world()
"""


def launch(ranks, folder, *arguments):
    """Runs Python with these arguments."""
    mpiexec = Path(sys.executable).with_name("mpiexec")
    if not mpiexec.exists():
        pytest.skip('needs pip install ".[mpi]"')
    command = [mpiexec, "-n", str(ranks), sys.executable, *map(str, arguments)]
    polite = os.environ | {"MPIR_CVAR_ENABLE_HEAVY_YIELD": "1"}  # there may be too few cores
    return subprocess.run(
        command, cwd=folder, env=polite, capture_output=True, text=True, timeout=300
    )


def run_script(ranks, folder, script):
    """Runs a script that has the usual imports, and `world`."""
    return launch(ranks, folder, "-c", _IMPORTS + textwrap.dedent(script))


def check_script(ranks, folder, script):
    """The output of a script that must succeed."""
    done = run_script(ranks, folder, script)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
