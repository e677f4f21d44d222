"""Numbers, times and paths as the window says them."""

from __future__ import annotations

import html
import os
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from memdesk.model.hidden import visible
from memdesk.model.periods import Period
from memdesk.model.stores import without_passwords
from memdesk.model.values import is_number


def times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _local(moment: datetime) -> datetime:
    try:
        return moment.astimezone()
    except (ValueError, OverflowError, OSError):
        return moment


def day(moment: datetime | None) -> str:
    if moment is None:
        return ""
    local, today = _local(moment), datetime.now().date()
    recent = {0: "Today", 1: "Yesterday"}.get((today - local.date()).days)
    return recent or date_text(local)


def date_text(when: date) -> str:
    return f"{when.day} {when:%b}" + ("" if when.year == date.today().year else f" {when.year}")


def period(days: Period) -> str:
    first, last = map(date_text, days)
    if days.first == date.min:
        return f"up to {last}"
    return f"from {first}" if days.last == date.max else first if days.days == 1 else f"{first} to {last}"


def day_and_time(moment: datetime | None) -> str:
    return f"{day(moment)}, {_local(moment):%H:%M}" if moment else ""


def ago(moment: datetime) -> str:
    minutes = int((datetime.now(UTC) - moment).total_seconds() // 60)
    if minutes < 1:
        return "just now"
    if minutes < 24 * 60:
        return f"{minutes} min ago" if minutes < 60 else f"{minutes // 60} h ago"
    return "yesterday" if day(moment) == "Yesterday" else f"on {day(moment)}"


def cell(value: Any) -> str:
    if value is None:
        return ""
    return str(value).replace("-", "−") if is_number(value) else " ".join(str(value)[:300].split())


def tilde(path: str) -> str:
    home = str(Path.home())
    return "~" + path[len(home) :] if path.startswith(home + os.sep) else path


def sentence(message: str) -> str:
    """An error as written for the command line, as a sentence."""
    message = without_passwords(message)
    starts_with_word = message.partition(" ")[0].isalpha()
    return (message[:1].upper() + message[1:] if starts_with_word else message).removesuffix(".") + "."


def tooltip(text: str) -> str:
    """Qt would take text that looks like HTML for HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(visible(text))}</p>" if text else ""


def menu_text(text: str) -> str:
    return visible(text).replace("&", "&&").replace("\t", " ")
