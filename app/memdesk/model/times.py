"""Reading the many ways in which stores spell a time."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from memdesk.model.values import is_number

# Only spellings with one reading: 01/02/2026 is left unread rather than guessed.
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f")


def parse_time(value: Any, *, zone: tzinfo | None = None) -> datetime | None:
    """A time with an offset. One without a zone is local, or in `zone` where the framework writes it so."""
    try:
        moment = datetime.fromtimestamp(value, UTC) if is_number(value) else _from_text(value)
        if moment is None or moment.tzinfo:
            return moment
        return moment.replace(tzinfo=zone) if zone else moment.astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def is_time(value: Any, moment: datetime | str | None) -> bool:
    """Whether a stored value spells this moment, to the second. Without a zone, it may be local or UTC."""
    wanted = parse_time(moment) if isinstance(moment, str) else moment
    readings = (parse_time(value, zone=zone) for zone in (None, UTC))
    return wanted is not None and any(each and abs((each - wanted).total_seconds()) < 1 for each in readings)


def _from_text(value: Any) -> datetime | None:
    if not isinstance(value, str) or not value.strip():
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(value.strip())
    for day in _DAYS:
        for clock in _CLOCKS:
            with suppress(ValueError):
                return datetime.strptime(value.strip(), day + clock)
    return None


def local_time(seconds: float) -> datetime:
    """A Unix time in this machine's zone."""
    return datetime.fromtimestamp(seconds, UTC).astimezone()
