"""Where the data and the work files are."""

import lzma
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def work_folder(name: str) -> Path:
    """A folder that lasts from run to run, for a peer's build or a prepared input."""
    folder = Path(os.environ.get("NEXTWORD_BENCH_DIR", ROOT / "bench" / ".work")).resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def data(name: str) -> Path:
    """A data file such as "wiki/train.txt", unpacked on first use if it is stored as .xz."""
    path = Path(os.environ.get("NEXTWORD_DATA", ROOT.parent / "shared" / "data")).resolve() / name
    packed = path.with_name(f"{path.name}.xz")
    if path.exists():
        return path
    if not packed.exists():
        raise FileNotFoundError(f"there is no {path}; set NEXTWORD_DATA to the data folder")
    unpacked = work_folder("data") / name
    if not unpacked.exists():
        unpacked.parent.mkdir(parents=True, exist_ok=True)
        partial = unpacked.with_suffix(f".{os.getpid()}.part")
        with lzma.open(packed) as source, partial.open("wb") as target:
            shutil.copyfileobj(source, target)
        partial.replace(unpacked)
    return unpacked
