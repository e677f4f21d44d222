"""The right-hand pane: it asks for the current row's page, and shows it in the view that suits it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QStackedLayout, QTabWidget, QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.details.agents_view import AgentsView
from memdesk.gui.details.alerts import AlertBanner
from memdesk.gui.details.conversation import ConversationView
from memdesk.gui.details.document import DocumentView
from memdesk.gui.details.form import FormView
from memdesk.gui.details.history import HistoryView
from memdesk.gui.details.raw import RawView
from memdesk.gui.features.openers import Upkeep
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import (
    Banner,
    EmptyState,
    ShortLabel,
    button,
    column,
    empty,
    label,
    panel,
    release_focus,
    row,
)
from memdesk.model.records import PINNED, Record
from memdesk.model.stores import Store, is_url, short_name
from memdesk.views.highlights import Query
from memdesk.views.pages import ConversationPage, GonePage, Heading, Page, RecordPage, RevisionPage, TextPage


class DetailPane(QFrame):
    def __init__(self, operations: Edits, upkeep: Upkeep) -> None:
        super().__init__()
        self.setObjectName("detailPane")
        self.setMinimumWidth(380)
        self._operations = operations
        self._client = operations.client
        self._identifier: str | None = None
        self._offset: int | None = None
        self._query = Query()
        self._seek = False  # the next page is the answer to the user going somewhere, not to an update
        self._entering = False
        self.page: Page | None = None
        self._focus: Record | None = None
        self.title, self.subtitle, self.banner = ShortLabel(tone="title"), ShortLabel(tone="muted"), Banner()
        self._chips, self.tags = row(spacing=4), tuple[str, ...]()
        self.form, self.raw = FormView(operations), RawView(operations)
        self.conversation, self.document = ConversationView(operations), DocumentView(operations)
        self.history, self.agents_view = HistoryView(operations), AgentsView(operations)
        self.alerts = AlertBanner(operations, lambda: self.tabs.setCurrentWidget(self.history))
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Views of this record")
        self._views: dict[QWidget, str] = {
            self.form: "Fields",
            self.conversation: "Conversation",
            self.document: "Text",
            self.raw: "Raw",
            self.agents_view: "Agent's view",
            self.history: "History",
        }
        for view, name in self._views.items():
            self.tabs.addTab(view, name)
        self.more_button, self.more_menu = button("More", tone="quiet"), QMenu(self)
        self.more_button.setMenu(self.more_menu)
        self.pin_action = self._action("Pinned", self._toggle_pin)
        self.pin_action.setCheckable(True)
        self.similar_action = self._action("Similar records", self._show_similar)
        self.summarise_action = self._action("Summarise session…", upkeep.summarise)
        self.propose_action = self._action("Propose facts…", upkeep.propose)
        self.conversation.summary_requested.connect(self.summarise_action.trigger)
        self.reveal_action = self._action(
            "Reveal in folder", lambda heading: operations.show_in_folder(heading.store.location)
        )
        self.more_menu.addSeparator()
        self.clear_action = self._action("Clear collection…", operations.clear)
        self.rename_action = self._action("Rename file…", operations.rename_file)
        self.delete_action = self._action("Delete file", operations.delete_file)
        self.reapply_action = self._action("Apply overwritten edits again in this store", self._toggle_reapplying)
        self.reapply_action.setCheckable(True)
        heading = column(row(self.title, None, self.more_button), self.subtitle, self._chips, spacing=3)
        self._content = panel(
            column(heading, self.banner, self.alerts, self.tabs, spacing=10, margins=(20, 16, 20, 14))
        )
        self._nothing = EmptyState("", "Choose something in the list to read or correct it.")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._nothing)
        self._stack.addWidget(self._content)
        self.tabs.currentChanged.connect(self._on_tab)
        self.conversation.page_requested.connect(self._turn_to)
        self._client.stale.connect(self.reload)

    def _action(self, text: str, run: Callable[[Heading], None]) -> QAction:
        action = self.more_menu.addAction(text)
        action.triggered.connect(lambda: run(self.heading) if self.heading else None)
        action.setEnabled(False)
        return action

    def _toggle_reapplying(self, heading: Heading) -> None:
        self._operations.set_reapplying(heading.store.location, self.reapply_action.isChecked())

    def _show_similar(self, heading: Heading) -> None:
        if record := self.record_in_hand():
            self._operations.similar_requested.emit(record)

    def record_in_hand(self) -> Record | None:
        """The open record, or the message or note at which its session or file was opened."""
        match self.page:
            case RecordPage():
                return self.page.record
            case ConversationPage() | TextPage():
                return self._focus
        return None

    def _toggle_pin(self, heading: Heading) -> None:
        self._operations.set_tag([heading.id], PINNED, self.pin_action.isChecked())

    def _offer_actions(self) -> None:
        self.similar_action.setEnabled(self.record_in_hand() is not None)
        heading, overview = self.heading, self._client.overview
        is_writable, is_session = bool(heading and not heading.store.read_only), isinstance(self.page, ConversationPage)
        self.pin_action.setEnabled(is_session or isinstance(self.page, RecordPage))
        self.pin_action.setText("Pinned: keep it if its agent deletes it" if is_session else "Pinned")
        self.pin_action.setChecked(bool(heading and PINNED in heading.annotation.tags))
        self.summarise_action.setEnabled(is_session and is_writable)
        self.propose_action.setEnabled(is_session)
        self.reveal_action.setEnabled(bool(heading and not is_url(heading.store.location)))
        self.alerts.show_for(heading.id if heading else self._identifier)
        self.reapply_action.setEnabled(is_writable)
        self.reapply_action.setChecked(
            bool(heading and overview and heading.store.location not in overview.never_reapplied)
        )
        self.more_button.setVisible(heading is not None)
        self.clear_action.setEnabled(is_writable)
        self.clear_action.setText(f"Clear “{wording.menu_text(heading.group)}”…" if heading else "Clear collection…")
        for action in (self.rename_action, self.delete_action):
            action.setEnabled(isinstance(self.page, TextPage) and self.page.removable)

    def open(self, identifier: str | None, query: Query) -> None:
        self._identifier, self._query, self._offset, self._seek = identifier, query, None, True
        self._entering = False
        self.reload()

    def reload(self) -> None:
        identifier, offset = self._identifier, self._offset
        if identifier is None:
            self._client.reads.forget("page")
            self.page = None
            self._offer_actions()
            self._stack.setCurrentWidget(self._nothing)
        else:
            self._client.reads.ask(lambda reads: reads.page(identifier, offset), self._show, channel="page")

    @property
    def heading(self) -> Heading | None:
        return None if self.page is None or isinstance(self.page, RevisionPage | GonePage) else self.page.heading

    def save(self) -> None:
        match self.page:
            case RecordPage():
                (self.raw if self.tabs.currentWidget() is self.raw else self.form).save()
            case TextPage():
                self.document.save()
            case ConversationPage():
                self.conversation.save()

    def find_in_text(self) -> bool:
        if isinstance(self.page, TextPage):
            self.tabs.setCurrentWidget(self.document)
            self.document.open_find()
        return isinstance(self.page, TextPage)

    def enter(self) -> None:
        self.tabs.currentWidget().setFocus()

    def enter_when_open(self) -> None:
        self._entering = True
        self.setFocus()  # meanwhile, no key may act on the pane that the user has left

    def _turn_to(self, offset: int) -> None:
        self._offset, self._seek = offset, True
        self.reload()

    def _show(self, page: Page) -> None:
        self.page, seek, self._seek = page, self._seek, False
        if seek and isinstance(page, TextPage):
            self._focus = page.focus
        elif seek and isinstance(page, ConversationPage):
            self._focus = next((m.record for m in page.messages if m.record.id == page.focus), None)
        self._stack.setCurrentWidget(self._content)
        self._offer_actions()
        if isinstance(page, RevisionPage | GonePage):
            self._show_past(page)
            return
        store = page.heading.store
        locked = bool(store.read_only) or (isinstance(page, TextPage) and not page.readable)
        self._describe(page.heading, page.record.notice if isinstance(page, RecordPage) else "")
        if not isinstance(page, RecordPage):
            self._identifier = page.heading.id  # the line or message that led here may go, and the page must stay
        if isinstance(page, RecordPage):
            self._follow_draft(page)
            self._offer(self.form, self.raw, self.agents_view, self.history)
            self.form.show_page(page, self._query, locked=locked)
            self.raw.show_record(page.record, locked=locked)
        elif isinstance(page, TextPage):
            self._offer(self.document, self.agents_view, self.history)
            self.document.show_page(page, self._query, locked=locked, seek=seek)
        else:
            self._offset = page.offset
            self._offer(self.conversation, self.agents_view, self.history)
            self.conversation.show_page(page, self._query, locked=locked, seek=seek)
        if seek:
            self.history.show_entries(None)
        self._load_tab()
        if self._entering:
            self._entering = False
            self.enter()

    def _follow_draft(self, page: RecordPage) -> None:
        """A record that was rewritten has a new id. Stay with it, and so does what was typed over it."""
        old, self._identifier = self._identifier, page.record.id
        if old and old != page.record.id:
            self._client.drafts.move(old, page.record)

    def _show_past(self, page: RevisionPage | GonePage) -> None:
        self._offer(self.history)
        self._show_tags(())
        self.history.show_entries(page.entries)
        draft = self._client.drafts.get(page.id) if isinstance(page, GonePage) else None
        self.title.setText(page.title if isinstance(page, RevisionPage) else "No longer there")
        self.subtitle.setText(wording.tilde(page.store) if isinstance(page, RevisionPage) else "It has been removed")
        if draft is None:
            self.banner.say("")
            return
        self.banner.say(
            f"You have an unsaved edit of “{draft.base.label}”:\n" + "\n".join(draft.typed.values())[:1500],
            ("Save it", lambda: self._operations.save(draft, self.banner.say, self)),
            ("Discard it", lambda: self._discard(draft.base.id)),
        )

    def _discard(self, identifier: str) -> None:
        self._client.drafts.drop(identifier)
        self.reload()

    def _source_if_doubtful(self, store: Store) -> list[str]:
        """Where another source has a store of the same name, as a restored bundle does."""
        name = short_name(store.location)
        holders = [
            source
            for source in (self._client.overview.sources if self._client.overview else ())
            if any(other.format == store.format and other.location.endswith(name) for other in source.stores)
        ]
        own = [source.label for source in holders if source.location in store.sources]
        return [f"In {own[0]}"] if 0 < len(own) < len(holders) else []

    def _describe(self, heading: Heading, notice: str) -> None:
        store, facts = heading.store, [*self._source_if_doubtful(heading.store), heading.framework]
        facts += [heading.user] if heading.user else []
        if not heading.title.endswith(short_name(store.location)):
            facts.append(short_name(store.location))
        self._show_tags(heading.annotation.tags)
        if heading.edited:
            facts.append(f"edited by {heading.edited[0]} {wording.ago(heading.edited[1])}")
        self.title.setText(heading.title)
        self.subtitle.setText(" · ".join(facts))
        self.subtitle.setToolTip(wording.tooltip(store.location))
        name = short_name(store.location)
        notes = [
            store.problem and f"{name} {store.problem}. This is its last good content; nothing is written over it.",
            store.read_only and f"This {store.read_only}, so it cannot be edited.",
            notice,
            heading.annotation.comment and f"Your comment: {heading.annotation.comment}",
        ]
        self.banner.say("\n".join(filter(None, notes)))

    def _show_tags(self, tags: tuple[str, ...]) -> None:
        if tags != self.tags:
            self.tags = tags
            empty(self._chips)
            # As many as fit the narrowest pane.
            fitting = [tag for tag, width in zip(tags, accumulate(len(t) + 4 for t in tags), strict=True) if width < 46]
            more = [f"+{len(tags) - len(fitting)}"] if fitting != list(tags) else []
            chips = [label(text, "chip") for text in (*fitting, *more)]
            for chip in chips:
                chip.setToolTip(wording.tooltip(", ".join(tags)))
            self._chips.addLayout(row(*chips, None, spacing=4, margins=(0, 3 * bool(tags), 0, 0)))

    def _offer(self, *views: QWidget) -> None:
        same_set = all(self.tabs.isTabVisible(i) == (view in views) for i, view in enumerate(self._views))
        if same_set:
            return
        release_focus(self.tabs)
        # The new tab first: hiding the current one would open each of its neighbours in turn.
        self.tabs.setTabVisible(self.tabs.indexOf(views[0]), True)
        self.tabs.setCurrentWidget(views[0])
        for index, view in enumerate(self._views):
            if self.tabs.isTabVisible(index) != (view in views):
                self.tabs.tabBar().setTabVisible(index, view in views)
        self.tabs.tabBar().updateGeometry()
        self.tabs.setCurrentWidget(views[0])

    def _on_tab(self) -> None:
        # The two edit one draft, and reverting on one must show on the other.
        if isinstance(view := self.tabs.currentWidget(), FormView | RawView) and view.record:
            view.fill(afresh=False)
        self._load_tab()

    def _load_tab(self) -> None:
        heading = self.heading
        if heading and self.tabs.currentWidget() is self.agents_view:
            self.agents_view.show_for(heading)
        if heading and self.tabs.currentWidget() is self.history:
            self._client.reads.ask(
                lambda reads: reads.history(heading.id), self.history.show_entries, channel="history"
            )
        else:
            self._client.reads.forget("history")
