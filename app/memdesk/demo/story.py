"""The demo's content, and its dates, which count back from today."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from importlib.resources import files
from typing import Any, NamedTuple

from memdesk.model.values import Fields


def read_story() -> Fields:
    return tomllib.loads(files("memdesk.resources").joinpath("demo.toml").read_text(encoding="utf-8"))


def days_ago(days: int, nth: int = 0) -> datetime:
    """In local working hours. Each `nth` event of a day is a little later."""
    morning = datetime.combine(date.today() - timedelta(days), time(9, 12, 40)).astimezone()
    return morning + timedelta(minutes=days * 37 % 300, seconds=nth * 47)


def dated(text: str) -> str:
    return re.sub(r"{(\d+)}", lambda found: f"{days_ago(int(found[1])):%Y-%m-%d}", text)


class Turn(NamedTuple):
    time: datetime
    role: str  # user, assistant, call or result
    text: str
    tool: str = ""
    call: str = ""


def turns_of(listed: Sequence[Sequence[Any]]) -> Iterator[Turn]:
    for nth, (days, role, *rest) in enumerate(listed):
        if role == "tool":
            tool, arguments, result = rest
            yield Turn(days_ago(days, 2 * nth), "call", json.dumps(arguments), tool, f"call_{nth}")
            yield Turn(days_ago(days, 2 * nth + 1), "result", result, tool, f"call_{nth}")
        else:
            yield Turn(days_ago(days, 2 * nth), role, rest[0])
