"""Filling a throwaway home with the demo's stores."""

from __future__ import annotations

from memdesk.demo import stores
from memdesk.demo.story import read_story
from memdesk.features.feature import Feature
from memdesk.features.mappings import MappingsFeature
from memdesk.features.recall_tests.recall_tests import RecallTestsFeature
from memdesk.features.snapshots import SnapshotsFeature
from memdesk.features.sources import SourcesFeature
from memdesk.index.lookup import records_of_store
from memdesk.model.changes import Delete, Origin
from memdesk.model.recall_tests import By, RecallTest
from memdesk.workspace.home import demo_folder


class DemoFeature(Feature):
    def make(self) -> str:
        """Returns the id of the discovery that the tour corrects."""
        workspace, folder = self._workspace, demo_folder(self._workspace.home)
        sources, log = stores.write_demo(folder), stores.write_home_made(folder)
        stores.write_bookings(folder)
        stores.write_unused(folder)
        for source in sources:
            SourcesFeature(workspace).add(source)
        MappingsFeature(workspace).add(log, stores.LOG_FIELDS)
        workspace.refresh()
        cache = str(folder / stores.DISCOVERIES)
        discoveries = {record.title: record for record in records_of_store(workspace.index, cache)}
        # As the schedule for unused discoveries would, so that the user starts with nothing to undo.
        workspace.commit([Delete(discoveries[stores.UNUSED])], origin=Origin.SCHEDULE, summary="Set aside 1 record")
        for store, question, text, must_not, by in read_story()["recall"]["tests"]:
            test = RecallTest(store=str(folder / store), question=question, expect=text, must_not=must_not, by=By(by))
            RecallTestsFeature(workspace).save(test)
        SnapshotsFeature(workspace).take("Before the last run")
        stores.write_latest(folder)
        workspace.wake_watcher()
        return discoveries[stores.EXAMPLE].id
