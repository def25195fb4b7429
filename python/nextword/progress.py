"""Progress bars, on standard error."""

import sys
from types import TracebackType
from typing import Self

from nextword import distributed

_DELAY_SECONDS = 0.5


def _watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Bar:
    """A bar with the rate and the time left; pass its `update` to the core as `on_progress`.

    With `show=None` it appears only in a terminal or a notebook, and only if the work lasts.
    """

    def __init__(
        self, description: str, total: int | None, show: bool | None, unit: str = " tokens"
    ) -> None:
        self._bar = None
        self._figures: dict[str, str] = {}
        if (show or (show is None and _watched())) and distributed.reports():
            from tqdm.auto import tqdm  # slow to import, and most programs show no bar

            self._bar = tqdm(
                desc=description,
                total=total,
                unit=unit,
                unit_scale=True,
                dynamic_ncols=True,
                smoothing=0.05,
                delay=0 if show else _DELAY_SECONDS,
                leave=bool(show),
            )

    def update(self, amount: int) -> None:
        """Adds finished work."""
        if self._bar is not None:
            self._bar.update(amount)

    def note(self, **figures: float) -> None:
        """Shows figures, such as the loss, beside the bar."""
        if self._bar is not None:
            self._figures |= {name: f"{value:.4g}" for name, value in figures.items()}
            self._bar.set_postfix(self._figures, refresh=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._bar is not None:
            self._bar.close()
