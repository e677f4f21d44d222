"""Tags, comments and dismissals as changes in the history."""

import pytest

from memdesk import Library
from memdesk.model.errors import NotFoundError
from tests.support.helpers import one, texts


@pytest.fixture
def notes(library, home):
    (path := home / "notes.md").write_text("- Anneal in argon\n- Quench in oil\n")
    library.add(path)
    return path


def annotate(library, query, add=(), remove=(), comment=None):
    return library.tag(*library.search(query), add=add, remove=remove, comment=comment)


def test_tags_and_edits_are_undone_and_redone_in_order_after_a_restart(library, notes):
    library.edit(one(library, "oil"), text="Quench in water")
    assert annotate(library, "Anneal", ["Paper"]).summary == "Tag 1 record: “paper”"
    library.edit(one(library, "argon"), text="Anneal in air")
    with Library() as later:

        def after(action):
            action()
            return texts(later, "tag:paper"), texts(later, "Quench")

        assert after(later.undo) == (["Anneal in argon"], ["Quench in water"])
        assert after(later.undo) == ([], ["Quench in water"])
        assert after(later.undo) == ([], ["Quench in oil"])
        assert after(later.redo) == ([], ["Quench in water"])
        assert after(later.redo) == (["Anneal in argon"], ["Quench in water"])
        assert after(later.redo) == (["Anneal in air"], ["Quench in water"])


def test_an_undo_leaves_a_tag_that_was_there_before(library, notes):
    annotate(library, "Anneal", ["paper"])
    annotate(library, "", ["paper"])
    assert annotate(library, "", ["paper"]) is None
    library.undo()
    assert texts(library, "tag:paper") == ["Anneal in argon"]


def test_an_undo_reaches_a_record_that_an_agent_has_rewritten_since(library, notes):
    annotate(library, "Anneal", ["paper"], comment="Check")
    notes.write_text(notes.read_text().replace("argon", "dry argon"))
    assert texts(library, "tag:paper") == ["Anneal in dry argon"]
    library.undo()
    assert (texts(library, "tag:paper"), one(library, "Anneal").comment) == ([], "")


def test_undoing_an_old_comment_keeps_a_newer_one_and_says_so(library, notes):
    first = annotate(library, "Anneal", comment="First")
    annotate(library, "Anneal", comment="Second")
    assert "changed since" in library.undo(first).warnings[0]
    assert one(library, "Anneal").comment == "Second"


def test_a_programs_pin_stays_out_of_the_history(library, notes):
    library.pin(one(library, "Anneal"))
    with pytest.raises(NotFoundError, match="nothing to undo"):
        library.undo()


def test_a_tags_change_has_the_json_keys_of_any_other(library, notes):
    edit = library.edit(one(library, "oil"), text="Quench in water")
    assert annotate(library, "Anneal", ["pinned"]).as_json().keys() == edit.as_json().keys()
