"""The real SQLite 3.34, which this process has loaded, and 3.33."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.helpers import PROGRAM, sql

REFUSAL = "Memdesk needs SQLite 3.34 or newer, but this Python has 3.33.0"


@pytest.fixture
def too_old(monkeypatch):
    """Every process that starts from now on has SQLite 3.33."""
    monkeypatch.setenv("LD_PRELOAD", str(Path(sys.prefix, "sqlite-3.33/preload.so")))


def test_these_tests_run_on_the_oldest_sqlite():
    assert sqlite3.sqlite_version == "3.34.0"


@pytest.mark.parametrize("arguments", [["add", "."], ["watch"], ["mcp", "."]], ids=" ".join)
def test_a_command_refuses_an_older_one_in_one_line(too_old, home, arguments):
    done = subprocess.run([PROGRAM, *arguments], cwd=home, input="", capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, REFUSAL in line) == (1, True)
    assert not Path(os.environ["MEMDESK_HOME"], "history.db").exists()


@pytest.mark.parametrize("is_demo", [False, True])
def test_the_window_refuses_an_older_one(too_old, open_window, qtbot, is_demo):
    window = open_window(is_demo=is_demo)
    qtbot.waitUntil(lambda: REFUSAL in window.trouble.hint.text() and not window.client.writes.busy, timeout=60_000)
    assert window.trouble.hint.isVisible()


def test_a_store_with_strict_tables_is_not_called_damaged(crystalyse, library):
    path = next(crystalyse.glob("sessions/*.db"))
    sql(path, "CREATE TABLE newer (x TEXT)")
    with closing(sqlite3.connect(path)) as database:  # as a newer SQLite would have written it
        database.executescript(
            "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = sql || ' STRICT' WHERE name = 'newer'"
        )
    (problem,) = [store.problem for store in library.stores() if store.problem]
    assert "has STRICT tables, which need SQLite 3.37 or newer; this Python has 3.34.0" in problem
