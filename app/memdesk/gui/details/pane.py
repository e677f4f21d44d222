"""The right-hand pane: it asks for the current row's page, and shows it in the view that suits it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMenu, QStackedLayout, QTabWidget, QWidget

from memdesk.gui.client.actions import Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.places import part_of_activity
from memdesk.gui.details.agents_view import AgentsView
from memdesk.gui.details.alerts import AlertBanner, FindingLine
from memdesk.gui.details.comparison import ComparisonView
from memdesk.gui.details.conversation import ConversationView
from memdesk.gui.details.document import DocumentView
from memdesk.gui.details.form import FormView
from memdesk.gui.details.history import HistoryView
from memdesk.gui.details.raw import RawView
from memdesk.gui.details.retrievals import RetrievalsView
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
from memdesk.model.activity import ActivityFilter
from memdesk.model.mappings import mapping_named
from memdesk.model.records import Record
from memdesk.views.highlights import Query
from memdesk.views.pages import (
    MESSAGES_A_PAGE,
    ConversationPage,
    GonePage,
    GroupShown,
    Heading,
    Page,
    RecordPage,
    RetrievalPage,
    RevisionEntry,
    RevisionPage,
    TextPage,
)


class DetailPane(QFrame):
    page_changed = Signal()

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("detailPane")
        self.setMinimumWidth(380)
        self._client = client
        self._identifier: str | None = None
        self._offset: int | None = None
        self._size = MESSAGES_A_PAGE
        self._query = Query()
        self._seek = False  # the next page is the answer to the user going somewhere, not to an update
        self._entering = False
        self.page: Page | None = None
        # The open record, or the message or note at which its session or file was opened.
        self.record: Record | None = None
        self.title, self.subtitle, self.banner = ShortLabel(tone="title"), label(tone="muted", wrap=True), Banner()
        self._chips, self.tags = row(spacing=4), tuple[str, ...]()
        self.form, self.raw = FormView(client), RawView(client)
        self.conversation, self.document = ConversationView(client), DocumentView(client)
        self.history, self.agents_view = HistoryView(client), AgentsView(client)
        self.retrievals = RetrievalsView(client)
        self.comparison, self._compared = ComparisonView(client), list[str]()
        self.alerts = AlertBanner(client, lambda: self.tabs.setCurrentWidget(self.history))
        self.finding = FindingLine(client)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Views of this record")
        self._views: dict[QWidget, str] = {
            self.form: "Fields",
            self.conversation: "Conversation",
            self.document: "Text",
            self.raw: "Raw",
            self.agents_view: "Agent's view",
            self.history: "History",
            self.retrievals: "Retrievals",
            self.comparison: "Side by side",
        }
        for view, name in self._views.items():
            self.tabs.addTab(view, name)
        # For each kind of page: what shows it, and its tabs.
        shared = (self.agents_view, self.history, self.retrievals)
        self._pages: dict[type, tuple[Callable[[Any, bool], None], tuple[QWidget, ...]]] = {
            RecordPage: (self._show_record, (self.form, self.raw, *shared)),
            TextPage: (self._show_text, (self.document, *shared)),
            ConversationPage: (self._show_conversation, (self.conversation, *shared)),
            RevisionPage: (self._show_revision, (self.history,)),
            RetrievalPage: (self._show_retrieval, (self.retrievals,)),
            GonePage: (self._show_gone, (self.history,)),
        }
        self._save: Callable[[], None] | None = None
        self.more_button, self.more_menu = button("More", tone="quiet"), QMenu(self)
        self.more_button.setMenu(self.more_menu)
        self.more_menu.aboutToShow.connect(lambda: client.actions.fill(self.more_menu, Spot.RECORD_MENU))
        heading = column(row(self.title, None, self.more_button), self.subtitle, self._chips, spacing=3)
        self._content = panel(
            column(heading, self.banner, self.alerts, self.finding, self.tabs, spacing=10, margins=(20, 16, 20, 14))
        )
        self._nothing = EmptyState("", "Choose something in the list to read or correct it.")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._nothing)
        self._stack.addWidget(self._content)
        self.tabs.currentChanged.connect(self._on_tab)
        self.conversation.messages_wanted.connect(self._load_messages)
        self.conversation.find_bar.found.connect(self.open)
        self._client.stale.connect(self.reload)

    def open(self, identifier: str | None, query: Query) -> None:
        self._identifier, self._query, self._offset, self._seek = identifier, query, None, True
        self._size, self._entering = MESSAGES_A_PAGE, False
        self.reload()

    def compare(self, ids: Sequence[str]) -> None:
        """Show these records side by side, on a tab of its own. Without any, the tab goes."""
        if list(ids) != self._compared:
            is_first, self._compared = not self._compared, list(ids)
            if self.page:
                self._show_tabs(*self._pages[type(self.page)][1])
            if ids and is_first:
                self.tabs.setCurrentWidget(self.comparison)
            self._load_tab()

    def reload(self) -> None:
        identifier, offset, size = self._identifier, self._offset, self._size
        if identifier is None:
            self._client.reads.forget("page")
            had_page, self.page, self.record, self._save = self.page is not None, None, None, None
            self.alerts.show_for(None)
            self.finding.show_for(None)
            self._stack.setCurrentWidget(self._nothing)
            if had_page:
                self.page_changed.emit()
        else:
            self._client.reads.ask(lambda api: api.details.page(identifier, offset, size), self._show, channel="page")

    @property
    def opened(self) -> str | None:
        """The id that opens this page again, at its message or note."""
        return self.record.id if self.record else self._identifier

    @property
    def heading(self) -> Heading | None:
        return self.page.heading if self.page else None

    def save(self) -> None:
        if self._save:
            self._save()

    def find_in_text(self) -> bool:
        if isinstance(self.page, TextPage):
            self.tabs.setCurrentWidget(self.document)
            self.document.open_find()
        elif isinstance(self.page, ConversationPage):
            self.tabs.setCurrentWidget(self.conversation)
            self.conversation.find_bar.open()
        return isinstance(self.page, TextPage | ConversationPage)

    def enter(self) -> None:
        self.tabs.currentWidget().setFocus()

    def enter_when_open(self) -> None:
        self._entering = True
        self.setFocus()  # meanwhile, no key may act on the pane that the user has left

    def _load_messages(self, offset: int, size: int) -> None:
        if not self._seek:  # otherwise the user has gone elsewhere meanwhile
            self._offset, self._size = offset, size
            self.reload()

    def _show(self, page: Page) -> None:
        self.page, seek, self._seek = page, self._seek, False
        show, tabs = self._pages[type(page)]
        self._stack.setCurrentWidget(self._content)
        self.more_button.setVisible(page.heading is not None)
        self.alerts.show_for(page.heading.id if page.heading else self._identifier)
        if seek and page.heading:
            self.history.show_entries(None)
            self.retrievals.clear()
        is_mapped = page.heading and mapping_named(page.heading.store.format)  # no mapping says what an agent is given
        self._show_tabs(*(tab for tab in tabs if not (is_mapped and tab is self.agents_view)))
        show(page, seek)
        self.finding.show_for(page.heading.id if page.heading else None, self.record.id if self.record else None)
        self._load_tab()
        self.page_changed.emit()
        if self._entering and page.heading:
            self._entering = False
            self.enter()

    def _show_record(self, page: RecordPage, seek: bool) -> None:
        locked = bool(page.heading.store.read_only)
        self.record, self._save = page.record, self._save_record
        self._describe(page.heading, page.record.notice)
        self._follow_draft(page)
        self.form.show_page(page, self._query, locked=locked)
        self.raw.show_record(page.record, locked=locked)

    def _save_record(self) -> None:
        editor = self.raw if self.tabs.currentWidget() is self.raw else self.form
        editor.save()

    def _show_text(self, page: TextPage, seek: bool) -> None:
        locked = bool(page.heading.store.read_only) or not page.readable
        self._identifier = page.heading.id  # the line that led here may go, and the page must stay
        self._save = self.document.save
        if seek:
            self.record = page.focus
        self._describe(page.heading, "")
        self.document.show_page(page, self._query, locked=locked, seek=seek)

    def _show_conversation(self, page: ConversationPage, seek: bool) -> None:
        self._identifier = page.heading.id  # the message that led here may go, and the page must stay
        self._offset, self._save = page.offset, self.conversation.save
        if seek:
            self.record = next((m.record for m in page.messages if m.record.id == page.focus), None)
        self._describe(page.heading, "")
        self.conversation.show_page(page, self._query, locked=bool(page.heading.store.read_only), seek=seek)

    def _follow_draft(self, page: RecordPage) -> None:
        """A record that was rewritten has a new id. Stay with it, and so does what was typed over it."""
        old, self._identifier = self._identifier, page.record.id
        if old and old != page.record.id:
            self._client.drafts.move(old, page.record)

    def _show_revision(self, page: RevisionPage, seek: bool) -> None:
        self._show_past(page.title, wording.tilde(page.store), page.entries)
        self._say_group(page.group, page.title)

    def _show_retrieval(self, page: RetrievalPage, seek: bool) -> None:
        self._show_past(f"Retrieval by {page.retrieval.program}", wording.tilde(page.retrieval.store), [])
        self._say_group(page.group, f"Retrievals by {page.retrieval.program}")
        self.retrievals.show_page(page)

    def _say_group(self, group: GroupShown | None, title: str) -> None:
        if group is None or group.shown == group.size:
            self.banner.say("")
            return
        place = part_of_activity(title, ActivityFilter(group=group.id))
        latest = "This is the latest" if group.shown == 1 else f"These are the latest {group.shown}"
        self.banner.say(
            f"{latest} of {group.size:,}.", ("List them all", lambda: self._client.navigation.show_list.emit(place))
        )

    def _show_gone(self, page: GonePage, seek: bool) -> None:
        self._show_past("No longer there", "It has been removed", page.entries)
        draft = self._client.drafts.get(page.id)
        if draft is None:
            self.banner.say("")
            return
        self.banner.say(
            f"You have an unsaved edit of “{draft.base.label}”:\n" + "\n".join(draft.typed.values())[:1500],
            ("Save it", lambda: self._client.edits.save(draft, self.banner.say, self)),
            ("Discard it", lambda: self._discard(draft.base.id)),
        )

    def _show_past(self, title: str, subtitle: str, entries: list[RevisionEntry]) -> None:
        self.record, self._save = None, None
        self._show_tags(())
        self.history.show_entries(entries)
        self.title.setText(title)
        self.subtitle.setText(subtitle)
        self.subtitle.setToolTip("")

    def _discard(self, identifier: str) -> None:
        self._client.drafts.drop(identifier)
        self.reload()

    def _describe(self, heading: Heading, notice: str) -> None:
        store, facts = heading.store, [heading.framework]
        name = self._client.store_names.of(store.location)
        facts += [heading.user] if heading.user else []
        if not all(part in heading.title for part in name.replace("…/", "").split("/")):
            facts.append(name)
        if self.record and (inferred := self.record.inferred):
            facts.append(f"{wording.day_and_time(inferred.time)} ({inferred.source.explained})")
        self._show_tags(heading.annotation.tags)
        if heading.edited:
            facts.append(f"edited by {heading.edited.who} {wording.ago(heading.edited.time)}")
        if heading.times_given:
            facts.append(f"given {wording.times(heading.times_given)}")
        self.title.setText(heading.title)
        self.subtitle.setText(" · ".join(facts))
        self.subtitle.setToolTip(wording.tooltip(store.location))
        notes = [
            store.problem and f"{name} {store.problem}. This is its last good content; nothing is written over it.",
            store.read_only and f"{name} {store.read_only}, so it cannot be edited.",
            store.notice,
            notice,
            heading.annotation.comment and f"Your comment: {heading.annotation.comment}",
        ]
        mapping = mapping_named(store.format)
        links = [("Change mapping…", partial(self._client.actions.trigger, "change-mapping", in_sidebar=False))]
        self.banner.say("\n".join(filter(None, notes)), *(links if mapping and mapping.is_locked else ()))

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

    def _show_tabs(self, *views: QWidget) -> None:
        views = (views[0], self.comparison) if self._compared else views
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
        if self._compared and self.tabs.currentWidget() is self.comparison:
            self.comparison.show_for(self._compared)
        if heading and self.tabs.currentWidget() is self.agents_view:
            self.agents_view.show_for(heading)
        if heading and self.tabs.currentWidget() is self.history:
            self._client.reads.ask(
                lambda api: api.details.history(heading.id), self.history.show_entries, channel="history"
            )
        else:
            self._client.reads.forget("history")
        if heading and self.tabs.currentWidget() is self.retrievals:
            focus, name = (self.record.id, self.record.label) if self.record else (None, "")
            show = partial(self.retrievals.show_usage, focus=name)
            self._client.reads.ask(lambda api: api.details.usage(heading.id, focus), show, channel="usage")
        else:
            self._client.reads.forget("usage")
