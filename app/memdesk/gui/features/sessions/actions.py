"""Summarising the open session, proposing facts from it, and choosing the model for both."""

from __future__ import annotations

from collections.abc import Callable

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot, on_heading
from memdesk.gui.client.client import Client
from memdesk.gui.features.editing.new_record import with_places_for_facts
from memdesk.gui.features.sessions.model_dialog import ModelDialog
from memdesk.gui.features.sessions.proposals import ProposalsDialog, QueueDialog
from memdesk.gui.features.sessions.schedule import ScheduleDialog
from memdesk.gui.features.sessions.summary import SummaryDialog
from memdesk.model.counts import counted
from memdesk.model.summaries import Endpoint, QueuedProposal
from memdesk.views.pages import Heading, Target


def _with_endpoint(client: Client, use: Callable[[Endpoint], object]) -> None:
    client.reads.ask(lambda api: api.settings.current(), lambda settings: use(settings.endpoint))


def _summarise(selection: Selection, heading: Heading) -> None:
    _with_endpoint(selection.client, lambda endpoint: SummaryDialog(selection.client, heading, endpoint).open())


def _propose(selection: Selection, heading: Heading) -> None:
    client = selection.client

    def offer(places: list[Target]) -> None:
        _with_endpoint(client, lambda endpoint: ProposalsDialog(client, heading, endpoint, places).open())

    with_places_for_facts(client, heading.store.location, heading.user, offer)


def _schedule(selection: Selection) -> None:
    store = selection.heading.store.location if selection.heading else None
    _with_endpoint(selection.client, lambda endpoint: ScheduleDialog(selection.client, store, endpoint).open())


def _decide(selection: Selection) -> None:
    client = selection.client

    def offer(queued: list[QueuedProposal]) -> None:
        with_places_for_facts(client, "", None, lambda places: QueueDialog(client, queued, places).open())

    client.reads.ask(lambda api: api.session_schedules.queued(), offer)


def _queued(selection: Selection) -> int:
    return selection.client.inventory.proposals if selection.client.inventory else 0


def _choose_model(selection: Selection) -> None:
    _with_endpoint(selection.client, lambda endpoint: ModelDialog(selection.client, endpoint).open())


ACTIONS = (
    Action(
        "summarise",
        Section.SESSION,
        "&Summarise session…",
        on_heading(_summarise),
        enabled=lambda selection: selection.is_session and selection.is_writable,
        also=(Also(Spot.RECORD_MENU),),
    ),
    Action(
        "propose",
        Section.SESSION,
        "&Propose facts…",
        on_heading(_propose),
        enabled=lambda selection: selection.is_session,
        also=(Also(Spot.RECORD_MENU),),
    ),
    Action(
        "schedule-sessions",
        Section.TOOLS,
        "&Summaries and facts on a schedule…",
        _schedule,
        also=(Also(Spot.RECORD_MENU, shown=lambda selection: selection.is_session),),
    ),
    Action(
        "queued-facts",
        Section.TOOLS,
        "Facts &waiting for approval…",
        _decide,
        enabled=_queued,
        also=(Also(Spot.STATUS_BAR, lambda selection: counted(_queued(selection), "proposed fact"), _queued),),
    ),
    Action("language-model", Section.MODELS, "&Model for summaries and facts…", _choose_model),
)
