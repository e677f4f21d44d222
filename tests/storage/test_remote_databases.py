"""SQLite on a mount that shares no locks with the agent's machine."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.storage.databases import remote_database
from memdesk.storage.files import mounts
from tests.support.frameworks import agents_session
from tests.support.helpers import files_in, one, sql, store_at, texts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="mounts are read from /proc")
ADD = """INSERT INTO agent_messages (session_id, message_data) VALUES ('chat', '{"role": "user", "content": "%s"}')"""
# An agent whose locks we cannot see, as on another machine: this one takes none.
AGENT = """
import sqlite3, sys
database = sqlite3.connect(f"file:{sys.argv[1]}?vfs=unix-none", uri=True, isolation_level=None)
database.execute("PRAGMA locking_mode=EXCLUSIVE")
for statement in sys.stdin:
    database.execute(statement)
    print(flush=True)
database.close()
"""


@pytest.fixture
def path(home, tmp_path, monkeypatch):
    (tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nlab:/x {home} fuse.sshfs rw 0 0\n", encoding="utf-8")
    monkeypatch.setattr(mounts, "MOUNTS", tmp_path / "mounts")
    agents_session(home / "chat.db", "chat", [{"role": "user", "content": "first"}])
    return home / "chat.db"


@pytest.fixture
def agent(path):
    command = [sys.executable, "-c", AGENT, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def execute(statement):
            print(statement, file=process.stdin, flush=True)
            assert process.stdout.readline()

        yield execute


def test_a_live_log_is_shown_and_exported_and_never_touched(library, path, agent, home, tmp_path):
    agent(ADD % "second")
    before = files_in(home)
    library.add(home)
    assert texts(library) == ["first", "second"]
    assert "WAL mode on a remote mount" in store_at(library, path).read_only
    with pytest.raises(StoreError, match="WAL mode on a remote mount"):
        library.edit(one(library, "first"), text="edited")
    library.export(tmp_path / "out.zip")
    (copy,) = library.restore(tmp_path / "out.zip", tmp_path / "copy")
    assert sql(copy, "SELECT count(*) FROM agent_messages") == [(2,)]
    assert files_in(home) == before
    agent(ADD % "third")
    assert texts(library) == ["first", "second", "third"]


def test_without_a_log_it_is_read_only_too_and_no_log_is_made(library, path, home):
    before = files_in(home)
    library.add(home)
    with pytest.raises(StoreError, match="WAL mode on a remote mount"):
        library.delete(one(library, "first"))
    assert files_in(home) == before


def test_a_copy_is_made_again_if_the_log_was_started_anew_under_it(library, path, agent, monkeypatch):
    agent(ADD % "second")
    library.add(path)
    statements = ["PRAGMA wal_checkpoint(TRUNCATE)"]
    copy = shutil.copyfile

    def copy_and_checkpoint(source, target):
        copy(source, target)
        if Path(source) == path and statements:
            agent(statements.pop())

    agent(ADD % "third")
    monkeypatch.setattr(remote_database.shutil, "copyfile", copy_and_checkpoint)
    assert texts(library) == ["first", "second", "third"]
    assert not statements


def test_a_database_with_a_journal_is_written_but_not_over_a_write_under_way(library, path):
    sql(path, "PRAGMA journal_mode=DELETE")
    library.add(path)
    library.edit(one(library, "first"), text="edited")
    record = one(library, "edited")
    with closing(sqlite3.connect(f"file:{path}?vfs=unix-none", uri=True)) as agent:
        agent.execute(ADD % "second")
        with pytest.raises(StoreBusyError, match="being written"):
            library.edit(record, text="again")
        agent.commit()
    assert texts(library) == ["edited", "second"]
