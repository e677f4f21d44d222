"""Deleting the index while others have it open, which Windows refuses. Elsewhere these tests force that rule."""

import subprocess
import sys
import threading
from contextlib import closing

import pytest

from memdesk import Library
from memdesk.index.cache_file import CacheFile
from memdesk.index.database import IndexResetError
from memdesk.storage.databases.sqlite import open_own_engine
from tests.support.helpers import ROOT, files_in, forget, sql, texts, write_files
from tests.support.platforms import pin_open_files

OTHER = """
import sys, pytest, memdesk
from tests.support.platforms import pin_open_files
pin_open_files(pytest.MonkeyPatch())
with memdesk.Library() as library:
    for query in sys.stdin:
        print(len(library.search(query.strip())), flush=True)
"""


@pytest.fixture(autouse=True)
def notes(monkeypatch, home):
    pin_open_files(monkeypatch)
    write_files(home, {"notes.md": "- the code is Bluefin\n- anneal at 600 K\n"})
    with Library() as library:
        library.add(home / "notes.md")


@pytest.fixture
def hits_elsewhere():
    """Counts a query's hits in a second process, which keeps the index open and is idle in between."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", OTHER], cwd=ROOT, **pipes) as other:

        def count(query):
            print(query, file=other.stdin, flush=True)
            return int(other.stdout.readline())

        assert count("Bluefin") == 1
        yield count


@pytest.mark.slow
def test_forget_clears_the_index_that_another_process_has_open(library, hits_elsewhere, tmp_path):
    assert forget(library, "Bluefin") == []
    assert not any(b"bluefin" in data.lower() for data, _ in files_in(tmp_path / "memdesk").values())
    assert (hits_elsewhere("Bluefin"), hits_elsewhere("anneal")) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["DROP TABLE records", "PRAGMA user_version = 1"])
def test_an_index_that_another_process_has_open_is_renewed(hits_elsewhere, tmp_path, damage):
    sql(tmp_path / "memdesk/index.db", damage)
    with Library() as library:
        assert texts(library, "anneal") == ["anneal at 600 K"]
    assert hits_elsewhere("anneal") == 1


def test_a_transaction_that_is_under_way_ends_first(library, workspace, tmp_path):
    with workspace.index.writing():
        (discarding := threading.Thread(target=library._workspace.index.discard)).start()
        assert workspace.index._file._opened.is_closed.wait(60)
        assert workspace.index.rows("SELECT count(*) FROM state") == [(1,)]
    discarding.join()
    assert not (tmp_path / "memdesk/index.db").exists()


def test_damage_that_is_met_inside_a_reading_is_cleared_after_it(workspace):
    with pytest.raises(IndexResetError), workspace.index.reading():
        workspace.index.rows("SELECT * FROM a_lost_table")
    assert not workspace.index.path.exists()


def test_the_marker_of_a_killed_process_is_cleared(library, tmp_path):
    (marker := tmp_path / "memdesk/index.close").touch()
    assert (len(texts(library)), marker.exists()) == (2, False)


def test_forget_deletes_the_vectors_that_another_has_open(library, tmp_path):
    path = tmp_path / "memdesk/vectors-model.db"
    with closing(CacheFile(path)) as file:
        with file.using(lambda: open_own_engine(path, synchronous="NORMAL")) as opened:
            opened.engine.connect().close()  # it stays open in the pool
        assert (forget(library, "Bluefin"), path.exists()) == ([], False)
