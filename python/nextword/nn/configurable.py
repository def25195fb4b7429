"""Objects that a model file describes by their class and their constructor's arguments."""

import inspect
from collections.abc import Mapping
from typing import Any, Self, TypeVar

import numpy as np

_T = TypeVar("_T")
_CLASSES: dict[str, type["Configurable"]] = {}


def _class_name(cls: type) -> str:
    """Our own classes go by their bare names, so that they can move between modules."""
    ours = cls.__module__.startswith("nextword.")
    return cls.__name__ if ours else f"{cls.__module__}.{cls.__qualname__}"


class Configurable:
    """Remembers its constructor's arguments."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _CLASSES[_class_name(cls)] = cls

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._arguments = args, kwargs
        return self

    def get_config(self) -> dict[str, Any]:
        """The keywords that would make this object again."""
        args, kwargs = self._arguments
        names = inspect.signature(type(self).__init__).parameters
        return dict(zip(list(names)[1:], args, strict=False)) | kwargs


def describe(value: Any) -> Any:
    """`value` in the terms that a model file can hold."""
    if isinstance(value, Configurable):
        config = {name: describe(item) for name, item in value.get_config().items()}
        return {"class": _class_name(type(value)), "config": config}
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if value is None or isinstance(value, str | int | float | np.generic | np.ndarray):
        return value
    raise TypeError(
        f"a model file cannot hold {value!r}; give a name, or an instance of a subclass, in its "
        "place, or keep the model with pickle"
    )


def rebuild(description: Any) -> Any:
    """The inverse of `describe`. It imports nothing: a class of the user's must be defined."""
    if isinstance(description, list):
        return tuple(rebuild(item) for item in description)
    if not isinstance(description, dict):
        return description
    if description["class"] not in _CLASSES:
        raise ValueError(f"it needs the class {description['class']}; import that before loading")
    config = {name: rebuild(item) for name, item in description["config"].items()}
    return _CLASSES[description["class"]](**config)


def look_up(role: str, name: object, table: Mapping[str, _T]) -> _T:
    """What a name stands for, in any letter case."""
    if not isinstance(name, str) or name.lower() not in table:
        raise ValueError(f"{role} {name!r} is not one of {', '.join(table)}")
    return table[name.lower()]
