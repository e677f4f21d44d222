import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

from memdesk.storage.databases.sqlite import file_uri


def test_sqlite_takes_the_uri_of_a_windows_share(tmp_path):
    share = PureWindowsPath(f"/{tmp_path}/a #1.db")
    with closing(sqlite3.connect(file_uri(share), uri=True)) as database:
        database.execute("CREATE TABLE t (x)")
    assert (share.drive[:2], (tmp_path / "a #1.db").exists()) == ("\\\\", True)
