import pytest

from tests.support.frameworks import fill_redis_sessions
from tests.support.helpers import texts


@pytest.fixture
def user(sample, library, home, start):
    for name in ("definable", "lauren-ai", "pydantic-deep"):
        sample(name)
    library.add(home)
    return start()


def choose(combo, words):
    combo.setCurrentIndex(next(i for i in range(combo.count()) if words in combo.itemText(i)))


def test_every_row_of_every_section_opens(user):
    opened = 0
    for place in ("sessions", "memory", "entries", "context"):
        user.go(place)
        for number, row in enumerate(user.rows()):
            user.table.go_to(number)
            user.wait(lambda row=row: user.details.heading and user.details.heading.id == row.id)
            opened += 1
    assert opened == 33


def test_a_topic_note_is_made_renamed_and_deleted_and_the_notebook_is_not(user, home):
    folder = home / ".deep/memory/ravi/main"
    user.go("memory", "ravi / main")
    assert (user.action("delete-file").isEnabled(), user.action("rename-file").isEnabled()) == (False, False)
    user.click(user.window.list.heading.buttons["new"])
    dialog = user.dialog()
    choose(dialog.target, "Topic note in ravi/main")
    user.type(dialog.key, "radar")
    user.type(dialog.text, "100 MHz")
    user.click(dialog.confirm)
    user.wait(lambda: user.details.title.text() == "ravi / main / radar.md")
    user.trigger(user.action("rename-file"))
    user.type(user.dialog().name, "survey.md")
    user.click(user.dialog().confirm)
    user.wait(lambda: user.details.title.text() == "ravi / main / survey.md")
    assert (folder / "survey.md").read_text() == "100 MHz\n"
    user.trigger(user.action("delete-file"))
    user.wait(lambda: user.details.title.text() == "No longer there")
    assert [path.name for path in folder.iterdir()] == ["MEMORY.md"]


def test_a_missing_context_file_is_offered(user, home):
    user.go("context")
    user.click(user.window.list.heading.buttons["new"])
    dialog = user.dialog()
    assert dialog.keys.currentText() == "CLAUDE.md"
    user.type(dialog.text, "Use SI units.")
    user.click(dialog.confirm)
    user.wait(lambda: len(user.rows()) == 4)
    assert (home / "CLAUDE.md").read_text() == "Use SI units.\n"


def test_a_facts_form_edits_every_copy_and_its_collection_can_be_cleared(user, library):
    user.go("entries", "collar leaked")
    user.type(user.details.form.inputs["content"], "Plot 5 is left out")
    user.press("Ctrl+S")
    assert library.search("collar") == []
    user.pick("alert above 4")
    user.trigger(user.action("clear"))
    user.click(user.dialog().confirm)
    assert (texts(library, "kind:fact user:moana"), len(texts(library, "kind:fact user:tomas"))) == ([], 2)


def test_a_server_is_added_edited_followed_and_shown_offline(user, redis_server):
    redis_server.client.set("deepcrew:lab:furnace", "1100 °C")
    user.trigger("Add server…")
    dialog = user.dialog()
    user.type(dialog.place, redis_server.url + "/x")
    user.click(dialog.confirm)
    assert "database number" in dialog.problem.text()
    user.type(dialog.place, redis_server.url)
    user.click(dialog.confirm)
    user.wait(lambda: user.details.title.text() == "lab:furnace")
    user.type(user.details.form.inputs["value"], "1200 C")
    user.press("Ctrl+S")
    assert redis_server.client.get("deepcrew:lab:furnace") == "1200 C"
    redis_server.client.set("deepcrew:other", "x")
    user.wait(lambda: len(user.rows()) == 2)
    redis_server.stop()
    user.wait(lambda: "cannot be reached" in user.window.list.banner.message.text())


def test_sessions_that_appear_on_a_server_show_by_themselves(start, library, redis_server):
    redis_server.client.set("deepcrew:k", "An entry")
    library.add(redis_server.url)
    user = start()
    fill_redis_sessions(redis_server.url, key_prefix="lab")
    user.wait(lambda: len(user.window.client.inventory.sources[0].stores) == 2)
    user.go("sessions", "screening")
    assert sorted(row.title for row in user.rows()) == ["other", "screening"]
