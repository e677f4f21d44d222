"""Opening the upkeep dialogs, each once the settings that it needs have arrived."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.features.editing.new_record import NO_PLACE_FOR_FACTS, places_for_facts
from memdesk.gui.features.expiry import ExpiryDialog
from memdesk.gui.features.insights import InsightsDialog
from memdesk.gui.features.sessions.model_dialog import EndpointDialog
from memdesk.gui.features.sessions.proposals import ProposalsDialog
from memdesk.gui.features.sessions.summary import SummaryDialog
from memdesk.gui.widgets.messages import tell
from memdesk.views.pages import Heading, Target, UpkeepSettings


class Upkeep:
    def __init__(self, operations: Edits, window: QWidget) -> None:
        self._operations, self._client, self._window = operations, operations.client, window

    def _with_settings(self, use: Callable[[UpkeepSettings], object]) -> None:
        self._client.reads.ask(lambda reads: reads.upkeep(), use)

    def insights(self, near: Heading | None) -> None:
        def offer(settings: UpkeepSettings) -> None:
            if settings.folders:
                InsightsDialog(self._window, self._operations, settings, near).open()
            else:
                tell(self._window, "Insights are computed from a folder", ["Add a folder that holds memory first"])

        self._with_settings(offer)

    def expiry(self) -> None:
        self._with_settings(lambda settings: ExpiryDialog(self._window, self._operations, settings).open())

    def endpoint(self) -> None:
        self._with_settings(lambda settings: EndpointDialog(self._window, self._client, settings.endpoint).open())

    def summarise(self, heading: Heading) -> None:
        self._with_settings(lambda s: SummaryDialog(self._window, self._operations, heading, s.endpoint).open())

    def propose(self, heading: Heading) -> None:
        def offer(settings: UpkeepSettings, targets: list[Target]) -> None:
            if places := places_for_facts(targets, heading.store.location, heading.user):
                ProposalsDialog(self._window, self._operations, heading, settings.endpoint, places).open()
            else:
                tell(self._window, "There is no store for notes or facts", [NO_PLACE_FOR_FACTS])

        self._with_settings(lambda s: self._client.reads.ask(lambda reads: reads.targets(), partial(offer, s)))
