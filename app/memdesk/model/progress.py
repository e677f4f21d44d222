"""How long work reports on itself and is stopped."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    label: str
    done: int = 0
    total: int = 0  # 0 while unknown
    landed: bool = False  # only says that some results can already be shown


# Called often during long work. It stops the work by raising CancelledError.
Report = Callable[[Progress], None]


def unreported(progress: Progress) -> None:
    """Ignore progress, for callers that neither show it nor cancel."""
