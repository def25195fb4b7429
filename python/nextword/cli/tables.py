"""Printing results for people, or as JSON for programs."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import click


def print_facts(facts: Mapping[str, Any], as_json: bool) -> None:
    """A name and a value on each line, or one JSON object."""
    click.echo(json.dumps(_finite(facts)) if as_json else "\n".join(_fact_lines(facts)))


def print_ranking(words: Iterable[tuple[str, float]], as_json: bool) -> None:
    """A word, a tab and a number on each line, or a JSON list of pairs."""
    if as_json:
        click.echo(json.dumps(_finite(list(words))))
    else:
        click.echo("".join(f"{word}\t{value:.6g}\n" for word, value in words), nl=False)


def _fact_lines(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        if isinstance(value, Mapping):
            yield f"{indent}{name}"
            yield from _fact_lines(value, f"{indent}  ")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            for number, part in enumerate(value):
                yield from _fact_lines({f"{name}[{number}]": part}, indent)
        else:
            yield f"{indent}{name:<{width}}  {_shown(value)}"


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 10 else f"{value:.4g}"
    return str(value)


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they become null."""
    if isinstance(value, Mapping):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
