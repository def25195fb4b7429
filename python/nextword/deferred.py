"""Names that are imported on first use, so that a short n-gram job starts sooner."""

import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_MODULES: set[str] = set()


def defer(
    package: str, names: Mapping[str, Sequence[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given the names to take from each submodule."""
    homes = {name: home for home, own in names.items() for name in (home, *own)}
    _MODULES.update(f"{package}.{home}" for home in names)
    known = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{homes[name]}")
        return known.setdefault(name, module if name in names else getattr(module, name))

    return find, lambda: sorted({*known, *homes})


def import_all() -> None:
    """Imports every deferred module, which makes its kinds of model known."""
    for module in sorted(_MODULES):
        importlib.import_module(module)
