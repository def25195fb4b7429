"""Training a model while other threads query it, with no lock.

A training fills a new dictionary of attributes, which then replaces the model's in one step. A
query keeps to the dictionary that it began with, so it sees the old model or the new one, never
parts of each.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _twin(model: object, attributes: dict[str, Any]) -> Any:
    twin = object.__new__(type(model))
    object.__setattr__(twin, "__dict__", attributes)
    return twin


def all_at_once(fit: _Method) -> _Method:
    """For a method that trains: its changes show together, and only if it succeeds."""

    @functools.wraps(fit)
    def method(self: object, /, *args: Any, **kwargs: Any) -> Any:
        trainee = _twin(self, vars(self).copy())
        result = fit(trainee, *args, **kwargs)
        object.__setattr__(self, "__dict__", vars(trainee))
        return self if result is trainee else result

    return cast(_Method, method)


def undisturbed(query: _Method) -> _Method:
    """For a method that reads several of the attributes that training sets."""

    @functools.wraps(query)
    def method(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return query(_twin(self, self.__dict__), *args, **kwargs)

    return cast(_Method, method)
