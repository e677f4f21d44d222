"""The list of features. Each is imported at its first use, so that a command waits only for those that it needs."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from memdesk.model.progress import Report, unreported
from memdesk.workspace.workspace import Workspace

if TYPE_CHECKING:
    from memdesk.features.activity import ActivityFeature
    from memdesk.features.archive.archive import ArchiveFeature
    from memdesk.features.checkpoints import CheckpointsFeature
    from memdesk.features.copying.copying import CopyingFeature
    from memdesk.features.correcting.correcting import CorrectingFeature
    from memdesk.features.demo import DemoFeature
    from memdesk.features.diff.diff import DiffFeature
    from memdesk.features.drafts import DraftsFeature
    from memdesk.features.editing.editing import EditingFeature
    from memdesk.features.expiry import ExpiryFeature
    from memdesk.features.forgetting.forgetting import ForgettingFeature
    from memdesk.features.insights.insights import InsightsFeature
    from memdesk.features.mappings import MappingsFeature
    from memdesk.features.meaning import MeaningFeature
    from memdesk.features.notes import NotesFeature
    from memdesk.features.origins.origins import OriginsFeature
    from memdesk.features.overview.overview import OverviewFeature
    from memdesk.features.overwritten_edits import OverwrittenEditsFeature
    from memdesk.features.plans import PlansFeature
    from memdesk.features.recall import RecallFeature
    from memdesk.features.recall_tests.recall_tests import RecallTestsFeature
    from memdesk.features.review.judging import JudgingFeature
    from memdesk.features.review.review import ReviewFeature
    from memdesk.features.runs import RunsFeature
    from memdesk.features.search import SearchFeature
    from memdesk.features.sessions.session_schedules import SessionSchedulesFeature
    from memdesk.features.sessions.sessions import SessionsFeature
    from memdesk.features.set_aside import SetAsideFeature
    from memdesk.features.settings import SettingsFeature
    from memdesk.features.snapshots import SnapshotsFeature
    from memdesk.features.sources import SourcesFeature
    from memdesk.features.tables.tables import TablesFeature
    from memdesk.features.tags import TagsFeature
    from memdesk.features.unseen_notes import UnseenNotesFeature


class Features:
    def __init__(self, workspace: Workspace, report: Report = unreported) -> None:
        self._workspace, self._report = workspace, report

    @cached_property
    def activity(self) -> ActivityFeature:
        from memdesk.features.activity import ActivityFeature

        return ActivityFeature(self._workspace, self._report)

    @cached_property
    def archive(self) -> ArchiveFeature:
        from memdesk.features.archive.archive import ArchiveFeature

        return ArchiveFeature(self._workspace, self._report)

    @cached_property
    def checkpoints(self) -> CheckpointsFeature:
        from memdesk.features.checkpoints import CheckpointsFeature

        return CheckpointsFeature(self._workspace, self._report)

    @cached_property
    def copying(self) -> CopyingFeature:
        from memdesk.features.copying.copying import CopyingFeature

        return CopyingFeature(self._workspace, self._report)

    @cached_property
    def correcting(self) -> CorrectingFeature:
        from memdesk.features.correcting.correcting import CorrectingFeature

        return CorrectingFeature(self._workspace, self._report)

    @cached_property
    def demo(self) -> DemoFeature:
        from memdesk.features.demo import DemoFeature

        return DemoFeature(self._workspace, self._report)

    @cached_property
    def diff(self) -> DiffFeature:
        from memdesk.features.diff.diff import DiffFeature

        return DiffFeature(self._workspace, self._report)

    @cached_property
    def drafts(self) -> DraftsFeature:
        from memdesk.features.drafts import DraftsFeature

        return DraftsFeature(self._workspace, self._report)

    @cached_property
    def editing(self) -> EditingFeature:
        from memdesk.features.editing.editing import EditingFeature

        return EditingFeature(self._workspace, self._report)

    @cached_property
    def expiry(self) -> ExpiryFeature:
        from memdesk.features.expiry import ExpiryFeature

        return ExpiryFeature(self._workspace, self._report)

    @cached_property
    def forgetting(self) -> ForgettingFeature:
        from memdesk.features.forgetting.forgetting import ForgettingFeature

        return ForgettingFeature(self._workspace, self._report)

    @cached_property
    def insights(self) -> InsightsFeature:
        from memdesk.features.insights.insights import InsightsFeature

        return InsightsFeature(self._workspace, self._report)

    @cached_property
    def judging(self) -> JudgingFeature:
        from memdesk.features.review.judging import JudgingFeature

        return JudgingFeature(self._workspace, self._report)

    @cached_property
    def mappings(self) -> MappingsFeature:
        from memdesk.features.mappings import MappingsFeature

        return MappingsFeature(self._workspace, self._report)

    @cached_property
    def meaning(self) -> MeaningFeature:
        from memdesk.features.meaning import MeaningFeature

        return MeaningFeature(self._workspace, self._report)

    @cached_property
    def notes(self) -> NotesFeature:
        from memdesk.features.notes import NotesFeature

        return NotesFeature(self._workspace, self._report)

    @cached_property
    def origins(self) -> OriginsFeature:
        from memdesk.features.origins.origins import OriginsFeature

        return OriginsFeature(self._workspace, self._report)

    @cached_property
    def overview(self) -> OverviewFeature:
        from memdesk.features.overview.overview import OverviewFeature

        return OverviewFeature(self._workspace, self._report)

    @cached_property
    def overwritten_edits(self) -> OverwrittenEditsFeature:
        from memdesk.features.overwritten_edits import OverwrittenEditsFeature

        return OverwrittenEditsFeature(self._workspace, self._report)

    @cached_property
    def plans(self) -> PlansFeature:
        from memdesk.features.plans import PlansFeature

        return PlansFeature(self._workspace, self._report)

    @cached_property
    def recall(self) -> RecallFeature:
        from memdesk.features.recall import RecallFeature

        return RecallFeature(self._workspace, self._report)

    @cached_property
    def recall_tests(self) -> RecallTestsFeature:
        from memdesk.features.recall_tests.recall_tests import RecallTestsFeature

        return RecallTestsFeature(self._workspace, self._report)

    @cached_property
    def review(self) -> ReviewFeature:
        from memdesk.features.review.review import ReviewFeature

        return ReviewFeature(self._workspace, self._report)

    @cached_property
    def runs(self) -> RunsFeature:
        from memdesk.features.runs import RunsFeature

        return RunsFeature(self._workspace, self._report)

    @cached_property
    def search(self) -> SearchFeature:
        from memdesk.features.search import SearchFeature

        return SearchFeature(self._workspace, self._report)

    @cached_property
    def session_schedules(self) -> SessionSchedulesFeature:
        from memdesk.features.sessions.session_schedules import SessionSchedulesFeature

        return SessionSchedulesFeature(self._workspace, self._report)

    @cached_property
    def sessions(self) -> SessionsFeature:
        from memdesk.features.sessions.sessions import SessionsFeature

        return SessionsFeature(self._workspace, self._report)

    @cached_property
    def set_aside(self) -> SetAsideFeature:
        from memdesk.features.set_aside import SetAsideFeature

        return SetAsideFeature(self._workspace, self._report)

    @cached_property
    def settings(self) -> SettingsFeature:
        from memdesk.features.settings import SettingsFeature

        return SettingsFeature(self._workspace, self._report)

    @cached_property
    def snapshots(self) -> SnapshotsFeature:
        from memdesk.features.snapshots import SnapshotsFeature

        return SnapshotsFeature(self._workspace, self._report)

    @cached_property
    def sources(self) -> SourcesFeature:
        from memdesk.features.sources import SourcesFeature

        return SourcesFeature(self._workspace, self._report)

    @cached_property
    def tables(self) -> TablesFeature:
        from memdesk.features.tables.tables import TablesFeature

        return TablesFeature(self._workspace, self._report)

    @cached_property
    def tags(self) -> TagsFeature:
        from memdesk.features.tags import TagsFeature

        return TagsFeature(self._workspace, self._report)

    @cached_property
    def unseen_notes(self) -> UnseenNotesFeature:
        from memdesk.features.unseen_notes import UnseenNotesFeature

        return UnseenNotesFeature(self._workspace, self._report)
