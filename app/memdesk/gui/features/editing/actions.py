"""Adding, deleting and renaming records and files."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtGui import QKeySequence

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot, on_heading
from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.features.editing.new_record import NewRecordDialog, likeliest_first, with_places_for_facts
from memdesk.gui.features.editing.rename import RenameDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.messages import tell
from memdesk.model.changes import Change
from memdesk.model.mappings import mapping_named
from memdesk.model.records import collection_id
from memdesk.views.pages import Heading, Mode, RecordPage, Scope, Target, TextPage
from memdesk.workspace.plans import Plan


def _new(selection: Selection) -> None:
    """The dialog first offers the kind of record and the store that the user is looking at."""
    client, heading, page = selection.client, selection.heading, selection.page
    scope = selection.place.scope if selection.place else Scope()
    kinds = (page.record.kind,) if isinstance(page, RecordPage) else scope.kinds
    store, collection = (heading.store.location, heading.collection) if heading else (scope.place, None)

    def created(change: Change) -> None:
        client.edits.announce(change)
        client.navigation.reveal.emit(change.records[0].id)

    def offer(targets: list[Target]) -> None:
        if not targets:
            tell(selection.parent, "There is no store to add to", ["Add a folder or a file that holds memory first"])
            return
        dialog = NewRecordDialog(client, likeliest_first(targets, kinds, store, collection), collection)
        dialog.created.connect(created)
        dialog.open()

    client.reads.ask(lambda api: api.choices.for_new_record(), offer)


def _remember(selection: Selection) -> None:
    client, message = selection.client, selection.record
    assert message is not None

    def offer(places: list[Target]) -> None:
        dialog = NewRecordDialog(client, places, message.collection, source=message)
        dialog.text.load(selection.marked_text or message.text)
        dialog.user.setText(message.user or "")
        dialog.created.connect(client.edits.announce)
        dialog.open()

    with_places_for_facts(client, message.store, message.user, offer)


def _delete_rows(client: Client, ids: Sequence[str]) -> None:
    """One record goes at once, since Undo brings it back. For more, the user first sees the plan."""

    def planned(plan: Plan) -> None:
        if len(plan.lines) == 1:
            client.edits.delete(plan.lines[0].step.record)
        elif plan.lines:
            dialog = PlanDialog(client, plan.title, "Delete")
            dialog.lay_out_plainly("This is one change, and Undo brings them all back.")
            dialog.show_plan(plan)
            dialog.open()

    client.reads.ask(lambda api: api.editing.plan_deleting(ids), planned)


def _delete_selected(selection: Selection) -> None:
    if ids := selection.selected_ids():
        selection.client.navigation.rows_leaving.emit(ids)
        _delete_rows(selection.client, ids)


def _clear(selection: Selection, heading: Heading) -> None:
    _delete_rows(selection.client, [collection_id(heading.store.location, heading.collection)])


def _clear_text(selection: Selection) -> str:
    return f"Clear “{wording.menu_text(selection.heading.group)}”…" if selection.heading else "Clear collection…"


def _rename_file(selection: Selection, heading: Heading) -> None:
    client = selection.client

    def renamed(change: Change) -> None:
        new = next(step.after for step in change.steps if step.after)
        client.drafts.move(heading.id, new)
        client.edits.announce(change)
        client.navigation.reveal.emit(new.id)

    dialog = RenameDialog(client, heading)
    dialog.renamed.connect(renamed)
    dialog.open()


def _delete_file(selection: Selection, heading: Heading) -> None:
    selection.client.edits.write(lambda api: api.editing.delete_file(heading.store.location, heading.collection))


def _is_removable_file(selection: Selection) -> bool:
    return isinstance(selection.page, TextPage) and selection.page.removable


def _offers_new(selection: Selection) -> bool:
    """Not above a list of mapped stores alone, which take no new records."""
    inventory, place = selection.client.inventory, selection.place.scope.place if selection.place else None
    stores = inventory.stores if inventory else []
    listed = [store for store in stores if store.location == place] or stores
    return _is_browsing(selection) and not (listed and all(mapping_named(store.format) for store in listed))


def _is_browsing(selection: Selection) -> bool:
    return selection.place is not None and selection.place.scope.mode is Mode.BROWSE


_IN_RECORD_MENU = (Also(Spot.RECORD_MENU),)

ACTIONS = (
    Action(
        "new",
        Section.NEW,
        "&New record…",
        _new,
        QKeySequence.StandardKey.New,
        also=(Also(Spot.ABOVE_LIST, "New", _offers_new),),
    ),
    Action("remember", None, "Remember", _remember, enabled=lambda selection: selection.record),
    Action(
        "delete",
        Section.DELETE,
        "&Delete",
        _delete_selected,
        enabled=lambda selection: selection.lists_records,
        also=_IN_RECORD_MENU,
    ),
    Action(
        "clear",
        Section.COLLECTION,
        _clear_text,
        on_heading(_clear),
        enabled=lambda selection: selection.is_writable,
        also=_IN_RECORD_MENU,
    ),
    Action(
        "rename-file",
        Section.COLLECTION,
        "&Rename file…",
        on_heading(_rename_file),
        enabled=_is_removable_file,
        also=_IN_RECORD_MENU,
    ),
    Action(
        "delete-file",
        Section.COLLECTION,
        "&Delete file",
        on_heading(_delete_file),
        enabled=_is_removable_file,
        also=_IN_RECORD_MENU,
    ),
)
