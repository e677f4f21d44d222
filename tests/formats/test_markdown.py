from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk import ConflictError, InvalidEditError
from memdesk.formats.markdown.blocks import scan
from memdesk.formats.markdown.editing import MarkdownEditor
from memdesk.formats.markdown.format import Markdown
from memdesk.formats.markdown.text import MarkdownText
from tests.support.helpers import one, texts


@pytest.fixture
def notes(home, library):
    def write(text):
        (home / "notes.md").write_bytes(text.encode())
        library.add(home / "notes.md")
        return home / "notes.md"

    return write


def test_items_paragraphs_and_code_are_records(library, sample):
    library.add(sample("markdown") / "lab notes.md")
    assert [(record.title, record.text) for record in sorted(library.search(""), key=lambda r: r.position)] == [
        ("Lab notes", "The box furnace drifts by about 5 °C\nabove 900 °C."),
        ("Supplies", "Order alumina crucibles\nbefore the end of the month"),
        ("Supplies", "Argon"),
        ("Argon", "two cylinders left"),
        ("Supplies", "```python\n# not a heading\n- not_an_item\n```"),
    ]
    assert "furnace" in one(library, "synthesis group").text


def test_a_title_above_other_headings_is_found(library, notes):
    notes("# LiCoO2 study\n\n## Method\n- Ball milling\n- Firing\n")
    assert one(library, "CoO2").text == "Ball milling"


def test_several_lines_stay_one_item(library, notes):
    path = notes("1. first\r\n2. second")
    (edited,) = library.edit(one(library, "first"), text="one\ntwo\n\nthree").records
    assert edited.text == "one\ntwo\n\nthree"
    assert path.read_bytes() == b"1. one\r\n   two\r\n\r\n   three\r\n2. second"


def test_only_the_chosen_twin_is_edited(library, notes):
    path = notes("- same\n- other\n- same\n")
    library.edit(max(library.search("same"), key=lambda record: record.position), text="changed")
    assert path.read_text() == "- same\n- other\n- changed\n"


def test_an_id_does_not_pass_to_a_twin(library, notes):
    path = notes("- same\n- other\n- same\n")
    first = min(library.search("same"), key=lambda record: record.position)
    path.write_text("- other\n- same\n")
    for stale in (first, first.id):
        with pytest.raises(ConflictError):
            library.edit(stale, text="changed")
    assert path.read_text() == "- other\n- same\n"


def test_changes_to_different_lines_of_one_item_merge(library, notes):
    path = notes("- a\n- one\n  two\n- z\n")
    record = one(library, "two")
    path.write_text("- a\n- one\n  TWO\n- z\n")
    library.edit(record, text="ONE\ntwo")
    assert path.read_text() == "- a\n- ONE\n  TWO\n- z\n"


def test_undo_puts_a_line_back_among_its_neighbours(library, notes):
    path = notes("## A\n- one\n- two\n\nA paragraph.\n\n## B\n- three\n")
    library.delete(one(library, "two"), one(library, "paragraph"))
    path.write_text("- new\n" + path.read_text())
    library.undo()
    assert path.read_text() == "- new\n## A\n- one\n- two\n\nA paragraph.\n\n## B\n- three\n"


@pytest.mark.parametrize("text", ["", " \n", "## A heading"])
def test_a_paragraph_cannot_be_edited_into_nothing(library, notes, text):
    path = notes("A paragraph.\n")
    with pytest.raises(InvalidEditError):
        library.edit(one(library, ""), text=text)
    assert path.read_text() == "A paragraph.\n"


def test_an_empty_file_is_valid_and_takes_a_note(library, notes):
    path = notes("")
    library.new(path, "first")
    assert (path.read_text(), texts(library), library.problems()) == ("- first\n", ["first"], [])


@given(st.lists(st.sampled_from(["- w", "  - w", "  w", "w", "", "# h", "```", "---", "1. w", "\tw", "-", "> w"])))
def test_every_line_with_a_word_is_in_exactly_one_block(rows):
    covered = [line for block in scan(rows)[0] for line in range(block.start, block.end)]
    assert covered == sorted(set(covered))
    assert {line for line, row in enumerate(rows) if "w" in row} <= set(covered)


GUIDE = "# Lab\n\n## Notes\n- first\n\n## Build\n- use make\n\n## Run\n\n```sh\nmake run\n```\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("text", ["a\n```", "```\na", "a\n~~~py\nb", "a\n# heading", "a\n---", "a\n===", "a\n- b"])
@pytest.mark.parametrize("section", ["Notes", "New section", None])
def test_a_note_changes_no_neighbour_and_its_undo_takes_only_the_note(library, notes, text, section):
    path = notes(GUIDE)
    before = texts(library)
    added = [record.text for record in library.new(path, text, key=section).records]
    assert (added, texts(library)) == (text.split("\n- "), sorted(before + added))
    append(path, "\n## Theirs\n- outside\n")
    library.undo()
    assert path.read_text() == GUIDE + "\n## Theirs\n- outside\n"


def test_a_code_block_that_another_process_adds_does_not_close_a_notes_fence(library, notes):
    path = notes("- first\n")
    library.new(path, "open\n```")
    append(path, "\n## Run\n\n```\nmake\n```\n")
    library.undo()
    assert path.read_text() == "- first\n\n## Run\n\n```\nmake\n```\n"


@pytest.mark.parametrize("text", ["Intro\n```", "Intro\n# heading", "Intro\n---"])
def test_a_paragraph_that_would_change_the_structure_is_refused(library, notes, text):
    path = notes("Intro\n\n" + GUIDE)
    with pytest.raises(InvalidEditError, match="edit the whole file"):
        library.edit(one(library, "Intro"), text=text)
    assert path.read_text() == "Intro\n\n" + GUIDE


def test_undo_leaves_a_plain_line_that_was_written_right_below_the_note(library, notes):
    path = notes("A paragraph.\n")
    library.new(path, "mine")
    append(path, "theirs\n")
    library.undo()
    assert path.read_text() == "A paragraph.\ntheirs\n"


def test_undo_leaves_a_new_heading_that_another_note_stands_under(library, notes):
    path = notes("- first\n")
    library.new(path, "mine", key="Kiln")
    append(path, "- theirs\n")
    library.undo()
    assert path.read_text() == "- first\n\n## Kiln\n- theirs\n"


def test_a_deletion_keeps_its_neighbours_apart(library, notes):
    path = notes("- item\n```\ncode\n```\nA paragraph.\n")
    library.delete(one(library, "code"))
    assert path.read_text() == "- item\n\nA paragraph.\n"


def test_the_same_line_under_another_heading_is_not_the_deleted_one(library, notes):
    path = notes("# Prod\n- restart nightly\n- keep logs\n\n# Dev\n- debug\n")
    library.delete(one(library, "restart"))
    append(path, "- restart nightly\n")
    assert [step.action for step in library.undo().steps] == ["added"]
    assert path.read_text() == "# Prod\n- restart nightly\n- keep logs\n\n# Dev\n- debug\n- restart nightly\n"


def test_undo_finds_an_added_line_that_has_since_got_a_twin_and_new_neighbours(library, notes):
    path = notes("# Prod\n- keep logs\n\n# Dev\n- debug\n")
    library.new(path, "restart", key="Prod")
    path.write_text("# Prod\n- keep logs\n- a\n- restart\n- b\n\n# Dev\n- debug\n- restart\n")
    library.undo()
    assert path.read_text() == "# Prod\n- keep logs\n- a\n- b\n\n# Dev\n- debug\n- restart\n"


def test_a_line_goes_back_to_its_own_section_though_its_neighbour_has_a_twin(library, notes):
    path = notes("# Dev\n- build\n- test\n\n# Prod\n- build\n- deploy\n")
    library.delete(one(library, "deploy"))
    path.write_text("- 1\n- 2\n- 3\n- 4\n" + path.read_text())
    library.undo()
    assert path.read_text() == "- 1\n- 2\n- 3\n- 4\n# Dev\n- build\n- test\n\n# Prod\n- build\n- deploy\n"


def test_an_undo_that_finds_nothing_to_do_says_so(library, notes):
    path = notes("- one\n- two\n")
    library.delete(one(library, "one"))
    append(path, "- one\n")
    undone = library.undo()
    assert (undone.steps, path.read_text()) == ((), "- two\n- one\n")
    assert "already" in undone.warnings[0]


def test_an_edit_keeps_the_spaces_that_break_its_line(library, notes):
    path = notes("- one  \n  two  \n- three\n")
    library.edit(one(library, "two"), text="ONE\nTWO")
    assert path.read_text() == "- ONE  \n  TWO  \n- three\n"


ROWS = [
    "- w",
    "  - w",
    "  w",
    "w",
    "w  ",
    "",
    "",
    "# h",
    "## i",
    "```",
    "---",
    "1. w",
    "\tw",
    "-",
    "> w",
    "* x",
    "k: v",
]


@given(st.lists(st.sampled_from(ROWS), max_size=14), st.data())
def test_any_deleted_notes_come_back_as_they_were_spelled(rows, data):
    def editor(text):
        return MarkdownEditor(MarkdownText(Markdown(), "notes.md", "notes.md", text), {})

    text = "\n".join([*rows, ""])
    editing = editor(text)
    chosen = [record for record in editing.text.records if data.draw(st.booleans())]
    with suppress(InvalidEditError):
        editing.remove(chosen)
    if editing.text.text != text and len(editing.text.records) + len(chosen) == len(editor(text).text.records):
        editing.restore(chosen)
        assert Counter(editing.text.text.split("\n")) == Counter(text.split("\n"))
        if len(set(filter(None, map(str.strip, rows)))) == len(list(filter(None, rows))):  # no twins to mistake
            assert editing.text.text == text
