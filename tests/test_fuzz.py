"""A short run of fuzz.py. It has a process of its own, for the cap on memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's mapped memory")
def test_damaged_files_are_read_or_refused_by_name(tmp_path):
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "--cases=100"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
