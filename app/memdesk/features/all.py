"""The list of features."""

from __future__ import annotations

from memdesk.features.activity import ActivityFeature
from memdesk.features.archive.archive import ArchiveFeature
from memdesk.features.correcting.correcting import CorrectingFeature
from memdesk.features.demo import DemoFeature
from memdesk.features.drafts import DraftsFeature
from memdesk.features.editing.editing import EditingFeature
from memdesk.features.expiry import ExpiryFeature
from memdesk.features.forgetting.forgetting import ForgettingFeature
from memdesk.features.insights.insights import InsightsFeature
from memdesk.features.meaning import MeaningFeature
from memdesk.features.notes import NotesFeature
from memdesk.features.overwritten_edits import OverwrittenEditsFeature
from memdesk.features.plans import PlansFeature
from memdesk.features.recall import RecallFeature
from memdesk.features.review.review import ReviewFeature
from memdesk.features.search import SearchFeature
from memdesk.features.sessions.sessions import SessionsFeature
from memdesk.features.settings import SettingsFeature
from memdesk.features.snapshots import SnapshotsFeature
from memdesk.features.sources import SourcesFeature
from memdesk.features.tags import TagsFeature
from memdesk.model.progress import Report, unreported
from memdesk.workspace.workspace import Workspace


class Features:
    def __init__(self, workspace: Workspace, report: Report = unreported) -> None:
        self.activity = ActivityFeature(workspace, report)
        self.archive = ArchiveFeature(workspace, report)
        self.correcting = CorrectingFeature(workspace, report)
        self.demo = DemoFeature(workspace, report)
        self.drafts = DraftsFeature(workspace, report)
        self.editing = EditingFeature(workspace, report)
        self.expiry = ExpiryFeature(workspace, report)
        self.forgetting = ForgettingFeature(workspace, report)
        self.insights = InsightsFeature(workspace, report)
        self.meaning = MeaningFeature(workspace, report)
        self.notes = NotesFeature(workspace, report)
        self.overwritten_edits = OverwrittenEditsFeature(workspace, report)
        self.plans = PlansFeature(workspace, report)
        self.recall = RecallFeature(workspace, report)
        self.review = ReviewFeature(workspace, report)
        self.search = SearchFeature(workspace, report)
        self.sessions = SessionsFeature(workspace, report)
        self.settings = SettingsFeature(workspace, report)
        self.snapshots = SnapshotsFeature(workspace, report)
        self.sources = SourcesFeature(workspace, report)
        self.tags = TagsFeature(workspace, report)
