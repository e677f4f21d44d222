"""Takes a picture of every view of the real window, light and dark, on the demo stores.

Without an argument it renews the pictures that the docs use. With a folder, it puts all of them there.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from memdesk import Library
from memdesk.demo.crystalyse import discovery, save_discoveries
from memdesk.demo.stores import write_demo
from memdesk.gui.features.demo import DemoBar
from memdesk.gui.shell.window import MainWindow
from memdesk.gui.start.fault import report_fault
from memdesk.gui.widgets import theme
from memdesk.model.review import Check
from memdesk.workspace.home import own_home

MANUAL = "".join(page.read_text(encoding="utf-8") for page in Path(__file__).parent.glob("*.md"))


def example(language):
    """The manual's one example of a file in this language."""
    return MANUAL.split(f"```{language}\n")[1].split("```")[0]


class Tour:
    def __init__(self, home, look, folder, size):
        self.home, self.look, self.folder, self.size = home, look, folder, size
        self.sources = write_demo(home)
        self.window = MainWindow(own_home(home / "memdesk"))
        self.window.client.set_theme(look.capitalize())
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()

    def settle(self, until=lambda: True):
        deadline, calm = time.monotonic() + 180, 0
        while calm < 12:
            QTest.qWait(10)
            time.sleep(0.01)  # qWait keeps Python's lock from the thread that loads the plot
            calm = calm + 1 if until() and not self.window.busy else 0
            if time.monotonic() > deadline:
                raise TimeoutError("the window did not settle")

    def shoot(self, view, until=lambda: True):
        self.settle(until)
        name = f"{view}-{self.look}"
        if self.window.size().toTuple() != self.size:
            raise ValueError(f"{name} has pushed the window to {self.window.size().toTuple()}")
        dialog = next((each for each in self.window.findChildren(QDialog) if each.isVisible()), None)
        if self.folder or f"images/{name}.png" in MANUAL:
            (dialog or self.window).grab().save(str((self.folder or Path(__file__).parent / "images") / f"{name}.png"))
        if dialog:
            dialog.reject()

    def open(self, place, title=None):
        self.window.go_to(place)
        self.settle()
        if title:
            self.pick(title)

    def pick(self, title):
        rows = self.window.list.rows
        self.settle(lambda: all([rows.row(number) for number in range(len(rows.ids))]))  # noqa: C419 - asks for each
        self.window.list.table.go_to(next(n for n in range(len(rows.ids)) if title in rows.row(n).title))
        self.settle()

    def trigger(self, action):
        self.window.client.actions.trigger(action)

    def type_into(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)

    def run(self):
        window, details = self.window, self.window.details
        self.shoot("first-start")
        window.client.edits.add_sources(list(map(str, self.sources)))
        window.add_bar(bar := DemoBar(window.client))
        bar.setVisible(bool(self.folder))
        self.shoot("source", lambda: window.list.rows.ids and window.client.findings.count)
        self.open("discoveries", "LiCoO2")
        self.type_into(details.form.inputs["formation_energy"], "-2.14")
        details.save()
        self.settle()
        self.trigger("plot")
        self.settle()
        window.list.plot.up.setCurrentIndex(2)
        window.list.plot.reload()
        window.client.edits.write(lambda api: api.tags.tag([details.heading.id], add=["paper 2"]))
        self.pick("LiCoO2")
        self.shoot("discoveries")
        details.tabs.setCurrentWidget(details.history)
        self.shoot("history")
        details.tabs.setCurrentWidget(details.raw)
        self.shoot("raw")
        details.tabs.setCurrentWidget(details.form)
        self.conflict()
        self.trigger("new")
        self.shoot("new")
        for place, title in (("sessions", "cathode"), ("memory", "memory_default")):
            self.open(place, title)
            self.shoot(place)
        for view, place, title in (
            ("blocks", "sessions", "fading"),
            ("parts", "sessions", "7442"),
            ("context", "context", None),
            ("fact", "entries", "cycling"),
        ):
            self.open(place, title)
            self.shoot(view)
        self.tables()
        self.trigger("add-server")
        self.shoot("server")
        self.open("entries", "Na3V2")
        self.shoot("entries")
        window.list.table.selectAll()
        self.trigger("delete")
        self.shoot("delete")
        self.agents_view_and_tools()
        self.curation()
        self.overwritten()
        self.open("activity")
        self.shoot("activity")
        self.open("overview")
        self.shoot("overview")
        self.type_into(window.top_bar.search, "CoO2")
        self.settle()
        self.pick("cathode")
        self.shoot("search")
        self.trigger("compare")
        self.shoot("compare")
        self.own_format()
        self.other_agents()
        self.running_agent(bar)
        (self.home / ".deepcrew/memory.json").write_text('{"procedural:')
        self.open(str(self.home / ".deepcrew/memory.json"))
        self.shoot("problem", window.status.problems.isVisible)
        window.close()

    def tables(self):
        table, rows = self.window.list.table, self.window.list.rows
        self.open("entries")
        table.go_to(0)
        for key in "11213":
            self.trigger(f"label-{key}")
        table.go_to(next(n for n in range(len(rows.ids)) if "Channel 7" in rows.row(n).text))
        self.settle()
        self.shoot("facts")
        table.select_runs([(0, 3)], 0, 0)
        self.shoot("side-by-side")
        for action in ("field", "copy-to", "import", "labels"):
            self.trigger(action)
            self.shoot(action)

    def agents_view_and_tools(self):
        window, details = self.window, self.window.details
        self.open("entries", "Na3V2")
        details.tabs.setCurrentWidget(details.agents_view)
        self.settle()
        self.type_into(details.agents_view.prompt, "Plan a synthesis of Na3MnTi(PO4)3")
        self.shoot("agents-view")
        details.agents_view.settings_button.click()
        self.open("memory", "memory_default")
        self.shoot("unseen")
        details.tabs.setCurrentWidget(details.agents_view)
        self.shoot("context-block")
        self.open("sessions", "cycling")
        self.shoot("window")
        self.open("sessions", "cathode")
        for action in ("summarise", "propose", "expiry", "language-model"):
            self.trigger(action)
            self.shoot(action)
        self.open("insights")
        self.trigger("insights")
        self.shoot("generate")
        self.trigger("insights")
        self.settle()
        next(each for each in window.findChildren(QDialog) if each.isVisible()).confirm.click()
        self.shoot("insights")

    def curation(self):
        window, review = self.window, self.window.feature_panes["review"]
        self.open("discoveries", "LiCoO2")
        self.trigger("plot")
        self.shoot("histogram")
        window.list.plot.up.setCurrentIndex(2)
        window.list.plot.reload()
        self.shoot("scatter")
        for name in ("trace", "replace", "tag", "snapshots", "export", "restore", "forget"):
            self.trigger(name)
            self.shoot(name)
        self.recall_tests()
        self.open("review")
        self.shoot("review")
        review.sheet.buttons["E"].click()
        self.shoot("review-edit")
        for check in Check:
            review.show_check(check)
            self.shoot(f"review-{check}")
        review.show_check(Check.DUPLICATE)
        self.settle()
        review.sheet.buttons["M"].click()
        self.shoot("review-merge")

    def overwritten(self):
        window, path = self.window, self.home / ".crystalyse/discoveries.json"
        stale = json.loads(path.read_text())
        self.open("discoveries", "LiFePO4")
        self.type_into(window.details.form.inputs["formation_energy"], "-2.6")
        window.details.save()
        self.settle()
        save_discoveries(path.parent, stale | {"NaFePO4:Mg": discovery("NaFePO4:Mg", datetime.now(), band_gap=3.6)})
        self.shoot("overwritten", lambda: "has been applied" in window.details.alerts.message.text())
        self.trigger("overwritten")
        self.shoot("overwritten-list")
        for action in ("settings", "shortcuts"):
            self.trigger(action)
            self.shoot(action)
        self.type_into(window.details.form.inputs["application"], "Olivine cathode")
        report_fault(window, window.client.home, ValueError("an example"), window.client.drafts)
        self.shoot("fault")
        window.details.form.revert()

    def running_agent(self, bar):
        window, details = self.window, self.window.details
        self.trigger("open-agent")
        self.shoot("open-agent")
        (self.home / "lab").symlink_to(self.home)  # where the demo's agent looks for the stores
        bar.hooked.click()
        self.open("discoveries", "LiCoO2")
        details.tabs.setCurrentWidget(details.retrievals)
        self.shoot("retrievals", lambda: details.heading.times_given > 1)
        self.open(next(source.location for source in window.client.inventory.sources if source.run))
        self.shoot("run")
        bar.switch.click()
        self.settle(lambda: details.heading.store.read_only)
        self.shoot("ended-run")
        self.open("activity")
        self.window.list.activity_filters.grouped.click()
        self.open("activity", "etriev")
        self.shoot("retrieval")

    def recall_tests(self):
        (path := self.home / "questions.jsonl").write_text(example("json"), encoding="utf-8")
        with Library(self.home / "memdesk") as library:
            library.recall(path, self.home / "cell-testing/agent_memory.db", save=True)
        self.open("recall-tests")
        self.shoot("recall-tests", lambda: self.window.client.inventory.has_recall_tests)

    def own_format(self):
        (path := self.home / "notes.csv").write_text(example("csv"), encoding="utf-8")
        self.window.client.edits.add_sources([str(path)])
        self.shoot("mapping", lambda: any(each.isVisible() for each in self.window.findChildren(QDialog)))

    def other_agents(self):
        window, details = self.window, self.window.details
        for name in ("claude-code", "codex", "mcp-memory"):
            shutil.copytree(Path(__file__).parents[1] / "tests/samples" / name, self.home, dirs_exist_ok=True)
        window.client.edits.add_sources([str(self.home / name) for name in (".claude", ".codex", "memory.jsonl")])
        self.shoot("graph", lambda: window.client.inventory.sources[-1].stores)
        self.open("sessions", "perovskites · Why")
        self.shoot("transcript")
        for view, place, title in (
            ("auto-memory", "memory", "perovskites / MEMORY"),
            ("load-order", "context", "CLAUDE"),
        ):
            self.open(place, title)
            details.tabs.setCurrentWidget(details.agents_view)
            self.shoot(view)

    def conflict(self):
        form = self.window.details.form
        self.type_into(form.inputs["formation_energy"], "-2.2")
        path = self.home / ".crystalyse/discoveries.json"
        cache = json.loads(path.read_text(encoding="utf-8"))
        cache["LiCoO2"]["properties"]["formation_energy"] = -2.31
        path.write_text(json.dumps(cache, indent=2, ensure_ascii=False), encoding="utf-8")
        self.settle(form.banner.isVisible)
        form.save()
        self.shoot("conflict")
        form.revert()


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    size = tuple(map(int, sys.argv[2].split("x"))) if sys.argv[2:] else (1440, 860)
    (folder or Path(__file__).parent / "images").mkdir(parents=True, exist_ok=True)
    application = QApplication([])
    theme.prepare(application)
    for look in ("light", "dark"):
        with tempfile.TemporaryDirectory() as home:
            os.environ["HOME"] = os.path.realpath(home)
            Tour(Path(home).resolve(), look, folder, size).run()


if __name__ == "__main__":
    main()
