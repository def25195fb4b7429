"""Settings, in scikit-learn's manner.

A trainer is a keyword-only dataclass whose fields come from `setting`. That one declaration gives
the constructor's keyword, its check, `get_params`, and the command line's option with its help.
"""

import dataclasses
import math
import numbers
import operator
import reprlib
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeVar, cast

import numpy as np

_T = TypeVar("_T")

# What counts as each plain type; NumPy's scalars do.
_ACCEPTED: dict[Any, Any] = {int: numbers.Integral, float: numbers.Real, bool: bool | np.bool_}
_NAMES = {int: "an integer", float: "a number", bool: "True or False", types.NoneType: "None"}
_COMPARISONS = {
    "at least": operator.ge,
    "above": operator.gt,
    "at most": operator.le,
    "below": operator.lt,
}


def setting(
    default: _T,
    help: str,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
) -> _T:
    """Declares a setting. Its annotation gives its type or, as a `Literal`, its choices."""
    limits = {"at least": at_least, "above": above, "at most": at_most, "below": below}
    given = {words: limit for words, limit in limits.items() if limit is not None}
    return dataclasses.field(default=default, metadata={"help": help, "limits": given})


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def check_value(name: str, value: Any, annotation: Any, limits: Mapping[str, float]) -> None:
    """Raises unless `value` has the annotated type and is within the limits."""
    kinds = alternatives(annotation)
    choices = [c for k in kinds if typing.get_origin(k) is Literal for c in typing.get_args(k)]
    if isinstance(value, str) and value in choices:
        return
    classes = [typing.get_origin(k) or k for k in kinds if typing.get_origin(k) is not Literal]
    is_flag = isinstance(value, bool)
    if not any(
        isinstance(value, _ACCEPTED.get(kind, kind)) and not (is_flag and kind in (int, float))
        for kind in classes
    ):
        expected = [repr(c) for c in choices] + [_NAMES.get(k, f"a {k.__name__}") for k in classes]
        error = ValueError if choices else TypeError
        raise error(f"{name} must be {' or '.join(expected)}, not {value!r}")
    if isinstance(value, numbers.Real):
        holds = all(_COMPARISONS[words](value, limit) for words, limit in limits.items())
        if not holds or not -math.inf < cast(float, value) < math.inf:
            expected = [f"{words} {limit}" for words, limit in limits.items()] or ["finite"]
            raise ValueError(f"{name} must be {' and '.join(expected)}, not {value!r}")


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Estimator:
    """The base of every trainer. A bad setting is refused when it is made."""

    threads: int | None = setting(
        None, "Threads to use; by default, all the cores allowed.", at_least=1, at_most=4096
    )
    progress: bool | None = setting(
        None, "Show progress bars; by default, only in a terminal or a notebook."
    )

    def __setattr__(self, name: str, value: Any) -> None:
        field = self.__dataclass_fields__.get(name)
        if field is not None and "limits" in field.metadata:
            check_value(name, value, field.type, field.metadata["limits"])
        super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, as the constructor takes them."""
        return {field.name: vars(self)[field.name] for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Changes settings for the next `fit`, and returns the model."""
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no setting {name!r}; it has {', '.join(known)}"
                )
            setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        """Keeps the models and vectors among the settings, which would be untrained or copied."""
        return type(self)(**self.get_params())

    def _saved_params(self) -> dict[str, Any]:
        """The settings that belong in a model file: not those of one machine, nor the words."""
        left_out = ("threads", "progress", "memory", "temp_dir", "vocabulary")
        return {name: value for name, value in self.get_params().items() if name not in left_out}

    def __repr__(self) -> str:
        fields = self.__dataclass_fields__
        changed = [
            f"{name}={reprlib.repr(value)}"
            for name, value in self.get_params().items()
            if value is not None and repr(value) != repr(fields[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


def seeded(seed: int | None) -> "np.random.Generator":
    """A generator for a function's `seed`, which is checked."""
    check_value("seed", seed, int | None, {"at least": 0})
    return np.random.default_rng(seed)


def thread_count(threads: int | None) -> int:
    """A function's `threads`, checked, as the core takes it: 0 is the default."""
    if threads is not None:
        Estimator(threads=threads)
    return threads or 0


def not_fitted(model: object) -> RuntimeError:
    """The error for using a model before training it."""
    return RuntimeError(f"this {type(model).__name__} is not trained yet; call fit first")
