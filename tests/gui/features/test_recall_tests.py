"""Recall tests through the widgets, on stores that the real frameworks wrote."""

import pytest
from PySide6.QtCore import Qt

from tests.features.test_recall_tests import FACTS, add_facts, recalled
from tests.gui.features.test_overview import link
from tests.support.facts import facts_in
from tests.support.frameworks import fill_langgraph
from tests.support.helpers import one


@pytest.fixture
def facts(library, home):
    facts_in(path := home / "facts.db", FACTS)
    library.add(path)
    return path


def pane_of(user):
    return user.window.feature_panes["recall-tests"]


def wait_for(user, *passed):
    pane = pane_of(user)
    user.wait(lambda: pane.isVisible() and tuple(result.passed for result in pane.listed.results) == passed)
    return pane


def test_a_test_is_made_from_a_record_and_a_miss_leads_back_to_it(facts, start):
    user = start()
    user.go("entries", "room 214")
    dialog = user.choose("add-recall-test")
    user.click(dialog.confirm)
    assert "needs a question" in dialog.problem.text()
    user.type(dialog.question, "Where is the kiln?")
    user.click(dialog.confirm)
    pane = wait_for(user, False)
    assert recalled(facts, "Where is the kiln?") == []
    assert "contains the whole prompt" in pane.why.text()
    user.click(pane.open_button)
    assert user.details.record.text == FACTS[0]

    pane.against.setCurrentText("All by search")
    wait_for(user, True)
    pane.against.setCurrentIndex(0)
    wait_for(user, False)
    user.click(pane.edit_button)
    user.type((dialog := user.dialog()).question, "kiln")
    user.click(dialog.confirm)
    wait_for(user, True)
    assert pane.listed.current().rank == recalled(facts, "kiln").index(FACTS[0]) + 1


def test_a_test_is_made_from_agents_view_and_can_be_removed_and_brought_back_by_undo(facts, start):
    user = start()
    user.go("entries", "green tea")
    user.tab(view := user.details.agents_view)
    user.type(view.prompt, "drinks")
    user.click(view.test_button)
    dialog = user.dialog()
    assert dialog.question.text() == "drinks"
    dialog.must.setCurrentText("must not be given")
    dialog.what.setCurrentText("a text")
    user.type(dialog.text, "green")
    user.click(dialog.confirm)
    pane = wait_for(user, False)
    user.press("Del", pane.listed)
    user.wait(pane.nothing.isVisible)
    user.press("Ctrl+Z", user.window)
    assert wait_for(user, False).listed.current().test.must_not


def test_an_import_names_a_malformed_line_and_then_takes_the_mended_file(facts, start, home):
    good = '{"question": "kiln", "expect": "214"}\n'
    (path := home / "q.jsonl").write_text(good + '{"question": "tea"}\n', encoding="utf-8")
    user = start()
    user.go("recall-tests")
    user.click(pane_of(user).import_button)
    chooser = user.dialog()
    chooser.selectFile(str(path))
    chooser.accept()
    user.click((dialog := user.dialog()).confirm)
    assert "line 2" in dialog.problem.text()
    assert dialog.height() >= dialog.heightForWidth(dialog.width())
    path.write_text(good + '{"question": "tea", "expect": "coffee"}\n', encoding="utf-8")
    user.click(dialog.confirm)
    user.wait(lambda: len(pane_of(user).listed.results) == 2)
    assert "1 of 2 pass (50%)" in pane_of(user).banner.message.text()


def test_an_agents_write_breaks_a_test_while_the_user_is_elsewhere(facts, library, start):
    add_facts(facts, ("ana0", FACTS[0], 0.2))
    library.add_recall_test("kiln", one(library, "214"))
    user = start()
    user.go("entries")
    add_facts(facts, *((f"k{n}", f"Kiln log {n}", 1) for n in range(10)))
    assert FACTS[0] not in recalled(facts, "kiln")
    user.wait(lambda: library.recall_rates()[-1].score.failed)
    user.go("overview")
    user.click(link(user.overview.needs, "An agent's write broke 1 recall test"))
    pane = wait_for(user, False)
    assert "10 other matches come first by confidence. An agent's write broke it" in pane.why.text()
    assert [rate.score.percent for rate in pane.chart.rates] == [100, 0]


def test_a_miss_leads_to_a_record_that_has_been_deleted(facts, library, start):
    library.add_recall_test("kiln", store=facts, expect="room 214")
    library.delete(one(library, "214"))
    user = start()
    user.go("recall-tests")
    pane = wait_for(user, False)
    assert "has been deleted. A change made in Memdesk broke it" in pane.why.text()
    user.click(pane.open_button)
    user.wait(lambda: user.details.history.isVisible())


def test_a_store_with_vectors_has_no_score(library, home, start):
    fill_langgraph(path := home / "store.db", "text")
    library.add(path)
    library.add_recall_test("anything", library.search("kind:entry")[0])
    user = start()
    user.go("recall-tests")
    pane = wait_for(user, None)
    assert "cannot be known from disk" in pane.why.text()
    assert (pane.score.text(), pane.chart.isVisible()) == ("1 without a score", False)


def test_a_plans_preview_follows_its_ticks(facts, library, start):
    library.add_recall_test("kiln", one(library, "214"))
    user = start()
    dialog = user.choose("replace")
    user.type(dialog.old, "kiln")
    user.type(dialog.new, "oven")
    user.press("Return", dialog.new)
    note = dialog.recall_note
    user.wait(lambda: note.isVisible() and note.summary.text() == "Recall tests: 1 would break")
    assert note.lines.text().startswith("Breaks “kiln”")
    number = next(n for n, line in enumerate(dialog.lines.all) if "214" in line.title)
    dialog.lines.listed.setCurrentIndex(dialog.lines.listed.model().index(number))
    user.qtbot.keyClick(dialog.lines.listed, Qt.Key.Key_Space)
    user.wait(lambda: note.summary.text() == "Recall tests: 1 would stay the same")
    dialog.reject()


def test_review_says_what_a_decision_would_do_to_the_tests(library, home, start):
    facts_in(path := home / "facts.db", ["The climate chamber is in room 214.", "The climate chamber is in room 108."])
    library.add(path)
    for room in ("214", "108"):
        library.add_recall_test("chamber", store=path, expect=room)
    user = start()
    user.go("review")
    user.wait(lambda: user.review.findings.current())
    note = user.review.sheet.effect.recall_note
    user.wait(lambda: note.isVisible() and note.summary.text() == "Recall tests: 1 would break, 1 would stay the same")


def test_the_demos_agent_has_broken_a_test(start):
    user = start()
    user.start_demo()
    user.wait(lambda: user.window.client.inventory.has_recall_tests)
    user.go("recall-tests")
    results = user.find(lambda: any(r.broken_by for r in pane_of(user).listed.results) and pane_of(user).listed.results)
    assert [(r.test.question, r.broken_by) for r in results if r.broken_by] == [("argon", "agent")]
    assert sum(result.passed for result in results) == 4
