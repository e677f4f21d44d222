"""Whether Memdesk is in sync, what it is busy with, and what needs the user."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QProgressBar, QPushButton, QStatusBar

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import ShortLabel, button, label, panel, row
from memdesk.model.changes import Change
from memdesk.model.counts import counted
from memdesk.model.progress import Progress
from memdesk.model.records import clip

_MESSAGE_MS = 8000
_CLOCK_MS = 20_000
_MOST_LINKS = 30


class StatusBar(QStatusBar):
    def __init__(self, client: Client) -> None:
        super().__init__(sizeGripEnabled=False)
        self._client = client
        self.dot, self.state, self.latest = label("●"), ShortLabel(tone="small"), ShortLabel(tone="small")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumWidth(140)
        self.progress.setAccessibleName("Progress")
        self.cancel = button("Cancel", lambda: client.writes.ask(lambda api: api.sources.cancel_indexing()), "link")
        self.resume = button("Resume", self._look_again, "link")
        self.problems, self.unsaved = self._menu_button(self._problem_links), self._menu_button(self._draft_links)
        self.buttons = client.actions.buttons(Spot.STATUS_BAR, "link")
        parts = (
            self.dot,
            self.state,
            self.progress,
            self.cancel,
            self.resume,
            self.problems,
            *self.buttons.values(),
            self.unsaved,
        )
        self.addWidget(panel(row(*parts, None, self.latest, margins=(14, 0, 12, 0)), "status"), 1)
        self._message = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        clock = QTimer(self, interval=_CLOCK_MS)
        for signal in (
            self._message.timeout,
            clock.timeout,
            client.inventory_changed,
            client.state_changed,
            client.drafts.changed,
        ):
            signal.connect(self.update_all)
        clock.start()
        self.update_all()

    def _menu_button(self, links: Callable[[], Sequence[tuple[str, Callable[[], None]]]]) -> QPushButton:
        made, menu = button("", tone="link"), QMenu(self)

        def fill() -> None:
            menu.clear()
            for text, follow in links()[:_MOST_LINKS]:
                menu.addAction(wording.menu_text(clip(text, 140)), follow)

        menu.aboutToShow.connect(fill)
        made.setMenu(menu)
        return made

    def _problem_links(self) -> list[tuple[str, Callable[[], None]]]:
        inventory = self._client.inventory
        if inventory is None:
            return []
        links: list[tuple[str, Callable[[], None]]] = [
            (
                trouble.replace(store.location, self._client.store_names.of(store.location), 1),
                partial(self._client.navigation.go_to.emit, store.location),
            )
            for store in inventory.stores
            for trouble in store.troubles
        ]
        return links + [(wording.tilde(sentence), self._look_again) for sentence in inventory.troubles]

    def _look_again(self) -> None:
        self._client.look_now(resume=True)

    def _draft_links(self) -> list[tuple[str, Callable[[], None]]]:
        return [
            (draft.base.label, partial(self._client.navigation.reveal.emit, key))
            for key, draft in self._client.drafts.all().items()
        ]

    def announce(self, change: Change) -> None:
        self.say(f"Saved · {change.summary}")

    def say(self, text: str) -> None:
        self.latest.setText(text)
        self._message.start()

    def update_all(self) -> None:
        state, stores = self._client.state, self._client.inventory.stores if self._client.inventory else []
        size = f"{counted(len(stores), 'store')} · {counted(sum(s.records for s in stores), 'record')}"
        if state.failure:
            text, colour = wording.sentence(state.failure), "danger"
        elif state.work or not state.ready:
            text, colour = f"{state.work.label}…" if state.work else "Starting…", "accent"
        elif not stores and not state.paused:
            text, colour = "No stores yet", "faint"
        elif state.paused:
            text, colour = f"Indexing is paused · {size}", "warning"
        else:
            text, colour = f"Watching {size}" + (f" · polling {state.polled:,}" if state.polled else ""), "good"
        if isinstance(embedding := self._client.embedding, Progress):
            text += f" · embedding, {embedding.total - embedding.done:,} to go"
        elif embedding:
            text += f" · {embedding}"
        self.state.setText(text)
        self.state.setToolTip(state.about_polling if state.polled else "")
        sheet = f"color: {getattr(theme.colours(), colour)}; font-size: 8pt;"
        if sheet != self.dot.styleSheet():
            self.dot.setStyleSheet(sheet)
        self.progress.setVisible(state.work is not None)
        self.cancel.setVisible(state.work is not None)
        self.resume.setVisible(state.paused and state.work is None)
        if state.work:
            self.progress.setRange(0, state.work.total)
            self.progress.setValue(state.work.done)
        for link, count, noun in (
            (self.problems, len(self._problem_links()), "problem"),
            (self.unsaved, len(self._client.drafts.all()), "unsaved edit"),
        ):
            link.setText(counted(count, noun))
            link.setVisible(count > 0)
        if not self._message.isActive():
            last = max(((store.changed, store.location) for store in stores if store.changed), default=None)
            names = self._client.store_names
            self.latest.setText(f"Last change {wording.ago(last[0])} in {names.of(last[1])}" if last else "")
