import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from memdesk import Library, MemdeskError
from memdesk.storage.databases.sqlite import file_uri
from tests.support.platforms import not_on_windows


@not_on_windows("has a POSIX path stand for a share")
def test_sqlite_takes_the_uri_of_a_windows_share(tmp_path):
    share = PureWindowsPath(f"/{tmp_path}/a #1.db")
    with closing(sqlite3.connect(file_uri(share), uri=True)) as database:
        database.execute("CREATE TABLE t (x)")
    assert (share.drive[:2], (tmp_path / "a #1.db").exists()) == ("\\\\", True)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"C:\lab\50% ?.db"), "file:///C:/lab/50%25%20%3F.db"),
        (PurePosixPath("/lab/Å#.db"), "file:///lab/%C3%85%23.db"),
    ],
)
def test_a_uri_escapes_what_sqlite_would_read_as_syntax(path, uri):
    assert file_uri(path) == uri


def test_an_older_sqlite_is_refused_before_any_data_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 33, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.33.0")
    with pytest.raises(MemdeskError, match=r"needs SQLite 3\.34 or newer, but this Python has 3\.33\.0"):
        Library()
    assert not (tmp_path / "memdesk").exists()


@pytest.mark.parametrize(("part", "function"), [("FTS5", "fts5_source_id"), ("JSON", "json")])
def test_a_build_without_a_part_that_we_need_is_refused(monkeypatch, part, function):
    database = sqlite3.connect(":memory:")
    database.set_authorizer(lambda _action, _table, name, *_: sqlite3.SQLITE_DENY * (name == function))
    monkeypatch.setattr(sqlite3, "connect", lambda _: database)
    with pytest.raises(MemdeskError, match=f"needs SQLite with {part}"):
        Library()
