"""The banner that says an edit of the open record, session or file was overwritten."""

from __future__ import annotations

from collections.abc import Callable

from memdesk.gui.client.client import Client
from memdesk.gui.widgets.basics import Banner, Link
from memdesk.model.watches import Status


class AlertBanner(Banner):
    def __init__(self, client: Client, show_history: Callable[[], None]) -> None:
        super().__init__()
        self._client = client
        self._show_history = show_history
        self._subject: str | None = None
        client.overview_changed.connect(self._update)

    def show_for(self, identifier: str | None) -> None:
        self._subject = identifier
        self._update()

    def _update(self) -> None:
        client, overview = self._client, self._client.overview
        alerts = [alert for alert in overview.alerts if self._subject in alert.shown_on] if overview else []
        if not alerts:
            self.say("")
            return
        first = alerts[0]
        ids = [alert.id for alert in alerts if alert.status is first.status]
        actions: list[Link] = [("Show diff", self._show_history)]
        if first.status is Status.REAPPLIED:
            actions += [
                ("Undo", lambda: client.edits.undo(first.reapplied_in)),
                ("Dismiss", lambda: client.edits.leave_overwritten(ids)),
            ]
        else:
            actions += [
                ("Apply again", lambda: client.edits.apply_again(ids)),
                ("Keep theirs", lambda: client.edits.leave_overwritten(ids)),
            ]
        self.say(first.message + (f" The same goes for {len(ids) - 1:,} more here." if len(ids) > 1 else ""), *actions)
