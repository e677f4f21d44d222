"""Filling a throwaway home with the demo's stores."""

from __future__ import annotations

from memdesk.demo.stores import write_demo, write_latest
from memdesk.features.feature import Feature
from memdesk.features.sources import SourcesFeature
from memdesk.workspace.home import demo_folder


class DemoFeature(Feature):
    def make(self) -> None:
        folder = demo_folder(self._workspace.home)
        for source in write_demo(folder):
            SourcesFeature(self._workspace).add(source)
        self._workspace.refresh()
        write_latest(folder)
        self._workspace.wake_watcher()
