"""A large store is parsed only where it changed, and the index still ends up as a fresh one would."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product
from types import SimpleNamespace

import chardet
import pytest

from memdesk import Library
from memdesk.formats.document import Document
from memdesk.index import comparing, updating
from memdesk.index.lookup import collections_of, members
from memdesk.model.errors import CancelledError
from memdesk.workspace.workspace import Workspace
from tests.support.helpers import texts

SIZE = 3000


def entry(number, text=None):
    fields = {"memory_id": f"m{number}", "session_id": f"s{number // 700}", "user_id": "u", "role": "user"}
    return fields | {"content": text or f"line {number}", "message_data": None, "created_at": number, "updated_at": 0}


def write_lines(folder, entries):
    (folder / "u.jsonl").write_text("".join(json.dumps(each) + "\n" for each in entries.values()), encoding="utf-8")


def write_members(folder, entries):
    cache = {e["memory_id"]: {"formula": e["memory_id"], "properties": {"n": e["content"]}} for e in entries.values()}
    (folder / "discoveries.json").write_text(json.dumps(cache, indent=2), encoding="utf-8")


def write_rows(folder, entries):
    columns = list(entry(0))
    with closing(sqlite3.connect(folder / "m.db")) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS session_entries ({', '.join(columns)})")
        database.execute("DELETE FROM session_entries")
        database.executemany(
            f"INSERT INTO session_entries (rowid, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})",
            [(number, *each.values()) for number, each in entries.items()],
        )


every_medium = pytest.mark.parametrize("write", [write_lines, write_members, write_rows])


def view(library, own=None):
    """A fresh index has not seen any record arrive, so those times are left out."""
    records = {r.id: replace(r, time=None) if r.time_source == "arrival" else r for r in library.search("", 0)}
    with closing(Workspace(own)) as workspace:
        groups = workspace.index.rows(
            "SELECT id, size, iif(shape = 'records', 0, epoch), preview FROM collections ORDER BY id"
        )
        groups += workspace.index.rows(
            "SELECT name, type, unit, size FROM tallies JOIN variants ON id = variant ORDER BY 1, 2, 3"
        )
    return records, [tuple(group) for group in groups]


def fresh_view(folder, own):
    with Library(own) as other:
        other.add(folder)
        return view(other, own)


@pytest.mark.slow
@every_medium
def test_any_changes_leave_the_index_as_a_fresh_one(library, home, tmp_path, write):
    choose, entries = random.Random(0), {number: entry(number) for number in range(1500)}
    for turn in range(6):
        write(home, entries)
        library.add(home)
        assert view(library) == fresh_view(home, tmp_path / f"fresh{turn}")
        start = choose.choice(list(entries))
        entries = {n: each for n, each in entries.items() if not start <= n < start + choose.choice([1, 800])}
        number = choose.choice(list(entries))
        entries[number] = entry(number, f"edit {turn}")
        entries[5000 + turn] = entries.pop(choose.choice(list(entries)))
        entries[9000 + turn] = entry(9000 + turn)


@pytest.mark.slow
@every_medium
def test_only_the_changed_pieces_are_parsed(library, home, write, monkeypatch):
    entries = {number: entry(number) for number in range(SIZE * 2)}
    write(home, entries)
    library.add(home)
    write(home, entries | {5: entry(5, "line X"), 10**4: entry(10**4, "appended")})
    made, make = [], Document.record
    monkeypatch.setattr(Document, "record", lambda *a, **k: made.append(1) or make(*a, **k))
    assert len(library.search('appended OR "line X"')) == 2
    assert 0 < len(made) < SIZE / 2
    assert sorted(revision.step.action for revision in library.activity()) == ["added", "edited"]


def test_a_line_that_repeats_an_id_far_away_is_a_record_of_its_own(library, home):
    entries = {number: entry(number) for number in range(SIZE)}
    write_lines(home, entries)
    library.add(home)
    write_lines(home, entries | {SIZE: entry(0, "repeat")})
    assert len(library.search("", 0)) == SIZE + 1
    write_lines(home, entries)
    assert len(library.search("", 0)) == SIZE


@pytest.mark.slow
@every_medium
def test_indexing_that_was_cancelled_keeps_what_it_had_and_goes_on(library, workspace, home, tmp_path, write):
    def cancel(progress):
        if progress.landed:
            raise CancelledError

    entries = {number: entry(number) for number in range(SIZE * 2)}
    write(home, entries)
    with Library(_report=cancel) as cancelled, pytest.raises(CancelledError):
        cancelled.add(home)
    assert 0 < workspace.catalog.stores()[0].records < SIZE * 2
    del entries[1]
    write(home, entries)
    assert view(library) == fresh_view(home, tmp_path / "fresh")


@pytest.mark.slow
@pytest.mark.parametrize("write", [write_lines, write_rows])
def test_what_is_added_while_a_large_store_is_checked_shows_at_once_and_stays(
    library, workspace, home, tmp_path, write, monkeypatch
):
    monkeypatch.setattr(comparing, "LARGE", 1)
    monkeypatch.setattr(comparing, "_LOOK_EVERY", 0)
    monkeypatch.setattr(comparing, "_LOOK_SHARE", float("inf"))
    entries, seen = {number: entry(number) for number in range(SIZE)}, []
    write(home, entries)
    library.add(home)

    def add_more(progress):
        if progress.landed:
            seen.append(workspace.catalog.stores()[0].records - SIZE)
        if progress.total > 1 and len(entries) == SIZE + 1:
            entries[SIZE + 1] = entry(SIZE + 1)
            write(home, entries)

    entries |= {SIZE: entry(SIZE), 0: entry(0, "old edit")}
    write(home, entries)
    with Library(_report=add_more) as watching:
        watching.stores()
    assert (seen[0], seen[-1]) == (1, 2)
    assert view(library) == fresh_view(home, tmp_path / "fresh")
    assert sorted(revision.step.action for revision in library.activity()) == ["added", "added", "edited"]


def accented_lines(count):
    return [json.dumps(entry(number, f"Ångström {number}"), ensure_ascii=False) + "\n" for number in range(count)]


def test_only_the_changed_lines_are_examined_for_their_encoding(library, home, monkeypatch):
    lines = accented_lines(SIZE)
    (path := home / "u.jsonl").write_text("".join(lines), "utf-8")
    library.add(home)
    examined, detect = [], chardet.detect
    monkeypatch.setattr(
        chardet, "detect", lambda data, **options: examined.append(len(data)) or detect(data, **options)
    )
    path.write_text("".join([lines[0].replace("Ångström", "Müller"), *lines[1:]]), "utf-8")
    assert texts(library, "Müller") == ["Müller 0"]
    assert 0 < sum(examined) < path.stat().st_size / 2


def test_a_file_of_lines_that_changes_its_encoding_reads_as_it_would_at_first(library, home, tmp_path):
    plain, accented = (
        "".join(json.dumps(entry(-number)) + "\n" for number in range(1, 500)),
        "".join(accented_lines(500)),
    )
    stray = b'{"memory_id": "x", "session_id": "s", "content": "\x81\x8d"}\n'
    versions = [
        plain.encode(),
        (plain + accented).encode("cp1252"),
        (plain + accented + plain[: plain.index("\n") + 1].replace("m-1", "new")).encode("cp1252"),
        (plain + accented).encode(),
        stray + (plain + accented).encode(),
        stray + (plain + accented).encode()[: -len(accented_lines(500)[-1].encode())],
        (plain + accented).encode("utf-16"),
        (plain + accented).encode(),
    ]
    for turn, data in enumerate(versions):
        (home / "u.jsonl").write_bytes(data)
        library.add(home)
        with Library(tmp_path / f"fresh{turn}") as fresh:
            fresh.add(home)
            assert (sorted(texts(library)), library.problems()) == (sorted(texts(fresh)), fresh.problems())


def test_any_part_of_a_session_is_that_slice_of_it(library, workspace, home):
    write_lines(home, {number: entry(number) for number in range(9)})
    library.add(home)
    (session,) = collections_of(workspace.index, str(home / "u.jsonl"))
    whole = members(workspace.index, session.id)
    assert [record.text for record in whole] == [f"line {number}" for number in range(9)]
    for offset, limit in product(range(11), repeat=2):
        assert members(workspace.index, session.id, offset=offset, limit=limit) == whole[offset : offset + limit]


def test_a_huge_row_at_the_end_of_a_large_store_has_landed_before_the_rest_is_compared(library, home, monkeypatch):
    monkeypatch.setattr(comparing, "LARGE", 1)
    monkeypatch.setattr(updating, "BATCH_WEIGHT", 1000)
    entries = {number: entry(number) for number in range(10)}
    write_rows(home, entries)
    library.add(home)

    def land_only_when_waited_for(_, work, *arguments):
        return SimpleNamespace(result=partial(work, *arguments))

    monkeypatch.setattr(updating.ThreadPoolExecutor, "submit", land_only_when_waited_for)
    write_rows(home, entries | {10: entry(10, "huge " * 1000)})
    assert len(library.search("huge")) == 1
