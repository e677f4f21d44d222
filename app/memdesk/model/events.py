"""What the watcher tells whoever is listening."""

from __future__ import annotations

from dataclasses import dataclass

from memdesk.model.progress import Progress


@dataclass(frozen=True, slots=True)
class IndexChanged:
    """What is on screen may be out of date."""


@dataclass(frozen=True, slots=True)
class WatchState:
    ready: bool = False  # every store has been looked at once
    work: Progress | None = None
    paused: bool = False  # the user cancelled long work
    polled: int = 0  # stores whose changes are found by polling, as no events come for them
    failure: str | None = None

    @property
    def about_polling(self) -> str:
        if not self.polled:
            return "No store is polled."
        return (
            f"{self.polled:,} of the stores send no events, being on a server, on a network folder or past the "
            "system's limit of watches, and are checked every second. Of many hundreds, those that have not changed "
            "lately take turns."
        )


Event = IndexChanged | WatchState
