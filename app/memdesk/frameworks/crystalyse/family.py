"""Crystalyse's formats. Its context draws on a whole folder, so the formats that preview it are given the others."""

from __future__ import annotations

from typing import Any

from memdesk.formats.format import Format
from memdesk.frameworks.crystalyse.discoveries import Discoveries
from memdesk.frameworks.crystalyse.notes import Insights, Notes
from memdesk.frameworks.crystalyse.profiles import Profiles
from memdesk.frameworks.crystalyse.runs import Runs
from memdesk.frameworks.crystalyse.session_memory import SessionMemory
from memdesk.frameworks.crystalyse.sessions import Sessions


def crystalyse_formats() -> list[Format[Any]]:
    family: dict[str, Format[Any]] = {}
    members: list[Format[Any]] = [
        Discoveries(family),
        Notes(family),
        Insights(family),
        Profiles(),
        Sessions(),
        SessionMemory(),
        Runs(),
    ]
    family.update({each.name: each for each in members})
    return members
