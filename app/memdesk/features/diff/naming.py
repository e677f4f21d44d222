"""From the words for a side to what they mean."""

from __future__ import annotations

import os
from pathlib import Path

from memdesk.features.runs import RunsFeature
from memdesk.features.snapshots import SnapshotsFeature
from memdesk.index.browsing import users
from memdesk.index.clauses import Filter
from memdesk.model.diff import NamedSide, Side, SideChoices
from memdesk.model.errors import NotFoundError
from memdesk.model.store_names import StoreNames
from memdesk.model.stores import lies_in, without_passwords
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace

_USER, _RUN, _NOW = "user:", "run:", "now"
_MOST_STORES = 300
_DATES = "2026-12-01, 2026-12-01T09:30 or 7d"


def _side_in(workspace: Workspace, words: PathOrUrl) -> NamedSide:
    """`WHAT`, `WHEN`, or `WHAT@WHEN`."""
    text = os.fspath(words)
    if not isinstance(words, str):
        return NamedSide(text)
    if _is_a_time(workspace, text):
        return NamedSide(when=text)
    if _is_a_place(workspace, text):
        return NamedSide(text)
    splits = (NamedSide(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == "@")
    if found := next((split for split in splits if _is_a_time(workspace, split.when)), None):
        return found
    if text.startswith((_USER, _RUN)) or os.sep in text:
        return NamedSide(text)
    raise NotFoundError(
        f"“{without_passwords(text)}” is no store, source or snapshot, nor a date such as {_DATES}. "
        "A user is written user:NAME"
    )


def _is_a_time(workspace: Workspace, text: str) -> bool:
    snapshots = SnapshotsFeature(workspace).all()
    return text == _NOW or any(text in (each.id, each.name) for each in snapshots) or bool(Filter("after", text).time)


def _is_a_place(workspace: Workspace, text: str) -> bool:
    return bool(text) and (workspace.catalog.state(location_of(text)) is not None or os.path.exists(text))  # noqa: PTH110


def sides_in(workspace: Workspace, first: PathOrUrl, second: PathOrUrl) -> tuple[NamedSide, NamedSide]:
    """A side that names only a time is the other side's memory at that time."""
    one, other = _side_in(workspace, first), _side_in(workspace, second)
    return one._replace(what=one.what or other.what), other._replace(what=other.what or one.what)


def sides_of(workspace: Workspace, first: NamedSide, second: NamedSide) -> tuple[Side, Side]:
    return _side(workspace, *first), _side(workspace, *second)


def _side(workspace: Workspace, what: str, when: str) -> Side:
    name, place, user = _memory(workspace, what)
    if (when := when.strip()).lower() in ("", _NOW):
        return Side(f"{name}, now", place, user)
    if snapshot := next((each for each in SnapshotsFeature(workspace).all() if when in (each.id, each.name)), None):
        return Side(f"{name}, in “{snapshot.name}”", place, user, snapshot=snapshot.id)
    if moment := Filter("after", when).time:
        return Side(f"{name}, on {moment.astimezone():%Y-%m-%d %H:%M}", place, user, moment=moment)
    raise NotFoundError(f"“{when}” is no snapshot, nor a date such as {_DATES}")


def _memory(workspace: Workspace, what: str) -> tuple[str, str | None, str | None]:
    """Its name, its place and its user."""
    if not what:
        return "All memory", None, None
    if what.startswith(_USER):
        if (user := what.removeprefix(_USER)) not in (known := users(workspace.index)):
            raise NotFoundError(f"there is no user “{user}”; there are: {', '.join(known[:10]) or 'none'}")
        return f"The user {user}", None, user
    runs = RunsFeature(workspace).all()
    if what.startswith(_RUN):
        if not (own := [run for run in runs if run.program == what.removeprefix(_RUN)]):
            raise NotFoundError(f"there is no run of “{what.removeprefix(_RUN)}”; `memdesk runs` lists them")
        what = own[0].location
    place = location_of(what)
    if run := next((run for run in runs if run.location == place), None):
        return f"{run.program} from {run.started:%Y-%m-%d %H:%M:%S}", place, None
    stores = [store.location for store in workspace.catalog.states()]
    if not (any(lies_in(store, place) for store in stores) or workspace.sources.around(Path(place))):
        raise NotFoundError(f"{place} is not a store of any source; add it first")
    sources = [source.location for source in workspace.sources.all()]
    return StoreNames({*stores, *sources}).of(place), place, None


def side_choices(workspace: Workspace) -> SideChoices:
    """Of very many stores, the largest. Any other can be chosen by opening it first."""
    runs = {run.location: run for run in RunsFeature(workspace).all()}
    stores = sorted(workspace.catalog.stores(), key=lambda store: -store.records)[:_MOST_STORES]
    locations = sorted(store.location for store in stores)
    folders = [source.location for source in workspace.sources.all() if source.location not in (*locations, *runs)]
    source_names, store_names = StoreNames(folders), workspace.catalog.names()
    what = [
        ("All memory", ""),
        *((f"Source: {source_names.of(folder)}", folder) for folder in folders),
        *((f"Run: {run.program}, {run.started:%Y-%m-%d %H:%M:%S}", location) for location, run in runs.items()),
        *((f"User: {user}", _USER + user) for user in users(workspace.index)),
        *((f"Store: {store_names.of(location)}", location) for location in locations),
    ]
    snapshots = [(f"Snapshot: {each.name}", each.id) for each in SnapshotsFeature(workspace).all()]
    return SideChoices(
        what, [("Now", ""), *snapshots, ("A day ago", "1d"), ("A week ago", "7d"), ("30 days ago", "30d")]
    )
