"""The list of features. It is all that the shell knows of them."""

from __future__ import annotations

from memdesk.gui.client.actions import Action, Keys
from memdesk.gui.client.feature_pane import FeaturePane
from memdesk.gui.features import (
    activity,
    archive,
    checkpoints,
    correcting,
    demo,
    embedder,
    expiry,
    forgetting,
    insights,
    labels,
    mapping,
    overwritten_edits,
    plot,
    runs,
    search,
    set_aside,
    settings,
    skipped,
    snapshots,
    sources,
    tags,
    unseen_notes,
)
from memdesk.gui.features.diff import dialog as diff
from memdesk.gui.features.editing import actions as editing
from memdesk.gui.features.overview import pane as overview
from memdesk.gui.features.recall_tests import pane as recall_tests
from memdesk.gui.features.review import pane as review
from memdesk.gui.features.sessions import actions as sessions
from memdesk.gui.features.tables import actions as tables

# Within a section of a menu, the entries stand in this order.
ACTIONS: tuple[Action, ...] = (
    *sources.ACTIONS,
    *mapping.ACTIONS,
    *skipped.ACTIONS,
    *runs.ACTIONS,
    *activity.ACTIONS,
    *labels.ACTIONS,
    *tables.ACTIONS,
    *set_aside.ACTIONS,
    *correcting.ACTIONS,
    *tags.ACTIONS,
    *unseen_notes.ACTIONS,
    *search.ACTIONS,
    *editing.ACTIONS,
    *overwritten_edits.ACTIONS,
    *review.ACTIONS,
    *diff.ACTIONS,
    *recall_tests.ACTIONS,
    *archive.ACTIONS,
    *snapshots.ACTIONS,
    *forgetting.ACTIONS,
    *insights.ACTIONS,
    *expiry.ACTIONS,
    *sessions.ACTIONS,
    *embedder.ACTIONS,
    *checkpoints.ACTIONS,
    *plot.ACTIONS,
    *settings.ACTIONS,
    *demo.ACTIONS,
)

PANES: tuple[type[FeaturePane], ...] = (
    overview.OverviewPane,
    review.ReviewPane,
    recall_tests.RecallTestsPane,
)

# The keys of widgets that are no pane.
KEYS: dict[str, Keys] = {**plot.KEYS}
