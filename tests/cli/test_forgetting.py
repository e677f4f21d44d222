import pytest

from tests.support.facts import KEY
from tests.support.helpers import files_in


def test_without_apply_it_lists_the_places_and_changes_nothing(memdesk, notes, home):
    notes("Ask Bluefin", "Other")
    memdesk("snapshot", "before")
    before = files_in(home)
    result = memdesk("forget", "Bluefin", "--json")
    assert [line["action"] for line in result.objects] == ["edit", "none"]
    assert ("cannot be undone" in result.err, files_in(home)) == (True, before)


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_the_list_masks_a_secret(memdesk, notes, form):
    notes(f"The login is {KEY}")
    printed = memdesk("forget", KEY, *form).out
    assert ("[forgotten]" in printed, KEY[13:] in printed) == (True, False)


@pytest.mark.parametrize(("form", "said"), [([], "Forgotten\n"), (["--json"], '{"forgotten": true, "left": []}\n')])
def test_apply_forgets_a_text_that_starts_with_a_dash(memdesk, notes, form, said):
    path = notes("It has -2.45 eV")
    assert memdesk("forget", "-2.45", "--apply", *form) == (0, said, "")
    assert path.read_text(encoding="utf-8") == "- It has [forgotten] eV\n"


def test_forgetting_leaves_nothing_to_undo(memdesk, notes):
    notes("Ask Bluefin")
    memdesk("forget", "Bluefin", "--apply")
    assert "nothing to undo" in memdesk("undo").err


def test_a_text_that_is_left_somewhere_exits_1_and_says_where(memdesk, home):
    (path := home / "Bluefin.md").write_text("- one\n", encoding="utf-8")
    memdesk("add", path)
    result = memdesk("forget", "Bluefin", "--apply", "--json")
    (outcome,) = result.objects
    assert (result.status, outcome["forgotten"]) == (1, False)
    assert f"{path} has it in its path; rename it" in outcome["left"]


def test_a_very_short_text_is_refused(memdesk):
    assert memdesk("forget", "abc", "--apply").status == 1
