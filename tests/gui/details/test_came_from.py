import pytest
from PySide6.QtCore import Qt

from memdesk.model.review import Check
from tests.gui.helpers import blocks
from tests.support.origins import REST, crystalyse_run, lauren_fact, lauren_talks, pydantic_deep_session

FACT = "Coin cells rest for 12 hours before the first charge."


def marked(card):
    parts = card.excerpt.document().begin().textFormats()
    text = card.excerpt.toPlainText()
    return [text[p.start : p.start + p.length] for p in parts if p.format.background().style() != Qt.BrushStyle.NoBrush]


def remembered(user):
    cards = user.details.conversation.cards.values()
    return [card.remembered for card in cards if card.remembered and card.remembered.isVisible()]


@pytest.fixture
def cells(home, library):
    lauren_fact(lauren_talks(path := home / "cells/memory.db"), FACT)
    library.add(home / "cells")
    return path


def test_a_fact_shows_its_best_match_which_leads_to_the_message_and_back(cells, start):
    user = start()
    user.go("entries", "Coin cells")
    panel = user.details.form.came_from
    (card,) = user.find(lambda: panel.cards)
    assert (card.where.text(), card.how.text()) == ("cell-fading · message 3 · user", "Best match")
    assert (card.excerpt.toPlainText(), marked(card)) == (REST, ["coin cells rest", "12 hours", "first charge"])
    user.click(panel.more_button)
    assert [each.how.text() for each in panel.cards[:2]] == ["Best match", "Weak match"]
    user.click(panel.cards[0].open_button)
    user.wait(lambda: user.details.record and user.details.record.text == REST)
    (links,) = user.find(lambda: remembered(user))
    assert [(record.excerpt, record.certain) for record in links.records] == [(FACT, False)]
    user.click(links.links[0])
    user.wait(lambda: user.details.record.text == FACT)


def test_remember_shows_under_its_message_and_as_certain_on_the_fact(cells, start):
    user = start()
    user.go("sessions", "figures")
    user.click(lambda: next((b.remember_button for b in blocks(user) if "SVG" in b.message.record.text), None))
    dialog = user.dialog()
    user.type(dialog.fields.user, "kenji")
    user.click(dialog.confirm)
    (links,) = user.find(lambda: remembered(user))
    user.click(links.links[0])
    (card,) = user.find(lambda: user.details.form.came_from.cards)
    assert card.how.text() == "Certain: remembered by you"


def test_a_discovery_shows_the_call_that_saved_it(home, library, start):
    library.add(crystalyse_run(home, "Go on", ("save_discovery", {"formula": "NaFeO2", "properties": '{"gap": 1.7}'})))
    user = start()
    user.go("discoveries", "NaFeO2")
    (card,) = user.find(lambda: user.details.form.came_from.cards)
    assert (card.how.text(), "save_discovery" in card.where.text()) == ("Certain: saved by this call", True)


def test_a_file_shows_the_origin_of_the_note_under_the_cursor(home, library, start):
    notes = ("- The ice is <b>142</b> m thick", "- Stake S7 tilted")
    library.add(pydantic_deep_session(home / "ice", *(("write_memory", {"content": note}) for note in notes)))
    user = start()
    user.go("memory", "MEMORY")
    document = user.details.document
    for key, note in zip(("Ctrl+Home", "Down"), notes, strict=True):
        user.press(key, document.area)
        user.wait(lambda note=note: any(note in card.excerpt.toPlainText() for card in document.came_from.cards))
        assert document.came_from.subject.text() == f"for “{note[2:]}”"


def test_a_file_without_conversations_gives_came_from_one_line(home, library, start):
    (path := home / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    path.write_text("- Stake S7 tilted\n")
    library.add(home)
    user = start()
    user.go("memory", "MEMORY")
    panel = user.details.document.came_from
    user.wait(lambda: "conversation" in panel.subject.text())
    assert panel.height() < 3 * panel.subject.fontMetrics().height()


def test_an_unsupported_fact_leads_to_review_and_gets_its_origin_once_a_conversation_says_it(cells, start):
    lauren_fact(cells, "Kenji orders solvents from vendor Zed.")
    user = start()
    user.go("entries", "solvents")
    panel = user.details.form.came_from
    user.wait(lambda: panel.note.text() == "No message from before it was saved matches it.")
    user.click(user.details.finding.link)
    user.wait(lambda: user.review.tabs.buttons[Check.UNSUPPORTED].isChecked())
    user.go("entries", "solvents")
    lauren_talks(cells, {"orders": ["I order my solvents from the vendor Zed."]})
    user.wait(lambda: panel.cards)
