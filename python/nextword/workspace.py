"""The memory and the temporary folder that a job may use."""

import dataclasses
import errno
import functools
import os
import re
import resource
from contextlib import suppress
from pathlib import Path, PurePath
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from nextword import _core
from nextword.estimator import check_value
from nextword.files import FilePath

Memory = str | int | None
Folder = str | os.PathLike[str] | None

_Item = TypeVar("_Item", bound=np.generic)

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:(%)|([KMGT])(?:I?B)?|B)\s*", re.IGNORECASE)
_LEAST, _MOST = 1 << 20, 1 << 60
_DEFAULT_SHARE = 0.8
_PAGE = os.sysconf("SC_PAGE_SIZE")


class TooLargeError(MemoryError):
    """A model was refused before any of its memory was taken."""


@dataclasses.dataclass(frozen=True)
class Workspace:
    """The settings `memory` and `temp_dir`, checked. None leaves either to the system."""

    memory: Memory = None
    temp_dir: Folder = None

    def __post_init__(self) -> None:
        check_value("memory", self.memory, Memory, {})
        check_value("temp_dir", self.temp_dir, Folder, {})
        if self.memory is not None and self.budget() < _LEAST:
            raise ValueError(f'memory must be at least "1M", not {self.memory!r}')
        if self.temp_dir is not None:
            _check_folder(self.temp_dir)

    def budget(self) -> int:
        """The memory, in bytes."""
        if self.memory is None:
            _, resident, _ = _memory_in_use()
            return max(int(_DEFAULT_SHARE * (_total_memory() - resident)), _LEAST)
        if not isinstance(self.memory, str):
            return min(int(self.memory), _MOST)
        if not (size := _SIZE.fullmatch(self.memory)):
            raise ValueError(
                f'memory must be a size such as "500M", "2G" or "50%", not {self.memory!r}'
            )
        number, percent, prefix = size.groups(" ")
        unit = _total_memory() / 100 if percent == "%" else 1024 ** " KMGT".index(prefix.upper())
        return int(min(float(number) * unit, _MOST))

    def for_core(self) -> _core.Workspace:
        """The same with the defaults filled in, and within what `ulimit` leaves at this moment."""
        memory = self.budget()
        for left in _left_by_ulimit():
            memory = min(memory, max(int(_DEFAULT_SHARE * left), _LEAST))
        folder = self.temp_dir or os.environ.get("TMPDIR") or "/tmp"
        return _core.Workspace(memory, os.fsencode(folder))

    def empty(self, size: int, kind: type[_Item]) -> NDArray[_Item]:
        """As `numpy.empty`, but an array that would take much of the memory is on disk."""
        return _core.text.text_buffer(size * np.dtype(kind).itemsize, self.for_core()).view(kind)


DEFAULT_WORKSPACE = Workspace()


def require_room(size: int, what: str, remedy: str) -> None:
    """Refuses to start on `size` bytes that cannot fit. The system would grant them, then kill."""
    if size > (free := _free_memory()):
        raise TooLargeError(
            f"{what} needs at least {size / 1e9:,.1f} GB of memory, and this process can have "
            f"{max(free, 0) / 1e9:,.1f} GB more; {remedy}"
        )


def _check_folder(folder: FilePath) -> None:
    if not Path(folder).is_dir():
        code = errno.ENOTDIR if Path(folder).exists() else errno.ENOENT
    elif not os.access(folder, os.W_OK | os.X_OK):
        code = errno.EACCES
    else:
        return
    reason = f"{os.strerror(code)}, so it cannot hold temporary files"
    raise OSError(code, reason, os.fspath(folder))


def _free_memory() -> int:
    """What this process may yet take, under each of the limits on it."""
    return min([_total_memory() - _memory_in_use()[1], *_left_by_ulimit()])


def _left_by_ulimit() -> list[int]:
    """For each limit on memory that is set."""
    mapped, _, data = _memory_in_use()
    used = {resource.RLIMIT_DATA: data, resource.RLIMIT_AS: mapped}
    limits = {kind: resource.getrlimit(kind)[0] for kind in used}
    return [most - used[kind] for kind, most in limits.items() if most != resource.RLIM_INFINITY]


def _memory_in_use() -> tuple[int, int, int]:
    """This process's addresses, its resident memory apart from files, and its data segments."""
    mapped = resident = shared = data = 0
    with suppress(OSError):  # only Linux has it
        pages = Path("/proc/self/statm").read_text().split()
        mapped, resident, shared, _, _, data, _ = (int(count) * _PAGE for count in pages)
    return mapped, resident - shared, data


@functools.cache
def _total_memory() -> int:
    """The machine's or the container's, shared out among the ranks that run here."""
    limits = [os.sysconf("SC_PHYS_PAGES") * _PAGE, *_cgroup_limits(Path("/"))]
    return min(limits) // _core.local_ranks()


def _cgroup_limits(root: Path) -> list[int]:
    """Those of this process's control group and of the groups round it, in either version."""
    limits = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            group = PurePath(path.lstrip("/"))
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):  # a container sees only the root; "max" is none
                    limits.append(
                        int((root / "sys/fs/cgroup" / controllers / each / name).read_text())
                    )
    return limits
