"""The settings, as one table. All that are given are checked before any is stored."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypedDict, Unpack

from memdesk.features.feature import Feature
from memdesk.features.insights.insights import check_folder
from memdesk.features.notes import check_user
from memdesk.features.schedules import PERIODS
from memdesk.features.sessions import language_model
from memdesk.features.sources import cover
from memdesk.frameworks.all import registry
from memdesk.history.schedules import Chore, Task
from memdesk.history.settings import check_expiry_days, check_kept_mb, labels_in
from memdesk.index.lookup import collections_of
from memdesk.model.errors import NotFoundError
from memdesk.model.records import Kind
from memdesk.model.searches import SavedSearch
from memdesk.model.settings import CurrentSettings
from memdesk.model.summaries import Endpoint
from memdesk.storage import embedder
from memdesk.workspace.locations import location_of
from memdesk.workspace.workspace import Workspace


class NewSettings(TypedDict, total=False):
    """A setting that is left out, or None, stays as it is. A mapping changes only the entries that it names."""

    keep_mb: float | None
    reapply: Mapping[str, bool] | None  # by store
    expiry_days: int | None
    expire: Mapping[str, bool] | None  # by store
    expire_from_tomorrow: Mapping[str, bool] | None
    weekly_insights: Mapping[tuple[str, str], bool] | None  # by folder and user
    insights_from_next_week: Mapping[tuple[str, str], bool] | None
    endpoint: Endpoint | None
    embedders: Mapping[str, Endpoint] | None  # by store
    redacted_words: Sequence[str] | None
    labels: Sequence[str] | None
    saved_searches: Mapping[SavedSearch, bool] | None
    recall_options: Mapping[str, Mapping[str, Any]] | None  # by store


class SettingsFeature(Feature):
    def current(self) -> CurrentSettings:
        settings, chores = self._workspace.settings, self._workspace.schedules.all()
        return CurrentSettings(
            keep_mb=settings.kept_mb(),
            never_reapplied=settings.never_reapplied(),
            expiry_days=settings.expiry_days(),
            expire=[chore.place for chore in chores if chore.task is Task.EXPIRY],
            weekly_insights=[(chore.place, chore.user) for chore in chores if chore.task is Task.INSIGHTS],
            endpoint=settings.endpoint(),
            redacted_words=settings.redacted_words(),
            labels=settings.labels(),
            embedders=settings.embedders(),
        )

    def change(self, **new: Unpack[NewSettings]) -> None:
        given = [(setting, new.get(name)) for name, setting in _SETTINGS.items() if new.get(name) is not None]
        for setting, value in given:
            setting.check(self._workspace, value)
        for setting, value in given:
            setting.store(self._workspace, value)
        if any(setting.is_shown and value != {} for setting, value in given):
            self._workspace.index.touch()
            self._workspace.wake_watcher()


class _Setting(NamedTuple):
    store: Callable[[Workspace, Any], None]
    check: Callable[[Workspace, Any], object] = lambda workspace, value: None
    is_shown: bool = True  # whether the windows must look again


def _check_reapply(workspace: Workspace, stores: Mapping[str, bool]) -> None:
    for store, wanted in stores.items():
        if workspace.catalog.state(location_of(store)) is None and not wanted:
            raise NotFoundError(f"{location_of(store)} is not a store of any source")


def _store_reapply(workspace: Workspace, stores: Mapping[str, bool]) -> None:
    for store, wanted in stores.items():
        workspace.settings.set_reapplying(location_of(store), wanted)


def _check_expire(workspace: Workspace, stores: Mapping[str, bool]) -> None:
    for store, wanted in stores.items():
        kinds = {group.kind for group in collections_of(workspace.index, location_of(store))}
        if wanted and Kind.DISCOVERY not in kinds:
            raise NotFoundError(f"{location_of(store)} is not a discovery cache of any source")


def _store_expire(workspace: Workspace, stores: Mapping[str, bool], first_in: float = 0) -> None:
    for store, wanted in stores.items():
        workspace.schedules.turn(Chore(Task.EXPIRY, location_of(store)), wanted, first_in=first_in)


def _check_weekly(workspace: Workspace, places: Mapping[tuple[str, str], bool]) -> None:
    for (folder, user), wanted in places.items():
        check_user(user)
        location = location_of(folder)
        if wanted:
            check_folder(location)


def _store_weekly(workspace: Workspace, places: Mapping[tuple[str, str], bool], first_in: float = 0) -> None:
    for (folder, user), wanted in places.items():
        if wanted:
            cover(workspace, location_of(folder))
        workspace.schedules.turn(Chore(Task.INSIGHTS, location_of(folder), user), wanted, first_in=first_in)


def _check_embedders(workspace: Workspace, stores: Mapping[str, Endpoint]) -> None:
    for store, endpoint in stores.items():
        language_model.check(endpoint, embedder.KEY_VARIABLE)
        if endpoint.url and not registry.named(workspace.format_of(location_of(store))).has_vectors:
            raise NotFoundError(f"{location_of(store)} has no vectors that Memdesk can make")


def _store_embedders(workspace: Workspace, stores: Mapping[str, Endpoint]) -> None:
    for store, endpoint in stores.items():
        workspace.settings.set_embedder(location_of(store), endpoint)


def _store_searches(workspace: Workspace, searches: Mapping[SavedSearch, bool]) -> None:
    for search, wanted in searches.items():
        workspace.settings.set_search(search, wanted)


def _store_recall_options(workspace: Workspace, stores: Mapping[str, Mapping[str, Any]]) -> None:
    for store, options in stores.items():
        workspace.settings.set_preview_options(store, options)


def _store_keep_mb(workspace: Workspace, size: float) -> None:
    workspace.settings.set_kept_mb(size)
    workspace.revisions.prune()


_SETTINGS = {
    "reapply": _Setting(_store_reapply, _check_reapply),
    "expiry_days": _Setting(
        lambda workspace, days: workspace.settings.set_expiry_days(days), lambda _, days: check_expiry_days(days)
    ),
    "expire": _Setting(_store_expire, _check_expire),
    # So that the user can still pin what is listed today.
    "expire_from_tomorrow": _Setting(partial(_store_expire, first_in=PERIODS[Task.EXPIRY]), _check_expire),
    "weekly_insights": _Setting(_store_weekly, _check_weekly),
    "insights_from_next_week": _Setting(partial(_store_weekly, first_in=PERIODS[Task.INSIGHTS]), _check_weekly),
    "endpoint": _Setting(
        lambda workspace, new: workspace.settings.set_endpoint(new), lambda _, new: language_model.check(new)
    ),
    "embedders": _Setting(_store_embedders, _check_embedders, is_shown=False),
    "redacted_words": _Setting(lambda workspace, words: workspace.settings.set_redacted_words(words), is_shown=False),
    "labels": _Setting(lambda workspace, new: workspace.settings.set_labels(new), lambda _, new: labels_in(new)),
    "saved_searches": _Setting(_store_searches),
    "recall_options": _Setting(_store_recall_options, is_shown=False),
    # Last, because it prunes the history.
    "keep_mb": _Setting(_store_keep_mb, lambda _, size: check_kept_mb(size)),
}


def changed_endpoint(old: Endpoint, model: tuple[str, str] | None, timeout: float | None) -> Endpoint | None:
    """`model` is a URL and a name. None if neither it nor the time-out is given."""
    if model is None and timeout is None:
        return None
    url, name = model or (old.url, old.model)
    return Endpoint(url, name, old.timeout if timeout is None else timeout)
