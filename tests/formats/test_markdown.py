import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk import ConflictError, InvalidEditError
from memdesk.formats.markdown_blocks import scan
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
