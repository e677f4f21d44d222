"""What all commands that make a plan have in common."""

import pytest

from tests.support.facts import KEY
from tests.support.frameworks import agents_session
from tests.support.helpers import files_in


@pytest.fixture
def stores(memdesk, notes, home):
    """Two notes and a message that hold a value."""
    agents_session(home / "talk.db", "s", [{"role": "user", "content": "ZnO has 3.3 eV, I think"}])
    memdesk("add", home / "talk.db")
    notes("ZnO has 3.3 eV", "Measured ZnO: 3.3 eV")


@pytest.fixture(params=["trace", "replace", "fix", "snapshot"])
def planning(request, memdesk, notes):
    """The arguments of a command whose plan changes notes.md, where every note holds a secret."""
    path = notes(f"ZnO has 3.3 eV, says {KEY}", f"Measured ZnO: 3.3 eV with {KEY}")
    if request.param == "fix":
        return ["fix", next(each["key"] for each in memdesk("check", "--json").objects if each["check"] == "secret")]
    if request.param == "snapshot":
        memdesk("snapshot", "before")
        path.write_text(path.read_text(encoding="utf-8").replace("3.3", "3.4"), encoding="utf-8")
        return ["snapshot", "before", "--restore"]
    return {"trace": ["trace", "ZnO", "3.3 eV", "--to", "3.4 eV"], "replace": ["replace", "3.3", "3.4"]}[request.param]


def test_nothing_is_changed_without_apply(memdesk, planning, home):
    before = files_in(home)
    result = memdesk(*planning, "--all", "--reason", "Why not")
    assert (result.status, files_in(home), memdesk("history").out) == (0, before, "")
    assert "2 of 2 ticked. Nothing was changed" in result.err


def test_one_undo_takes_an_applied_plan_back(memdesk, planning, home):
    before = files_in(home)
    (change,) = memdesk(*planning, "--apply", "--json").objects
    assert (len(change["steps"]), files_in(home) != before) == (2, True)
    memdesk("undo")
    assert files_in(home) == before


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_a_printed_plan_masks_secrets(memdesk, planning, form):
    printed = memdesk(*planning, *form).out
    assert ("ZnO" in printed, KEY[13:] in printed) == (True, False)


def test_an_applied_plan_keeps_the_secret_that_it_masked(memdesk, notes):
    path = notes(f"old {KEY}")
    memdesk("replace", "old", "new", "--apply")
    assert path.read_text(encoding="utf-8") == f"- new {KEY}\n"


def test_the_reason_goes_into_the_history(memdesk, planning):
    memdesk(*planning, "--apply", "--reason", "HSE rerun")
    assert memdesk("history").out.endswith(": HSE rerun\n")


def test_the_text_has_a_box_a_remark_and_a_diff_for_each_record(memdesk, notes, found):
    notes("Anneal in argon")
    heading, remark, *diff = memdesk("replace", "argon", "air").out.splitlines()
    assert heading == f"[x]  {found('argon')['id']}  Anneal in argon"
    assert remark.startswith("     Note · notes.md")
    assert diff == ["     - text: Anneal in argon", "     + text: Anneal in air"]


def test_the_json_is_a_record_with_what_would_happen_to_it(memdesk, notes, found):
    notes("Anneal in argon")
    (line,) = memdesk("replace", "argon", "air", "--json").objects
    assert line.pop("remark").startswith("Note · notes.md")
    assert line == found("argon") | {
        "action": "edit",
        "ticked": True,
        "diff": ["- text: Anneal in argon", "+ text: Anneal in air"],
    }


def test_a_long_record_that_is_only_listed_is_cut_short(memdesk, notes):
    notes("ZnO has 3.3 eV" + "\n  and more" * 50)
    printed = memdesk("trace", "ZnO", "3.3").out.splitlines()
    assert (len(printed), printed[-1].strip()) == (6, "… `memdesk show` prints the rest")


def test_a_message_starts_unticked_and_that_is_said(memdesk, stores, found):
    result = memdesk("replace", "3.3", "3.4", "--apply")
    assert (found("3.3")["kind"], "left as they were: 1; --all" in result.err) == ("message", True)


def test_all_changes_messages_too(memdesk, stores):
    assert memdesk("replace", "3.3", "3.4", "--apply", "--all").err == memdesk("search", "3.3").out == ""


def test_only_changes_just_the_named_records(memdesk, stores, found):
    memdesk("replace", "3.3", "3.4", "--apply", "--only", found("think")["id"], "--only", found("Measured")["id"])
    assert found("3.3")["text"] == "ZnO has 3.3 eV"


@pytest.mark.parametrize(("options", "status"), [(["--only", "nope"], 1), (["--only", "nope", "--all"], 2)])
def test_a_wrong_choice_of_records_changes_nothing(memdesk, stores, options, status):
    assert (memdesk("replace", "3.3", "3.4", "--apply", *options).status, memdesk("history").out) == (status, "")


def test_an_empty_plan_says_so_and_exits_0(memdesk):
    assert memdesk("replace", "absent", "x") == (0, "", "memdesk: nothing found\n")


def test_the_records_of_a_plan_carry_their_tags(memdesk, notes, found):
    notes("Anneal in argon")
    memdesk("tag", found("argon")["id"], "--add", "paper", "--comment", "Check")
    (line,) = memdesk("replace", "argon", "air", "--json").objects
    assert (line["tags"], line["comment"]) == (["paper"], "Check")
