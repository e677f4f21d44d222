"""Changing several settings at once. All are checked before any is stored."""

from __future__ import annotations

from collections.abc import Mapping

from memdesk.features import schedules as upkeep
from memdesk.features.insights import insights
from memdesk.features.sessions import language_model
from memdesk.features.sources import location_of
from memdesk.history.settings import check_expiry_days, check_kept_mb
from memdesk.model.insights import Endpoint
from memdesk.workspace.workspace import Workspace


def change_settings(
    workspace: Workspace,
    *,
    keep_mb: float | None = None,
    reapply: Mapping[str, bool] | None = None,
    expiry_days: int | None = None,
    expire: Mapping[str, bool] | None = None,
    weekly_insights: Mapping[tuple[str, str], bool] | None = None,
    model: tuple[str, str] | None = None,
    model_timeout: float | None = None,
) -> None:
    """The arguments are those of `Library.settings`."""
    reapply = {location_of(store): wanted for store, wanted in (reapply or {}).items()}
    expire = {location_of(store): wanted for store, wanted in (expire or {}).items()}
    weekly = {(location_of(folder), user): wanted for (folder, user), wanted in (weekly_insights or {}).items()}
    endpoint = _new_endpoint(workspace, model, model_timeout)

    if keep_mb is not None:
        check_kept_mb(keep_mb)
    for store, wanted in reapply.items():
        workspace.check_reapplying(store, wanted)
    if expiry_days is not None:
        check_expiry_days(expiry_days)
    for store, wanted in expire.items():
        upkeep.check_expiry(workspace, store, wanted)
    for (folder, user), wanted in weekly.items():
        insights.check_user(user)
        if wanted:
            insights.check_folder(folder)
    if endpoint:
        language_model.check(endpoint)

    for store, wanted in reapply.items():
        workspace.set_reapplying(store, wanted)
    if expiry_days is not None:
        workspace.settings.set_expiry_days(expiry_days)
    for store, wanted in expire.items():
        upkeep.schedule_expiry(workspace, store, wanted)
    for (folder, user), wanted in weekly.items():
        upkeep.schedule_insights(workspace, folder, user, wanted)
    if endpoint:
        upkeep.set_endpoint(workspace, endpoint)
    if keep_mb is not None:
        workspace.set_kept_mb(keep_mb)  # last, because it prunes the history


def _new_endpoint(workspace: Workspace, model: tuple[str, str] | None, timeout: float | None) -> Endpoint | None:
    if model is None and timeout is None:
        return None
    old = workspace.settings.endpoint()
    url, name = model or (old.url, old.model)
    return Endpoint(url, name, old.timeout if timeout is None else timeout)
