"""What the window is given to show. Plain data, made in a worker process."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from memdesk.index.query import Query
from memdesk.model.activity import ActivityFilter
from memdesk.model.changes import Origin, Template
from memdesk.model.columns import NEWEST_FIRST, ColumnKey, Order
from memdesk.model.id_list import IdList
from memdesk.model.periods import Period
from memdesk.model.previews import Unseen
from memdesk.model.records import FormField, Kind, Record
from memdesk.model.review import Annotation
from memdesk.model.runs import Retrieval, Run
from memdesk.model.searches import Meaning, Remark, SavedSearch
from memdesk.model.stores import Store
from memdesk.model.summaries import Endpoint
from memdesk.model.watches import Status
from memdesk.text.diffs import DiffLine, Spans

MESSAGES_A_PAGE = 30
# Of a longer text, only this much has an outline, and no lines are shaded.
LONGEST_RENDERED = 500_000
# An activity row's id is one of these, and the number of its revision or retrieval.
REVISION = "entry-"
RETRIEVAL = "read-"
_IN_TABLES = frozenset((Kind.DISCOVERY, Kind.FACT, Kind.ENTRY, Kind.EPISODE, Kind.STRATEGY, Kind.DOCUMENT))


class Mode(enum.Enum):
    BROWSE = enum.auto()
    SEARCH = enum.auto()
    ACTIVITY = enum.auto()
    SET_ASIDE = enum.auto()
    SIMILAR = enum.auto()  # to the record whose id is the place
    EVIDENCE = enum.auto()  # the records behind a statement, whose handle is the place
    NAMED = enum.auto()  # the records whose ids, with spaces between them, are the place
    LEARNED = enum.auto()  # what the agents learned in the period, in the source that is the place


@dataclass(frozen=True)
class Scope:
    """What a list shows."""

    mode: Mode = Mode.BROWSE
    kinds: tuple[Kind, ...] = tuple(Kind)
    place: str | None = None  # a source or a store
    query: str = ""
    match_case: bool = False
    meaning: bool = False
    sort: tuple[Order, ...] = NEWEST_FIRST
    limit: int = 300  # for a search and the activity, which grow as the user scrolls
    period: Period | None = None  # of what was learned; None for the records without a time
    activity: ActivityFilter = field(default_factory=ActivityFilter)

    @property
    def is_table(self) -> bool:
        """Whether its rows are single records with a column for each field."""
        return self.mode is Mode.BROWSE and _IN_TABLES.issuperset(self.kinds)

    @property
    def lists_history(self) -> bool:
        return self.mode in (Mode.ACTIVITY, Mode.SET_ASIDE)


@dataclass(frozen=True)
class Row:
    id: str
    kind: Kind
    title: str
    where: str
    text: str
    time: datetime | None
    title_spans: Spans = field(default_factory=list)
    text_spans: Spans = field(default_factory=list)
    cells: dict[str, Any] = field(default_factory=dict)
    flag: str = ""  # why the row deserves a second look
    time_note: str = ""  # where its time comes from, if it has none of its own
    about: dict[str, str] = field(default_factory=dict)  # in a table, by the names in About
    stored_as: dict[str, str] = field(default_factory=dict)  # the cells of a numeric column that are no numbers
    lead: str = ""  # its name, if its text means little without it


class TableColumn(NamedTuple):
    name: str
    is_numeric: bool
    unit: str  # in which its numbers are shown
    types: str = ""  # how many of its values have each type, in words


class Chip(NamedTuple):
    """An active filter."""

    text: str
    query_without: str


@dataclass(frozen=True)
class Listing:
    ids: IdList
    rows: list[Row]  # those around the top of the view, to paint at once
    more: bool = False
    columns: list[TableColumn] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)  # the new ids of followed rows
    hints: list[str] = field(default_factory=list)  # why a search may have missed something
    selection: list[tuple[int, int]] | None = None  # where the runs of a large selection now are
    hits: range | None = None  # the rows that match a search exactly, if it has others too
    headings: dict[int, str] = field(default_factory=dict)  # by the row that each stands above
    marks: Query = field(default_factory=Query)  # what to highlight in an open record
    closest_marks: dict[str, Query] = field(default_factory=dict)  # the same for each of the closest matches
    chips: list[Chip] = field(default_factory=list)
    left_out: list[Remark] = field(default_factory=list)
    sorted_last: list[Remark] = field(default_factory=list)
    labelled: int = 0  # how many of the rows have a label
    has_given: bool = False  # whether any retrieval has ever been recorded


@dataclass(frozen=True)
class SourceEntry:
    location: str
    label: str
    stores: list[Store]
    missing: bool
    run: Run | None = None


@dataclass(frozen=True)
class Target:
    """One kind of record that can be created in one store."""

    store: str
    format: str
    framework: str
    template: Template
    collections: list[str]
    sections: Sequence[str] = ()


@dataclass(frozen=True)
class Destination:
    """A store that records can be copied or imported into."""

    store: str
    framework: str
    place_name: str  # what it calls a place within it, such as a section; empty if it has none
    places: list[str]


@dataclass(frozen=True)
class Alert:
    """An edit that another process overwrote."""

    id: str
    status: Status
    label: str
    message: str
    store: str
    record_id: str  # the record to open to see the edit
    shown_on: frozenset[str]  # its record under each id, and its collection
    reapplied_in: int | None


@dataclass(frozen=True)
class Inventory:
    counts: dict[Kind, int]
    sources: list[SourceEntry]
    stores: list[Store]
    troubles: list[str]  # those that belong to no store
    alerts: list[Alert]
    never_reapplied: list[str]
    searches: list[SavedSearch]
    meaning: Meaning
    labels: list[str]
    set_aside: int
    skipped: int  # files that look like memory and are not read
    lookups: tuple[int, int]  # in the discovery caches, through Memdesk's tools and stores: the hits, and all
    undo: str | None
    redo: str | None
    suggestions: list[tuple[str, str]]  # usual places that are not sources yet, each with its framework
    run_command: str  # how to start an agent with this Memdesk
    proposals: int = 0  # queued facts
    has_recall_tests: bool = False

    @property
    def source_names(self) -> dict[str, str]:
        return {source.location: source.label for source in self.sources}


class Edited(NamedTuple):
    """The last change of a record."""

    origin: Origin | None  # None for another process
    who: str
    time: datetime


@dataclass(frozen=True)
class Heading:
    """The top of the detail pane."""

    id: str
    title: str
    framework: str
    store: Store
    collection: str
    group: str  # the collection's title
    user: str | None
    edited: Edited | None = None
    annotation: Annotation = field(default_factory=Annotation)
    times_given: int = 0
    has_vectors: bool = False


@dataclass(frozen=True)
class RecordPage:
    heading: Heading
    record: Record
    form: list[FormField]
    takes_new_fields: bool


@dataclass(frozen=True)
class Message:
    record: Record
    html: str
    cut: bool  # the record has only the start of its long text, and no fields
    number: int  # in its session, from 1
    speaker: str  # the name that is stored with it, if any


@dataclass(frozen=True)
class ConversationPage:
    heading: Heading
    messages: list[Message]
    offset: int
    total: int
    focus: str | None
    has_window: bool  # whether the agent treats some messages differently
    is_long: bool  # long enough to suggest a summary
    has_checkpoints: bool = False  # whether its framework has them
    is_checkpoint: bool = False


@dataclass(frozen=True)
class TextPage:
    heading: Heading
    whole: Record
    focus: Record | None
    removable: bool  # whether the file may be deleted or renamed
    readable: bool  # otherwise the text is pieced together from the last good records


@dataclass(frozen=True)
class RevisionEntry:
    id: int
    time: datetime
    who: str
    action: str
    label: str
    record_id: str
    diff: list[DiffLine]
    restorable: bool
    removed_together: int  # how many records were removed at the same moment
    undoable: int | None  # its change, while that can be undone


class GroupShown(NamedTuple):
    """The group of the activity of which a page shows the latest."""

    id: str
    size: int
    shown: int


@dataclass(frozen=True)
class RevisionPage:
    title: str
    store: str
    entries: list[RevisionEntry]
    heading: None = None
    group: GroupShown | None = None


@dataclass(frozen=True)
class GonePage:
    id: str
    entries: list[RevisionEntry]
    heading: None = None


@dataclass(frozen=True)
class RetrievalPage:
    retrieval: Retrieval
    records: list[tuple[str, str]]  # the id and the name of each that is still there
    heading: None = None
    group: GroupShown | None = None


Page = RecordPage | ConversationPage | TextPage | RevisionPage | RetrievalPage | GonePage


@dataclass(frozen=True)
class Usage:
    """How often an agent was given a record, a session or a file."""

    times: int
    times_of_focus: int  # of the message or note at which it is open
    latest: list[Retrieval]


@dataclass(frozen=True)
class Rendering:
    html: str
    outline: list[tuple[int, int, str]]  # each heading's line, level and text
    cut: bool
    unseen: Sequence[Unseen] = ()


@dataclass(frozen=True)
class SourceChoices:
    """For adding a source by hand."""

    formats: list[tuple[str, str]]  # each with its framework
    url_examples: list[str]


@dataclass(frozen=True)
class InsightChoices:
    folders: list[str]
    users: list[str]
    weekly: list[tuple[str, str]]  # the folders and users whose insights are written every week
    endpoint: Endpoint


@dataclass(frozen=True)
class ExpiryChoices:
    days: int
    caches: dict[str, bool]  # whether each is cleared of unused discoveries daily


class Point(NamedTuple):
    id: str
    title: str
    across: float
    up: float
    group: str | float | None = None  # the value that gives it its colour


class Bin(NamedTuple):
    low: float
    high: float
    size: int


@dataclass(frozen=True)
class Plot:
    points: list[Point]
    bins: list[Bin]
    total: int
    left_out: list[Remark] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)  # for each bin, what lists its rows
    outliers: int = 0  # how many numbers of a histogram lie far from the rest
    usual_range: tuple[float, float] | None = None  # where the rest lie, if there are outliers


class FacetValue(NamedTuple):
    text: str
    size: int
    filter: str  # what lists its rows; empty if no query can


@dataclass(frozen=True)
class Facet:
    column: ColumnKey
    title: str
    values: list[FacetValue]
    more: int = 0  # how many rarer values there are


class ComparedCell(NamedTuple):
    text: str
    spans: Spans


class ComparedLine(NamedTuple):
    heading: str
    cells: list[ComparedCell]
    differs: bool


class Comparison(NamedTuple):
    names: list[str]
    lines: list[ComparedLine]
