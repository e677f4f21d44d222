"""Using the window as a person would, while a timer measures how long its event loop is kept from running."""

import time

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest

from memdesk.gui.widgets.links import TextLink


class Stopwatch:
    def __init__(self, window):
        self.window, self.longest, self._last = window, 0.0, time.perf_counter()
        self._timer = QTimer(window, interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def _tick(self):
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, 1000 * (now - self._last)), now

    def pause(self, milliseconds):
        QTimer.singleShot(milliseconds, (loop := QEventLoop()).quit)
        loop.exec()

    def settle(self):
        self.pause(50)
        while self.window.busy:
            self.pause(50)
        self.pause(200)

    def measure(self, work):
        self.longest, self._last = 0.0, time.perf_counter()
        self._timer.start()
        work()
        self._timer.stop()
        return self.longest

    def type(self, text):
        search = self.window.top_bar.search
        search.clear()
        for letter in text:
            QTest.keyClick(search, letter)
            self.pause(90)


def freezes(window, *, of_tables=False):
    watch, table = Stopwatch(window), window.list.table

    def go(place):
        window.go_to(place)
        watch.settle()

    def scroll():
        bar = table.verticalScrollBar()
        for value in (*range(0, 3000, 60), *range(0, bar.maximum(), bar.maximum() // 50 + 1)):
            bar.setValue(value)
            watch.pause(16)

    def sort():
        for column in (0, 1, 1):
            table.horizontalHeader().sectionClicked.emit(column)
            watch.settle()

    def select_all():
        table.selectAll()
        watch.settle()
        window.client.refresh()
        watch.settle()

    def open_hit(query):
        window.top_bar.search.setText(query)
        watch.settle()

    def label():
        table.setFocus()
        table.go_to(0)
        for key in "1213" * 5:
            QTest.keyClick(table, key)
            watch.pause(150)
        watch.settle()

    def plot():
        window.client.actions.trigger("plot")
        watch.settle()

    def scatter():
        window.list.plot.up.setCurrentIndex(2)
        window.list.plot.reload()
        watch.settle()

    watch.settle()
    steps = {
        "changing place": lambda: [go(place) for place in ("entries", "sessions", "memory", "discoveries")],
        "scrolling": scroll,
        "sorting": sort,
        "selecting all": select_all,
        "typing": lambda: [watch.type(text) or watch.settle() for text in ("formation energy", "glacier kind:message")],
        "opening the longest session": lambda: open_hit("kind:message store:lab.db before:2026-01-20"),
        "opening a message of 10 MB": lambda: open_hit("hugez"),
        "opening the longest Markdown file": lambda: open_hit("store:memory_long"),
    }
    in_tables = {
        "going to the facts": lambda: go("entries"),
        "scrolling wrapped facts": scroll,
        "sorting them": sort,
        "labelling them": label,
        "selecting all of them": select_all,
        "going to the discoveries": lambda: go("discoveries"),
        "scrolling discoveries": scroll,
        "sorting discoveries": sort,
        "opening the first plot": plot,
        "drawing a scatter plot": scatter,
    }
    return {name: watch.measure(work) for name, work in (in_tables if of_tables else steps).items()}


def while_indexing(window):
    watch = Stopwatch(window)
    return watch.measure(lambda: [watch.type("formation energy") for _ in range(15)])


def while_tracing(window, ids):
    """Open each record, and wait until Came from has its answer."""
    watch, details = Stopwatch(window), window.details

    def trace(identifier):
        window.client.navigation.reveal.emit(identifier)
        watch.settle()
        shown = details.form.came_from.shown
        return bool(shown and (shown.cards or shown.notes))

    watch.settle()
    answered = []
    return watch.measure(lambda: answered.extend(map(trace, ids))), sum(answered)


def in_overview(window):
    """For each step: the milliseconds until its answer is painted, and the longest freeze."""
    watch, pane = Stopwatch(window), window.feature_panes["overview"]

    def timed(work):
        took = []

        def until_painted():
            started = time.perf_counter()
            work()
            while window.client.reads.busy or window.client.jobs.busy or pane.is_busy:
                watch.pause(1)
            watch.pause(0)
            window.repaint()
            took.append(1000 * (time.perf_counter() - started))
            watch.settle()

        watch.settle()
        longest = watch.measure(until_painted)
        return took[0], longest

    def open_again():
        window.go_to("sessions")
        return timed(lambda: window.go_to("overview"))

    def click(card, words):
        window.go_to("overview")
        watch.settle()
        link = next(each for each in card.findChildren(TextLink) if each.isVisible() and words in each.text())
        return timed(lambda: QTest.keyClick(link, Qt.Key.Key_Return))

    return {
        "Opening Overview for the first time": timed(lambda: window.go_to("overview")),
        "Opening it again, the slowest of 5": max(open_again() for _ in range(5)),
        "Choosing 63 days": timed(lambda: QTest.keyClick(pane.timeline, Qt.Key.Key_Home)),
        "Bars by month": timed(lambda: QTest.keyClick(pane.unit, Qt.Key.Key_End)),
        "One source": timed(lambda: QTest.keyClick(pane.source, Qt.Key.Key_End)),
        "Listing what was learned": click(pane.learned, "thing"),
        **({"Listing what was changed": click(pane.lost, "changed")} if pane.page.overview.changed else {}),
        "Opening Activity": timed(lambda: window.go_to("activity")),
    }
