"""Crystalyse's conversations are Agents SDK sessions. Their place lets even a damaged one be recognised."""

from __future__ import annotations

from memdesk.formats.agents_session import AgentsSession
from memdesk.formats.base import Match
from memdesk.formats.probe import Probe


class Sessions(AgentsSession):
    name = "crystalyse-sessions"
    framework = "Crystalyse"

    def detect(self, probe: Probe) -> Match:
        folder = probe.path.parent
        if probe.suffix != ".db" or folder.name != "sessions":
            return Match.NO
        at_home = folder.parent.name == ".crystalyse" or folder.with_name("discoveries.json").exists()
        return Match.CERTAIN if at_home and (super().detect(probe) or not probe.tables) else Match.NO
