"""OpenClaw's files, as the real package wrote them. tests/heavy/test_openclaw.py compares with its real prompt."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from memdesk.storage.files import zstandard
from tests.support.helpers import files_in, forget, one, sql, store_at

KEY = "hunter2-credential"


@pytest.fixture
def claw(sample, library, home):
    library.add(folder := sample("openclaw", home / ".openclaw"))
    return folder


@pytest.fixture
def database(claw):
    return claw / "agents/main/agent/openclaw-agent.sqlite"


def pack_event(database, seq, data):
    """The table's checks call a function that an older SQLite lacks, so it is made anew without them."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE plain AS SELECT * FROM transcript_events")
        connection.execute("DROP TABLE transcript_events")
        connection.execute("ALTER TABLE plain RENAME TO transcript_events")
        connection.execute("UPDATE transcript_events SET event_json = NULL, event_zstd = ? WHERE seq = ?", (data, seq))


def notes(count):
    return "".join(f"- Note {number:04} is about one sample 🧪 of many\n" for number in range(count))


def test_a_workspace_anywhere_is_known_by_its_three_files(library, home):
    for name in (
        "AGENTS.md",
        "SOUL.md",
        "IDENTITY.md",
        "MEMORY.md",
        "USER.md",
        "memory/2026-12-01-kiln.md",
        "report.md",
    ):
        (path := home / "desk" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("- A line\n")
    library.add(home / "desk")
    found = {
        store.location.removeprefix(f"{home}/desk/") for store in library.stores() if store.format == "openclaw-memory"
    }
    assert found == {"IDENTITY.md", "MEMORY.md", "USER.md", "memory/2026-12-01-kiln.md"}
    assert len(library.stores()) == 6


def test_agents_view_marks_the_middle_that_is_dropped(library, claw):
    (path := claw / "workspace/MEMORY.md").write_text(notes(1000), encoding="utf-8")
    preview = library.preview(path)
    left_out = [mark.label[:9] for mark in preview.marks if mark.fate == "left out"]
    given = [mark.label for mark in preview.marks if mark.fate == "given" and mark.label.startswith("Note")]
    assert all(label in preview.text for label in given)
    assert (left_out[0], left_out[-1], len(given) + len(left_out)) == ("Note 0346", "Note 0884", 1000)
    assert not any(label in preview.text for label in left_out[1:-1])


def test_the_limits_come_from_the_config(library, claw):
    (claw / "openclaw.json").write_text(
        "{agents: {defaults: {\n// bootstrapTotalMaxChars: 5,\nbootstrapTotalMaxChars: 900,}}}"
    )
    (claw / "workspace/USER.md").write_text(notes(100), encoding="utf-8")
    preview = library.preview(claw / "workspace/MEMORY.md")
    assert preview.budget == 900
    assert [mark.fate for mark in preview.marks] == ["left out", "left out", "shortened"]


def test_a_daily_note_is_not_in_the_prompt_and_can_be_made(library, claw):
    library.new(path := claw / "workspace/memory/2026-12-02.md", "- The kiln is back")
    assert store_at(library, path).format == "openclaw-memory"
    assert "not in the system prompt" in library.preview(path).notes[0]


def test_a_session_has_its_calls_and_results_also_where_they_are_packed(library, database):
    records = sorted((r for r in library.search("kind:message", 0)), key=lambda record: record.position)
    assert [str(record.part) for record in records] == ["", *["call", "result"] * 3, ""]
    assert [record.call for record in records[-3:-1]] == ["call_3", "call_3"]


def test_a_damaged_event_hides_only_itself(library, database):
    pack_event(database, 12, b"\x28\xb5\x2f\xfd broken")
    assert len(library.search("kind:message")) == 7
    assert "the event 12" in store_at(library, database).warnings[0]


def test_forget_names_a_packed_copy_that_is_no_record(library, claw, database):
    pack_event(
        database,
        13,
        zstandard.packed(json.dumps({"type": "custom", "data": "the door code is 4711 " * 99 + "ab" * 900}).encode()),
    )
    library.snapshot("before")
    (place,) = forget(library, "4711 the door")
    assert place.startswith(f"{database} still holds it")


def test_forget_names_the_database_of_a_workspace_that_was_added_alone(library, claw, database):
    library.remove(claw)
    library.add(claw / "workspace")
    assert [place.split(" still")[0] for place in forget(library, "every second Monday")] == [str(database)]
    assert "[forgotten]" in one(library, "glovebox").text


def test_a_scan_does_not_offer_the_database_of_tokens(library, claw):
    for folder in (claw / "state", claw / "other"):
        folder.mkdir()
        sql(folder / "openclaw.sqlite", "CREATE TABLE audit_events (session_id, token)")
    assert [each.location for each in library.skipped()] == [str(claw / "other/openclaw.sqlite")]


@pytest.mark.parametrize("redact", [False, True])
def test_no_credential_is_indexed_exported_or_put_in_a_snapshot(library, claw, database, tmp_path, redact):
    sql(database, "CREATE TABLE auth_profile_store (store_key TEXT PRIMARY KEY, store_json TEXT)")
    sql(database, "INSERT INTO auth_profile_store VALUES ('primary', ?)", json.dumps({"key": KEY}))
    for name in ("openclaw.json", "credentials/oauth.json", "agents/main/agent/auth-profiles.json"):
        (claw / name).parent.mkdir(exist_ok=True)
        (claw / name).write_text(json.dumps({"apiKey": KEY}))
    library.snapshot("all")
    for name in ("all.zip", "all.jsonl"):
        library.export(tmp_path / name, redact=redact)
    kept = [data for data, _ in files_in(tmp_path / "memdesk").values()] + [(tmp_path / "all.jsonl").read_bytes()]
    for path in tmp_path.rglob("*.zip"):
        with zipfile.ZipFile(path) as bundle:
            kept += map(bundle.read, bundle.namelist())
    assert sum(b"Remember these lab facts" in data for data in kept) >= 3
    assert not any(KEY.encode() in data for data in kept)


@pytest.mark.parametrize(
    ("settings", "budget", "doubt"),
    [
        ("url: 'http://lab/*', bootstrapTotalMaxChars: 900, // bootstrapTotalMaxChars: 500\n", 900, []),
        ("a: {bootstrapTotalMaxChars: 900}, b: {bootstrapTotalMaxChars: 500}", 60_000, ["several values"]),
        ("bootstrapTotalMaxChars: '900'", 60_000, ["no plain number"]),
    ],
)
def test_a_limit_that_the_config_leaves_in_doubt_is_named(library, claw, settings, budget, doubt):
    (claw / "openclaw.json").write_text(f"{{agents: {{{settings}}}}}")
    preview = library.preview(claw / "workspace/MEMORY.md")
    said = [note.removeprefix("openclaw.json has ").partition(" for ")[0] for note in preview.notes[1:]]
    assert (preview.budget, said) == (budget, doubt)


def test_a_setting_that_keeps_the_files_from_the_agent_is_named(library, claw):
    (claw / "openclaw.json").write_text('{agents: {defaults: {contextInjection: "never"}}}')
    assert "get none of these files" in library.preview(claw / "workspace/MEMORY.md").notes[-1]
