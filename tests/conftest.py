import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

# A shell's background job starts with Ctrl-C ignored, and so would the commands that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of other people's data. Tests that use it are marked `external`."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("NEXTWORD_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no data at {folder}; set NEXTWORD_DATA")
    return folder


@pytest.fixture(scope="session")
def mnist(data):
    """Training images and labels, then test ones, as the benchmarks have them."""
    from bench.jobs import _mnist

    return _mnist.load()
