import pytest

from memdesk import ConflictError, InvalidEditError
from tests.formats.test_markdown import append, notes  # noqa: F401
from tests.support.helpers import one

RULES = "- Allowed\n  - ls\n- Forbidden\n  - rm -rf\n"


@pytest.fixture
def write(notes):  # noqa: F811
    return notes


def item(library, text):
    return next(record for record in library.search("") if record.text == text)


def swap(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("- Prod\n  - no sudo\n  - a1\n- Dev\n  - c1\n", "  - no sudo\n"),
        ("**Prod**\n\n- no sudo\n- a1\n\n**Dev**\n\n- c1\n", "- no sudo\n"),
    ],
)
def test_the_same_line_under_another_parent_is_not_the_deleted_one(library, write, text, line):
    path = write(text)
    library.delete(item(library, "no sudo"))
    append(path, line)
    assert (library.undo().warnings, path.read_text()) == ((), text + line)


@pytest.mark.parametrize("is_noticed", [False, True])
@pytest.mark.parametrize(
    ("prod", "dev"), [("- Prod\n  ", "- Dev\n  "), ("Prod:\n", "\nDev:\n"), ("# Prod\n", "# Dev\n")]
)
def test_a_stale_record_does_not_change_the_same_line_elsewhere(library, write, prod, dev, is_noticed):
    path = write(f"{prod}- no sudo\n{dev}- c1\n")
    stale = item(library, "no sudo")
    path.write_text(theirs := f"{prod.rstrip()}\n{dev}- no sudo\n")
    if is_noticed:
        library.search("")
    with pytest.raises(ConflictError):
        library.delete(stale)
    with pytest.raises(ConflictError):
        library.edit(stale, text="never")
    assert path.read_text() == theirs


def test_an_item_is_still_found_under_a_reworded_parent(library, write):
    path = write(RULES)
    record = item(library, "ls")
    swap(path, "Allowed", "Fine")
    library.edit(record, text="pwd")
    assert path.read_text() == "- Fine\n  - pwd\n- Forbidden\n  - rm -rf\n"


def test_a_lost_parent_comes_back_with_its_child_and_goes_with_it_again(library, write):
    path = write(RULES)
    library.delete(item(library, "rm -rf"))
    swap(path, "- Forbidden\n", "")
    library.undo()
    assert path.read_text() == RULES
    append(path, "- z\n")
    library.redo()
    assert path.read_text() == "- Allowed\n  - ls\n- z\n"


def test_a_lost_parent_that_is_too_long_to_note_is_asked_for(library, write):
    parent = f"- {'long ' * 100}\n"
    path = write(f"- Allowed\n{parent}  - rm -rf\n")
    library.delete(item(library, "rm -rf"))
    swap(path, parent, "")
    with pytest.raises((InvalidEditError, ConflictError), match="restore that item first"):
        library.undo()


def test_an_item_that_follows_its_siblings_to_another_parent_says_so(library, write):
    path = write(RULES + "  - dd\n")
    library.delete(item(library, "dd"))
    swap(path, "Forbidden", "Never")
    assert "“dd”" in library.undo().warnings[0]
    assert path.read_text() == "- Allowed\n  - ls\n- Never\n  - rm -rf\n  - dd\n"


def test_the_children_of_a_deleted_item_do_not_pass_to_its_neighbour(library, write):
    path = write(RULES)
    assert "empty bullet" in library.delete(item(library, "Forbidden")).warnings[0]
    assert path.read_text() == "- Allowed\n  - ls\n-\n  - rm -rf\n"
    append(path, "- z\n")
    library.undo()
    assert path.read_text() == RULES + "- z\n"
    assert [entry.step.record.text for entry in library.activity(0) if entry.change is None] == ["z"]


def test_undoing_an_addition_does_not_pass_its_new_child_to_a_neighbour(library, write):
    path = write("- a1\n")
    library.new(path, "mine")
    append(path, "  - theirs\n")
    library.undo()
    assert path.read_text() == "- a1\n-\n  - theirs\n"


def test_an_item_is_not_taken_for_a_rewrite_of_one_at_another_depth(library, write):
    path = write(text := "- todo\n  - tabbed\n\n    more text\n- z\n")
    library.search("")
    swap(path, "  - tabbed\n", "")
    library.revert(*(entry.id for entry in library.activity(0)))
    assert path.read_text() == text


@pytest.mark.parametrize(("old", "new"), [("para", "```py\nx"), ("- one", " one b")])
def test_an_odd_edit_is_undone_exactly_after_an_outside_write(library, write, old, new):
    path = write(f"# B\n{old}\n")
    library.edit(one(library, ""), text=new)
    append(path, "\n- out\n")
    library.undo()
    assert path.read_text() == f"# B\n{old}\n\n- out\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [("# Allowed\n- a1\n- push\n# Forbidden\n- b1\n", "- push\n"), (RULES, "  - ls\n")],
)
def test_a_line_that_another_process_moves_can_be_moved_back(library, write, text, line):
    path = write(text)
    library.search("")
    path.write_text(moved := text.replace(line, "") + line)
    (entry,) = library.activity(0)
    library.revert(entry.id)
    assert (path.read_text(), len(library.activity(0))) == (text, 2)
    path.write_text("# New\n" + text)
    library.undo()
    assert path.read_text() == "# New\n" + moved


def test_a_renamed_heading_moves_none_of_its_notes(library, write):
    path = write("# Allowed\n- a1\n# Forbidden\n- b1\n")
    library.search("")
    swap(path, "Allowed", "Fine")
    assert [entry.step.record.text for entry in library.activity(0)] == ["# Fine"]


def test_an_item_goes_back_to_its_place_in_a_list_with_new_bullets(library, write):
    path = write("# Steps\n* backup\n* stop\n* migrate\n* start\n")
    library.delete(item(library, "stop"))
    swap(path, "* ", "- ")
    library.undo()
    assert path.read_text() == "# Steps\n- backup\n- stop\n- migrate\n- start\n"


def test_undoing_an_edit_takes_away_the_child_that_it_made(library, write):
    path = write("- a\n- one\n")
    library.edit(item(library, "one"), text="a\n- b")
    append(path, "- z\n")
    library.undo()
    assert path.read_text() == "- a\n- one\n- z\n"
