"""The columns that a list can have, and which of them the user has chosen, in which order and how wide."""

from __future__ import annotations

import enum
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from PySide6.QtCore import QSettings

from memdesk.gui.client.places import Look
from memdesk.gui.widgets import wording
from memdesk.model.columns import COMMENT, LABEL, TAGS, TEXT, TIME, TIMES_GIVEN, TITLE, About, ColumnKey, Order
from memdesk.views.pages import Listing, Row, TableColumn

_ABOUT_GIVEN = "How often an agent was given this, as far as Memdesk saw it"


class Tone(enum.Enum):
    PLAIN = enum.auto()
    STRONG = enum.auto()
    MUTED = enum.auto()
    NUMBER = enum.auto()
    WRAPPED = enum.auto()
    LABEL = enum.auto()


@dataclass(frozen=True)
class Column:
    key: ColumnKey
    title: str
    text: Callable[[Row], str]
    tone: Tone = Tone.PLAIN
    width: int = 0  # 0 takes what is left
    is_shown: bool = True
    tip: str = ""


def columns_for(look: Look, listing: Listing) -> list[Column]:
    """As they are until the user arranges them."""
    if look is Look.CARDS:
        return [Column(TITLE, "", lambda row: f"{row.title}. {row.where}. {row.text}")]
    saved = Column(TIME, "Saved", lambda row: wording.day(row.time), Tone.MUTED, 104)
    label = _about(LABEL, 84, Tone.LABEL, is_shown=look is Look.ENTRIES or listing.labelled > 0)
    given = replace(_about(TIMES_GIVEN, 72, Tone.NUMBER, is_shown=listing.has_given), title="Given", tip=_ABOUT_GIVEN)
    fields = list(map(_field_column, listing.columns))
    hidden = [
        _about(TAGS, 120),
        _about(COMMENT, 180),
        _about(ColumnKey(About.STORE), 140),
        _about(ColumnKey(About.COLLECTION), 140),
    ]
    if look is Look.PROPERTIES:
        formula = Column(TITLE, "Formula", lambda row: row.title, Tone.STRONG, 152)
        # The rare properties come last, off to the right, so that the date stays in view.
        return [formula, label, *fields[:2], given, *fields[2:3], saved, *fields[3:], *hidden]
    return [
        Column(TEXT, "Text", lambda row: row.text, Tone.WRAPPED),
        label,
        _about(ColumnKey(About.USER), 88, is_shown=True),
        given,
        saved,
        replace(_about(TITLE, 150, Tone.PLAIN), title="Name"),
        Column(ColumnKey(About.KIND), "Kind", lambda row: row.kind.capitalize(), Tone.MUTED, 92, is_shown=False),
        *hidden,
        *(replace(column, is_shown=False) for column in fields),
    ]


def _about(key: ColumnKey, width: int, tone: Tone = Tone.MUTED, *, is_shown: bool = False) -> Column:
    return Column(key, key.name.capitalize(), lambda row: wording.cell(row.about.get(key.name)), tone, width, is_shown)


def _field_column(column: TableColumn) -> Column:
    name, is_numeric, unit, types = column
    title = f"{name} ({unit})" if unit and not name.endswith(unit) else name
    width = max(42 + 7 * min(len(title), 34), 0 if is_numeric else 130)
    tone = Tone.NUMBER if is_numeric else Tone.PLAIN
    return Column(ColumnKey(name, True), title, lambda row: wording.cell(row.cells.get(name)), tone, width, tip=types)


class Arrangement:
    """What the user has chosen for one place. It is kept between starts."""

    def __init__(self, settings: QSettings, place: str) -> None:
        self._settings, self._name = settings, f"tables/{place}"
        self.order: list[ColumnKey] = []
        self.shown: dict[ColumnKey, bool] = {}
        self.widths: dict[ColumnKey, int] = {}
        self.sort: tuple[Order, ...] = ()
        self.counted: list[ColumnKey] = []  # facets besides the usual ones
        with suppress(ValueError, TypeError, KeyError):  # a damaged layout is no loss
            self._load(json.loads(str(settings.value(self._name, "{}"))))

    def _load(self, stored: dict[str, list[list[object]]]) -> None:
        def key(entry: Sequence[object]) -> ColumnKey:
            name, is_field = entry[:2]
            return ColumnKey(str(name), True) if is_field else ColumnKey(About(str(name)))

        self.order, self.counted = list(map(key, stored["order"])), list(map(key, stored["counted"]))
        self.shown = {key(entry): bool(entry[-1]) for entry in stored["shown"]}
        self.widths = {key(entry): int(str(entry[-1])) for entry in stored["widths"]}
        self.sort = tuple(Order(key(entry), bool(entry[-1])) for entry in stored["sort"])

    def save(self) -> None:
        stored = {
            "order": self.order,
            "counted": self.counted,
            "shown": [[*key, is_shown] for key, is_shown in self.shown.items()],
            "widths": [[*key, width] for key, width in self.widths.items()],
            "sort": [[*order.column, order.descending] for order in self.sort],
        }
        self._settings.setValue(self._name, json.dumps(stored))

    def reset(self) -> None:
        self.order, self.shown, self.widths, self.counted = [], {}, {}, []

    def applied_to(self, columns: Sequence[Column]) -> list[Column]:
        """The first column stays first, and one that the user has never placed comes last."""
        first, *others = (
            replace(each, is_shown=self.shown.get(each.key, each.is_shown), width=self.widths.get(each.key, each.width))
            for each in columns
        )
        places = {key: place for place, key in enumerate(self.order)}
        return [replace(first, is_shown=True), *sorted(others, key=lambda each: places.get(each.key, len(places)))]
