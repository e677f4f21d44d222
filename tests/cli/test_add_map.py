"""`add --map`."""

from tests.support.home_made import FACTS, ROWS, json_lines, make, written


def test_named_parts_count_and_the_guess_is_printed(memdesk, found, home):
    added = memdesk("add", make(home, "rows.db"), "--map", "text=note", "--map", "records=notes", "--map", "user=")
    assert (added.status, added.out.split()[:2]) == (0, ["mapped-sqlite", "3"])
    assert "by a guess: id=id, time=created" in added.err
    assert (found("Furnace")["text"], found("Furnace")["user"]) == (FACTS[1], None)


def test_a_preview_adds_nothing_and_its_format_opens_the_file(memdesk, found, home):
    path = make(home, "rows.csv")
    assert "text        note  (guessed)" in memdesk("add", path, "--preview").out
    (shown,) = memdesk("add", path, "--preview", "--map", "collection=user", "--json").objects
    assert ([record["text"] for record in shown["records"]], memdesk("stores").out) == (FACTS, "")
    memdesk("add", path, "--format", shown["format"])
    assert found("Furnace")["collection"] == "ravi"


def test_a_read_only_store_says_how_to_allow_edits(memdesk, found, home):
    path = written(home / "m.jsonl", json_lines([{**row, "embedding": [0.1, 0.2]} for row in ROWS]))
    assert "--allow-edits" in memdesk("add", path, "--map").err
    assert memdesk("delete", found("Furnace")["id"]).status == 1
    memdesk("add", path, "--allow-edits")
    assert memdesk("delete", found("Furnace")["id"]).status == 0


def test_an_unknown_part_is_a_usage_error(memdesk, home):
    refused = memdesk("add", make(home, "rows.csv"), "--map", "txt=note")
    assert (refused.status, "The parts are: records, text" in refused.err) == (2, True)
