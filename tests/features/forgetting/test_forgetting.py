"""After Forget, no byte of the stores or of Memdesk's folder holds the text, or Forget has said where."""

import json
import random
import string
import unicodedata
import zipfile
from pathlib import Path

import pytest

from memdesk import Library
from memdesk.model.changes import Draft
from memdesk.storage.files import zstandard
from memdesk.storage.home import keep_file
from memdesk.workspace.home import own_home
from tests.support import facts
from tests.support.frameworks import agents_session, deepcrew_file, run
from tests.support.helpers import forget, one, sql, texts
from tests.support.remains import remains

NAME = "Jörgensmühl"
KEY = "sk-" + "".join(random.Random(13).choices(string.ascii_letters + string.digits, k=160))


@pytest.fixture
def left_of(tmp_path):
    return lambda text: remains(text, tmp_path / "home", tmp_path / "memdesk")


@pytest.fixture
def notes(library, home):
    def make(text, codec="utf-8"):
        (path := home / "notes.md").write_bytes(text.encode(codec))
        library.add(path)
        return path

    return make


@pytest.mark.parametrize(
    ("codec", "form"), [("cp1252", "NFC"), ("utf-16", "NFC"), ("utf-16-be", "NFC"), ("utf-32", "NFC"), ("utf-8", "NFD")]
)
def test_a_name_goes_from_headings_front_matter_and_snapshots(library, notes, left_of, codec, form):
    template = "---\nname: {0} and friends\n---\n# About {0}\n\n- Ask {0}\n- Café at noon\n- old\n"
    path = notes(template.format(unicodedata.normalize(form, NAME)), codec)
    library.delete(one(library, "old"))
    snapshot = library.snapshot("before")
    assert {"notes.md", "history.db", f"{snapshot.id}.zip"} <= set(left_of(NAME))
    assert (forget(library, NAME), left_of(NAME)) == ([], [])
    library.undo()
    expected = template.format("[forgotten]").replace("[forgotten] and friends", '"[forgotten] and friends"')
    assert path.read_bytes() == expected.encode(codec)
    (copy,) = library.restore(library.save_snapshot("before", path.parent / "saved.zip"), path.parent / "back")
    assert "- Café at noon" in (path.parent / copy).read_bytes().decode(codec)


def test_the_preview_lists_a_heading_and_memdesks_own_copies(library, notes):
    notes(f"# {NAME}\n- one\n- two\n", "cp1252")
    library.delete(one(library, "two"))
    library.snapshot("before")
    heading, *own_copies = library.forget(NAME).lines
    assert heading.step.after.fields["text"] == "# [forgotten]\n- one\n"
    assert [line.title for line in own_copies] == ["The history", "before"]


def test_a_key_goes_from_its_neighbours_whose_changes_can_still_be_undone(library, workspace, notes, left_of):
    path = notes(f"- above\n- the   key is {KEY}\n  - nested\n- below\n- last\n")
    library.edit(one(library, "above"), text="over")
    library.delete(one(library, "nested"))
    library.delete(one(library, "below"))
    workspace.drafts.save(Draft(one(library, "last"), {"text": f"typed {KEY}"}))
    assert (forget(library, KEY), left_of(KEY)) == ([], [])
    assert [draft.typed for draft in workspace.drafts.all()] == [{"text": "typed [forgotten]"}]
    for _ in range(3):
        library.undo()
    assert sorted(path.read_text().splitlines()) == sorted(
        ["- above", "- the   key is [forgotten]", "  - nested", "- below", "- last"]
    )


def test_a_bulk_change_keeps_its_other_records(library, notes, left_of):
    path = notes(f"- first gap\n- gap of {NAME}\n- kept\n- gone {NAME}\n- gone too\n")
    library.delete(*library.search("gone"))
    library.apply(library.replace("gap", "hole"))
    assert (forget(library, NAME), left_of(NAME)) == ([], [])
    library.undo(), library.undo()
    assert path.read_text() == "- first gap\n- gap of [forgotten]\n- kept\n- gone [forgotten]\n- gone too\n"


def test_a_deleted_file_and_an_agents_deletion_come_back_without_it(library, home, left_of):
    (folder := home / ".deep/memory/main").mkdir(parents=True)
    (folder / "MEMORY.md").write_text(f"- one\n- ask {NAME}\n", encoding="utf-8")
    (folder / "topic.md").write_bytes(f"# Topic\r\n- {NAME} said\r\n- more\r\n".encode())
    library.add(home / ".deep")
    library.delete_file(folder / "topic.md")
    (folder / "MEMORY.md").write_text("- one\n")
    assert (forget(library, NAME), left_of(NAME)) == ([], [])
    library.revert(library.activity()[0].id)
    library.undo(library.history()[-1])
    assert texts(library) == ["[forgotten] said", "ask [forgotten]", "more", "one"]


def test_a_patch_that_cuts_the_text_in_two_goes(library, notes, left_of):
    """The deleted line starts like the next, so the changed bytes end with the start of the key."""
    path = notes(f"- {KEY[:40]}!\n- {KEY}\n")
    library.edit(next(r for r in library.search("") if r.text == KEY), text=KEY[:100] + " cut")
    library.undo()
    path.write_text(f"- {KEY}\n")
    library.stores()
    assert forget(library, KEY) == []
    assert left_of(KEY[41:]) == []


def test_a_file_that_was_replaced_as_a_whole_keeps_no_part(library, notes, left_of):
    path = notes("- Ask Zoë\n", "utf-16")
    library.snapshot("before")
    path.write_bytes(f"- Ask Z{NAME}ë\n".encode("utf-16"))
    library.apply(library.restore_snapshot("before", whole=True))
    assert (forget(library, f"Ask Z{NAME}"), left_of(NAME)) == ([], [])


def test_escapes_at_any_depth_and_fields_that_are_not_shown(library, home, left_of):
    said = f'Ask "{NAME}" in C:\\Örebro/x'
    nested = json.dumps({"tool": json.dumps({"out": json.dumps([said]).replace("/", "\\/").replace("00f6", "00F6")})})
    run(deepcrew_file(home / ".deepcrew/m.json").store("call", nested))
    run(deepcrew_file(home / ".deepcrew/m.json").store("cut", "It said " + nested[:-3]))
    agents_session(home / "talk.db", "s", [{"role": "user", "content": "hi " * 2000, "note": said}])
    library.add(home)
    library.snapshot("before")
    assert (forget(library, said), left_of(NAME)) == ([], [])
    stored = run(deepcrew_file(home / ".deepcrew/m.json").retrieve("call"))
    assert json.loads(json.loads(json.loads(stored)["tool"])["out"]) == ["[forgotten]"]
    assert agents_session(home / "talk.db", "s")[0]["note"] == "[forgotten]"


def test_a_wrapped_a_clipped_and_a_look_alike_spelling_go_and_other_texts_stay(library, notes):
    path = notes(
        "- The gap is 3.9\n  \u212b in my sample\n- Said “The gap is 3.9 Å in…”\n- The gap is 3.9 Å in yours\n"
    )
    assert forget(library, "The gap is 3.9 Å in my sample") == []
    assert path.read_text(encoding="utf-8") == "- [forgotten]\n- Said “[forgotten]…”\n- The gap is 3.9 Å in yours\n"


def test_a_text_of_several_notes_goes(library, notes, left_of):
    secret = f"{KEY[:50]}\n\n{KEY[50:100]}\n\n{KEY[100:]}"
    path = notes("Start\n")
    path.write_text(f"Start\n\nKey: {secret}\n\nEnd\n")
    library.delete(one(library, "End"))
    assert (forget(library, secret), left_of(KEY)) == ([], [])


def test_tags_comments_settings_kept_writes_and_the_log(library, workspace, notes, left_of):
    notes("- one\n")
    record = one(library, "one")
    library.tag(record, add=[f"by {NAME}", KEY])
    library.tag(record, add="fine", comment=f"From {NAME}: {KEY}")
    workspace.settings.set_redacted_words([NAME])
    kept = keep_file(workspace.home, "notes.md", f"- by {NAME}\n- half of {KEY[:70]}".encode("cp1252"))
    (workspace.home / "memdesk.log").write_text(f"Edit “{KEY[:12]}…” failed", encoding="utf-8")
    assert (forget(library, NAME), forget(library, KEY), left_of(NAME), left_of(KEY)) == ([], [], [], [])
    record = one(library, "one")
    assert (record.tags, record.comment) == (("fine",), "From [forgotten]: [forgotten]")
    assert (workspace.home / kept).read_bytes() == b"- by [forgotten]\n- half of "
    library.undo()
    record = one(library, "one")
    assert (record.tags, record.comment, len(library.history())) == ((), "", 2)


def test_a_line_that_is_no_record_is_changed(library, sample, left_of):
    path = sample("mcp-memory") / "memory.jsonl"
    path.write_bytes(path.read_bytes() + b'\n{"cut off": ' + json.dumps(NAME).encode() + b"\n")
    library.add(path)
    assert (forget(library, NAME), left_of(NAME)) == ([], [])


def test_a_packed_transcript_is_named_and_its_kept_copy_is_changed(library, home, left_of):
    line = json.dumps({"type": "compacted", "payload": {"message": f"Asked {NAME}"}})
    path = home / "rollout-2026-11-04T14-00-00-a.jsonl.zst"
    path.write_bytes(zstandard.packed(f"{line}\n".encode()))
    library.add(home)
    library.pin(one(library, "Asked"))
    library.snapshot("before")
    copy, original = forget(library, NAME)
    assert ("pinned session's copy" in copy, original.startswith(f"{path} still holds it")) == (True, True)
    library.stores()
    path.unlink()
    assert (forget(library, NAME), left_of(NAME), texts(library)) == ([], [], ["Asked [forgotten]"])


def test_a_text_that_a_page_of_another_table_cuts_in_two_is_named(library, home):
    agents_session(path := home / "talk.db", "s", [{"role": "user", "content": "hi"}])
    sql(path, "CREATE TABLE other (text)")
    sql(path, "INSERT INTO other VALUES (?)", long := KEY * 30 + "!")
    library.add(path)
    assert long.encode() not in path.read_bytes()
    (left,) = forget(library, long)
    assert left.startswith(f"{path} still holds it")


def test_a_path_that_holds_it_is_named_and_costs_no_history(library, home):
    (path := home / "Bluefin.md").write_text("- one\n- two\n")
    library.add(path)
    library.delete(one(library, "two"))
    assert ["path" in place for place in forget(library, "Bluefin")] == [True, True]
    library.undo()
    assert path.read_text() == "- one\n- two\n"


@pytest.mark.parametrize(
    ("codec", "name"),
    [
        ("cp1251", "Иванов Пётр"),
        ("koi8-r", "Иванов Пётр"),
        ("cp1250", "Jiří Dvořák"),
        ("cp932", "山田太郎"),
        ("gb18030", "欧阳建国"),
    ],
)
def test_a_name_goes_from_a_file_in_an_older_code_page(library, notes, codec, name):
    path = notes(f"# People\n- Ask {name} first\n- other\n", codec)
    library.snapshot("before")
    assert forget(library, name) == []
    assert path.read_bytes() == b"# People\n- Ask [forgotten] first\n- other\n"
    with zipfile.ZipFile(library.save_snapshot("before", path.parent / "saved.zip")) as snapshot:
        assert not any(name.encode(codec) in snapshot.read(member) for member in snapshot.namelist())


def test_a_korean_name_goes_or_its_file_is_named(library, notes):
    path = notes("- Ask 남궁민수 first\n", "cp949")
    is_named = any(f"{path} still holds it" in place for place in forget(library, "남궁민수"))
    assert is_named == ("남궁민수".encode("cp949") in path.read_bytes())


def test_a_name_in_a_code_page_that_cannot_be_replaced_is_named(library, notes):
    path = notes("# " + "Café " * 20 + "\n")
    path.write_bytes(path.read_bytes() + "- Иванов Пётр\n".encode("cp1251"))
    assert any(f"{path} still holds it" in place for place in forget(library, "Иванов Пётр"))


@pytest.mark.parametrize("wrap", ["\n> ", "\r\n>", "\n> > "])
def test_a_name_goes_that_is_wrapped_inside_a_quotation(library, notes, left_of, wrap):
    notes(f"# People\n> Ask Maria{wrap}Gonzalez now\n\n- other\n")
    library.snapshot("before")
    library.delete(one(library, "other"))
    library.edit(record := one(library, "Gonzalez"), text=record.text + " and later")
    assert (forget(library, "Maria Gonzalez"), left_of("Gonzalez")) == ([], [])


def test_a_greater_than_sign_within_a_line_is_no_wrap(library, notes):
    path = notes("- Maria > Gonzalez\n")
    forget(library, "Maria Gonzalez")
    assert path.read_text() == "- Maria > Gonzalez\n"


def test_what_is_forgotten_is_in_no_file(library, home):
    facts.add_lab(library, home)
    library.snapshot("before")
    library.delete(one(library, "login store:facts.db"))
    assert forget(library, facts.KEY) == []
    with zipfile.ZipFile(library.save_snapshot("before", home / "saved.zip")) as snapshot:
        assert facts.KEY.encode() not in b"".join(map(snapshot.read, snapshot.namelist()))
    files = [path for folder in (home, own_home(None)) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if facts.KEY[13:].lower().encode() in path.read_bytes().lower()] == []
    with Library() as again:
        assert len(again.search("login")) == 6


def test_forgetting_twice_in_a_row_and_a_snapshots_name(library, home):
    stored = facts.facts_in(home / "facts.db", ["On Bluefin", "On Redfin"])
    library.add(home / "facts.db")
    library.snapshot("Before Redfin")
    assert [forget(library, text) for text in ("Bluefin", "Redfin")] == [[], []]
    assert (stored(), library.snapshots()[0].name) == (["On [forgotten]"] * 2, "Before [forgotten]")


def test_forgetting_clears_the_history_also_where_an_open_index_cannot_be_deleted(library, home, monkeypatch):
    def as_on_windows(path, missing_ok=False):
        if path.name == "index.db":
            raise PermissionError(13, "In use")
        unlink(path, missing_ok)

    (home / "n.md").write_text("- one\n")
    library.add(home / "n.md")
    library.edit(one(library, "one"), text="pw swordfish")
    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", as_on_windows)
    (left,) = forget(library, "swordfish")
    assert ("delete index.db" in left, library.history()) == (True, [])
