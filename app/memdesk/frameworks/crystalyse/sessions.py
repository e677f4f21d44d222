"""Crystalyse's conversations are Agents SDK sessions. Their place lets even a damaged one be recognised."""

from __future__ import annotations

from dataclasses import replace

from memdesk.formats.format import Match
from memdesk.formats.probe import Probe
from memdesk.frameworks.agents_sdk import encryption
from memdesk.frameworks.agents_sdk.sessions import AgentsSession, SessionDocument
from memdesk.frameworks.crystalyse import context
from memdesk.model.previews import Fate, Preview, Question, mark, replayed
from memdesk.storage.databases.database import Database


class Sessions(AgentsSession):
    name = "crystalyse-sessions"
    framework = "Crystalyse"

    def detect(self, probe: Probe) -> Match:
        folder = probe.path.parent
        if probe.suffix != ".db" or folder.name != "sessions":
            return Match.NO
        at_home = folder.parent.name == ".crystalyse" or folder.with_name("discoveries.json").exists()
        return Match.CERTAIN if at_home and (super().detect(probe) or not probe.tables) else Match.NO

    def parse(self, backing: Database) -> ChatDocument:
        return ChatDocument(self, backing)


class ChatDocument(SessionDocument[Database]):
    def preview(self, question: Question) -> Preview:
        session = self.session(question.collection)
        if any(record.notice or encryption.is_encrypted(record.fields) for record in session):
            return super().preview(question)
        held = question.number("max_interactions", "Interactions held in RAM", context.INTERACTIONS, least=1)
        latest = {r.id for query, rest in context.exchanges_in(session)[-held:] for r in (query, *rest)}
        notes = (
            f"The agent is sent every item again at each turn. Its memory classes hold the last {held} interactions.",
            context.NOT_CONNECTED,
        )
        marks = [mark(record, Fate.RECENT if record.id in latest else Fate.GIVEN) for record in session]
        return replace(replayed(session, *notes), marks=marks)
