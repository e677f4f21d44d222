import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from memdesk.gui.client.check_schedule import CheckSchedule
from memdesk.model.review import Check, Strictness
from memdesk.workspace.home import own_home
from tests.features.review.test_fixes import kilns
from tests.index.test_partial_indexing import entry, write_lines
from tests.support.facts import KEY, facts_in
from tests.support.frameworks import crystalyse_memory
from tests.support.helpers import sql, texts
from tests.support.model_server import verdict

ZNO = ["The band gap of ZnO is 3.3 eV", "The band gap of ZnO is 2.1 eV"]
GAN = ["The band gap of GaN is 3.4 eV", "The band gap of GaN is 1.9 eV"]
TWICE = ["Works on layered cathodes"] * 2


@pytest.fixture
def reviewing(start, library, home):
    """Stores these facts and opens Review. Returns the user, and a function that lists what is stored now."""

    def open_review(facts):
        stored = facts_in(home / "facts.db", facts)
        library.add(home / "facts.db")
        user = start()
        user.go("review")
        user.wait(lambda: user.window.client.findings.is_checked)
        return user, stored

    return open_review


def decide(user, key):
    user.press(key, user.review.findings)


def show(user, check):
    user.click(user.review.tabs.buttons[check])


def cards(user):
    return [each.card.text.text for each in user.review.sheet.grid.cards]


def offered(user):
    return {
        key: each.text() for key, each in user.review.sheet.buttons.items() if each.isVisible() and each.isEnabled()
    }


def test_two_thousand_facts_are_cleaned_by_keyboard(reviewing, library):
    facts = ["The user prefers SI units"] * 600 + [f"Sample {number} was annealed" for number in range(1392)]
    facts += ["Works on layered cathodes", "works on layered cathodes.", "Likes green tea", "likes green tea"]
    user, stored = reviewing([*facts, *ZNO, f"The key is {KEY}", "Plots in dark mode"])
    review = user.review

    decide(user, "Right")
    assert [len(listed.finding.records) for listed in review.queue] == [600, 2, 2]
    decide(user, "F")
    assert len(stored()) == 2000  # so many are listed first
    user.press("Ctrl+Return", user.dialog())
    decide(user, "M")
    user.type(user.dialog().text, "Merged")
    user.click(user.dialog().confirm)
    decide(user, "D")
    assert (review.queue, len(stored()), "Merged" in stored()) == ([], 1400, True)
    assert review.state.text().startswith("3 decided today")

    user.window.close()
    library.close()
    for path in own_home(None).glob("index.db*"):
        path.unlink()
    user.start()
    user.wait(lambda: user.window.client.inventory.counts)
    user.go("review")
    show(user, Check.DUPLICATE)
    assert user.review.queue == []
    user.trigger("Bring back dismissed findings")
    user.wait(lambda: user.review.queue)


def test_a_question_has_no_fix_and_shows_what_differs_and_what_keeping_would_do(reviewing):
    user, stored = reviewing(ZNO)
    sheet, finding = user.review.sheet, user.review.findings.current().finding
    made = sheet.grid.cards
    assert (sheet.headline.text(), sheet.detail.text()) == (finding.reason, finding.detail)
    assert sorted(text[start:end] for text, spans in (c.card.text for c in made) for start, end in spans) == [
        "2.1",
        "3.3",
    ]
    assert [each.card.id for each in made if each.suggestion.isVisible()] == [finding.suggested]
    assert (made[0].y(), user.window.isActiveWindow()) == (made[1].y(), True)
    assert offered(user) == {"D": "Both are right", "M": "Merge", "E": "Edit", "Down": "Later"}
    assert "1 fact in facts.db" in sheet.effect.text.text()
    decide(user, "F")
    assert stored() == ZNO

    decide(user, str(cards(user).index(ZNO[0]) + 1))
    assert (stored(), user.review.queue, user.review.nothing.isVisible()) == ([ZNO[0]], [], True)
    user.press("Ctrl+Z")
    assert (sorted(stored()), sorted(cards(user))) == (sorted(ZNO), sorted(ZNO))
    assert user.review.state.text() == "0 decided today · 1 left"


def test_the_losing_value_can_be_looked_for_everywhere(reviewing):
    user, _ = reviewing(ZNO)
    sheet = user.review.sheet
    user.click(sheet.grid.cards[cards(user).index(ZNO[0])].about)
    user.click(sheet.effect.trace_button)
    assert (user.dialog().old.text(), user.dialog().new.text()) == ("2.1 eV", "3.3 eV")
    user.dialog().reject()


def test_a_secret_is_never_shown_and_one_key_takes_it_out(reviewing):
    user, stored = reviewing([f"The key is {KEY}"])
    sheet = user.review.sheet
    shown = [user.review.findings.item(0).text(), sheet.grid.cards[0].text.toPlainText()]
    shown.append(sheet.effect.diff.toPlainText())
    assert ("The key is" in shown[1], "The key is" in shown[2], KEY[8:] in "".join(shown)) == (True, True, False)
    decide(user, "F")
    assert [("The key is" in text, KEY in text) for text in stored()] == [(True, False)]


def test_a_record_is_shown_as_text_with_its_hidden_characters(reviewing):
    user, _ = reviewing(["<b>Anneal</b> in ar\u202egon <img src=x>"])
    assert user.review.check is Check.HIDDEN
    shown = user.review.sheet.grid.cards[0].text.toPlainText()
    assert (shown.startswith("<b>Anneal</b> in ar⟦"), shown.endswith("⟧gon <img src=x>")) == (True, True)


def test_it_follows_the_store_and_never_moves_the_user_to_another_finding(reviewing, home):
    user, stored = reviewing(ZNO)
    review, first = user.review, user.review.findings.current()
    facts_in(home / "facts.db", GAN, user="ben")
    user.wait(lambda: len(review.queue) == 2)
    assert (review.findings.current().key, review.tabs.buttons[Check.CONFLICT].text()) == (first.key, "Conflicts 2")

    sql(home / "facts.db", "DELETE FROM user_memory_facts WHERE content LIKE '%2.1%'")
    user.wait(lambda: len(review.queue) == 1)
    assert (review.findings.current().key, "no longer" in review.sheet.banner.message.text()) == (first.key, True)
    decide(user, "1"), decide(user, "D")
    assert (len(stored()), len(review.queue)) == (3, 1)
    decide(user, "Down")
    user.wait(lambda: review.findings.count() == 1)
    assert sorted(cards(user)) == sorted(GAN)


def test_an_edit_beside_the_finding_settles_it(reviewing):
    user, stored = reviewing(ZNO)
    user.click(user.review.sheet.grid.cards[cards(user).index(ZNO[1])].edit)
    user.type(user.window.focusWidget(), "Made for 12 furnaces")  # its digits and letters are no decisions here
    user.press("Ctrl+S")
    assert stored() == [ZNO[0], "Made for 12 furnaces"]
    user.wait(lambda: not user.review.queue)


def test_a_record_with_a_finding_says_so_without_review_being_opened(start, library, home):
    facts_in(home / "facts.db", [*ZNO, *TWICE, "Plots in dark mode"])
    library.add(home / "facts.db")
    user = start()
    line = user.details.finding
    user.go("entries", "layered")
    assert "2 copies" in user.ready(line).message.text()
    assert {row.text for row in user.rows() if "Review" in row.flag} == {*ZNO, *TWICE}
    user.pick("dark mode")
    assert not line.isVisible()

    user.pick("layered")
    user.click(line.link)
    assert (user.review.check, cards(user)) == (Check.DUPLICATE, TWICE)
    decide(user, "F")
    user.go("entries", "layered")
    assert ({row.text for row in user.rows() if row.flag}, line.isVisible()) == (set(ZNO), False)


def test_the_model_judges_the_questions_and_what_it_doubts_comes_last(reviewing, library, model_server):
    library.settings(model=(model_server.url, "tiny"))
    user, _ = reviewing([*ZNO, *GAN, *TWICE])
    review, keys = user.review, [listed.key for listed in user.review.queue]
    model_server.replies += [verdict("no", "Two <b>samples</b>."), (401, ""), verdict("yes", "One gap.")]
    user.click(review.options.judge_button)
    assert "401" in user.ready(review.options.problem).text()
    assert review.sheet.verdict.text() == "Your model doubts this: Two <b>samples</b>."
    assert ([listed.key for listed in review.queue], review.findings.currentRow()) == (keys[::-1], 1)

    user.click(review.options.judge_button)
    decide(user, "Up")
    assert (review.sheet.verdict.text(), "F" in offered(user)) == ("Your model agrees: One gap.", False)
    assert (len(model_server.requests), review.options.isVisible()) == (3, False)


def test_cancelling_the_model_keeps_its_verdicts(reviewing, library, model_server, qtbot):
    library.settings(model=(model_server.url, "tiny"))
    user, _ = reviewing([*ZNO, *GAN])
    model_server.replies += [verdict("yes"), None]
    user.ready(user.review.options.judge_button).click()
    qtbot.waitUntil(lambda: len(model_server.requests) == 2, timeout=90_000)
    user.review.options.cancel_button.click()
    user.wait()
    assert [listed.finding.verdict is not None for listed in user.review.queue] == [True, False]


def test_without_a_model_the_button_asks_for_one(reviewing):
    user, _ = reviewing(ZNO)
    assert "model" in user.choose("judge").windowTitle().lower()
    user.dialog().reject()
    user.go("entries")
    assert not user.action("judge").isEnabled()


def test_a_read_only_store_is_said_before_the_decision(start, library, home):
    (path := home / "notes.md").write_text("".join(f"- {text}\n" for text in TWICE))
    path.chmod(0o444)
    library.add(path)
    user = start()
    user.trigger("check-again")
    assert "cannot be done now" in user.ready(user.review.sheet.effect).text.text()
    assert ("M" in offered(user), offered(user)["E"]) == (False, "Open")


def test_very_much_memory_is_checked_only_in_review(start, library, home, monkeypatch):
    monkeypatch.setattr("memdesk.gui.client.findings.MOST_CHECKED_UNSEEN", 5)
    monkeypatch.setattr(CheckSchedule, "is_due", lambda *_, **__: asked.append(True) or True)
    asked = []
    facts_in(home / "facts.db", TWICE)
    write_lines(home, {number: entry(number) for number in range(4)})
    library.add(home)
    user = start()
    user.wait(asked.copy)
    assert (user.window.client.checks.busy, user.window.client.findings.is_checked) == (False, False)
    user.go("review")
    assert cards(user) == TWICE


def test_similar_records_are_kept_merged_or_left_at_the_strictness_that_the_user_chose(reviewing):
    close = ["Ana cycles her coin cells in the argon glovebox", "Ana cycles coin cells inside the big argon glovebox"]
    loose = ["Ana enjoys painting sunsets", "Ana enjoys painting sunsets with watercolours on long quiet walks"]
    user, stored = reviewing([*close, *loose])
    review = user.review
    show(user, Check.SIMILAR)
    assert (len(review.queue), sorted(cards(user))) == (1, sorted(close))
    assert offered(user) == {"D": "Keep both", "M": "Merge", "E": "Edit", "Down": "Later"}
    user.click(review.options.strictness[Strictness.LOOSE])
    assert [name for name, each in review.options.strictness.items() if each.isChecked()] == [Strictness.LOOSE]
    assert len(review.queue) == 2

    kept = cards(user)[1]
    decide(user, "2")
    decide(user, "M")
    user.type(user.dialog().text, merged := "Ana walks, and paints in watercolours")
    user.click(user.dialog().confirm)
    assert (sorted(stored()), user.window.client.inventory.set_aside) == (sorted([kept, merged]), 2)
    user.press("Ctrl+Z")
    decide(user, "D")
    assert (sorted(stored()), review.queue) == (sorted([kept, *loose]), [])


def test_an_implausible_value_is_marked_and_its_record_can_be_set_aside(start, library, home):
    memory = crystalyse_memory(home / ".crystalyse")
    for number in range(1, 21):
        memory.save_discovery(f"Li{number}CoO2", {"method": "PBE", "formation_energy": -2 - number / 50})
    memory.save_discovery("SrTiO3", {"method": "PBE", "formation_energy": -35.5})
    library.add(home / ".crystalyse")
    user = start()
    user.go("review")
    show(user, Check.IMPLAUSIBLE)
    (card,) = user.review.sheet.grid.cards
    assert [(name, value.text) for name, value in card.card.fields if value.spans] == [("formation_energy", "-35.5")]
    assert ("median" in user.review.sheet.detail.text(), "F" in offered(user)) == (True, False)
    decide(user, "S")
    assert ("SrTiO3" in (home / ".crystalyse/discoveries.json").read_text(), user.review.queue) == (False, [])


def test_a_right_click_offers_the_decisions_on_the_clicked_finding(reviewing, qtbot):
    user, _ = reviewing([*ZNO, *GAN])
    findings, (first, _) = user.review.findings, user.review.queue
    point = findings.visualItemRect(findings.item(1)).center()
    qtbot.mousePress(findings.viewport(), Qt.MouseButton.RightButton, pos=point)
    findings.customContextMenuRequested.emit(point)
    menu = user.ready(lambda: user.review.sheet.findChild(QMenu))
    qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center())
    user.wait(lambda: user.review.queue == [first])


def test_the_records_of_a_large_finding_come_a_few_at_a_time_or_as_a_list(reviewing):
    user, _ = reviewing([*TWICE * 20, "Plots in dark mode"])
    assert len(cards(user)) == 6
    user.ready(user.review.sheet.grid.more).click()
    user.wait(lambda: len(cards(user)) == 30)
    user.click(user.review.sheet.list_link)
    assert [row.text or row.title for row in user.rows()] == TWICE * 20
    assert user.action("field").isEnabled()
    user.press("Alt+Left")
    assert user.review.isVisible()


def test_merging_and_deleting_entities_show_their_observations_and_relations(start, library, sample):
    library.add(path := sample("mcp-entity-stored-twice") / "memory.jsonl")
    user = start()
    user.go("review")
    show(user, Check.DUPLICATE)
    decide(user, "M")
    dialog = user.dialog()
    assert [line.title for line in user.ready(dialog.lines).all] == ["Kiln: tool", "needs a new door seal"]
    user.click(dialog.confirm)
    assert kilns(path)[0] == ("tool", ["needs a new door seal", "reaches 1200 C"])

    user.search("kind:entry Kiln -uses")
    user.table.selectAll()
    user.press("Del", user.table)
    assert sorted(line.title for line in user.dialog().lines.all if line.is_side_effect) == [
        "Ana → uses → Kiln",
        "bought in 2019",
        "gas fired",
        "needs a new door seal",
        "reaches 1200 C",
    ]
    user.click(user.dialog().confirm)
    assert texts(library) == ["person", "potter"]


def test_a_change_that_is_only_offered_shows_its_plan_first(reviewing):
    user, stored = reviewing([fact := "The wifi password is Kiln-Door-77"])
    show(user, Check.SECRET)
    assert offered(user)["F"] == "Replace it with [secret]…"
    decide(user, "F")
    dialog = user.dialog()
    assert stored() == [fact]
    user.click(dialog.confirm)
    assert stored() == ["The wifi password is [secret]"]


def test_the_keys_work_after_a_click_in_the_sidebar_or_on_a_tab(reviewing):
    user, stored = reviewing([*ZNO, *GAN])
    sidebar = user.window.sidebar
    sidebar.setFocus()
    place = sidebar.visualItemRect(sidebar.currentItem()).center()
    user.qtbot.mouseClick(sidebar.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.press("1")
    assert len(stored()) == 3
    user.press("Ctrl+K")
    show(user, Check.CONFLICT)
    user.press("1")
    assert len(stored()) == 2
