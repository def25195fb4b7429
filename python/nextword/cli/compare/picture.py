"""`nextword compare --plot`. matplotlib is loaded only if that is given."""

import importlib
from collections.abc import Iterable
from pathlib import Path

from nextword import files
from nextword.cli import options
from nextword.cli.compare.contest import Row

_FORMATS = (".png", ".svg", ".pdf")


def check(path: str, inputs: Iterable[str | None]) -> None:
    """Refuses, before the work, a picture that could not be made."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise ValueError(
            f"the picture's name must end in {', '.join(_FORMATS)}, and {path} does not"
        )
    options.check_output(path, inputs)
    try:
        importlib.import_module("nextword.plot")
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from error


def draw(rows: Iterable[Row], path: str) -> None:
    from matplotlib import pyplot

    from nextword import plot

    points = {row.model: (row.training_seconds, row.perplexity) for row in rows if row.perplexity}
    plot.perplexity_by_time(points)
    with files.replacing(path) as temporary:
        pyplot.savefig(temporary, format=Path(path).suffix[1:].lower(), dpi=130)
    pyplot.close()
