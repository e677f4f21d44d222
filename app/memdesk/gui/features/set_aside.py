"""Setting rows aside, and bringing them back."""

from __future__ import annotations

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.views.pages import REVISION, Mode


def _is_in_place(selection: Selection) -> bool:
    return selection.place is not None and selection.place.scope.mode is Mode.SET_ASIDE


def _set_aside(selection: Selection) -> None:
    if ids := selection.ids_in_hand():
        selection.client.navigation.rows_leaving.emit(ids)
        selection.client.edits.write(lambda api: api.set_aside.set_rows_aside(ids))
        if selection.lists_records:
            selection.client.navigation.next_row.emit()  # at once, so that a second S takes the next row


def _bring_back(selection: Selection) -> None:
    if ids := selection.selected_ids():
        selection.client.navigation.rows_leaving.emit(ids)
        entries = [int(row.removeprefix(REVISION)) for row in ids]
        selection.client.edits.write_or_settle(lambda api: api.set_aside.bring_back(entries))


ACTIONS = (
    Action(
        "set-aside",
        Section.TAKE,
        "Set &aside",
        _set_aside,
        "S",
        Selection.has_records_in_hand,
        also=(Also(Spot.RECORD_MENU, shown=lambda selection: not _is_in_place(selection)),),
        key_is_for_list=True,
    ),
    Action(
        "bring-back",
        Section.TAKE,
        "Bring bac&k",
        _bring_back,
        "B",
        _is_in_place,
        also=(Also(Spot.ABOVE_LIST, shown=_is_in_place, text="Bring back"), Also(Spot.RECORD_MENU, shown=_is_in_place)),
        key_is_for_list=True,
    ),
)
