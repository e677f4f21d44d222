import json

import pytest

from memdesk import ConflictError
from tests.support.helpers import one


def test_a_tag_follows_a_note_that_is_edited(library, home):
    (home / "n.md").write_text("- first\n")
    library.add(home / "n.md")
    library.tag(*library.search("first"), add="paper", comment="see Table 1")
    library.edit(library.search("first")[0], text="second")
    library.export(home / "out.jsonl", "tag:paper")
    row = json.loads((home / "out.jsonl").read_text())
    assert (row["text"], row["comment"]) == ("second", "see Table 1")


@pytest.fixture
def note(library, home):
    (home / "n.md").write_text("- first\n")
    library.add(home / "n.md")
    return one(library, "first")


def test_a_comma_separates_tags(library, note):
    library.tag(note, add="Smith, 2024")
    assert one(library, "first").tags == ("2024", "smith")


def test_tagging_an_earlier_version_tags_the_note_as_it_is_now(library, note):
    library.edit(note, text="second")
    library.tag(note, add="late")
    assert one(library, "tag:late").text == "second"


def test_tagging_a_deleted_note_is_refused(library, note):
    library.delete(note)
    with pytest.raises(ConflictError, match="has been deleted"):
        library.tag(note, add="late")
