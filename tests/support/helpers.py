import json
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("memdesk")
ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples"


def one(library, query):
    (record,) = library.search(query)
    return record


def texts(library, query=""):
    return sorted(record.text for record in library.search(query, 0))


def forget(library, text):
    """Forget a text, and return the sentences that say where it is left."""
    from memdesk import NotForgottenError

    try:
        library.apply(library.forget(text))
    except NotForgottenError as error:
        return error.places
    return []


def store_at(library, path):
    return next(store for store in library.stores() if store.location == str(path))


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def rows_of(path):
    """Every row of every table, with its number. SQLite's own counter only ever goes up, so it is left out."""
    tables = sql(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'")
    return {name: sql(path, f'SELECT rowid, * FROM "{name}" ORDER BY rowid') for (name,) in tables}


def files_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*") if path.is_file()}


def write_files(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def change_json(path, change):
    """Rewrite a JSON file in place, as an agent would."""
    value = json.loads(path.read_text(encoding="utf-8"))
    change(value)
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False), encoding="utf-8")


def wait_until(condition, patience=90):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def in_second_process(code, *arguments):
    """Run code, with the frameworks at hand, as a separate program. Returns what it printed."""
    command = [sys.executable, "-W", "ignore", "-c", "from tests.support.frameworks import *\n" + code]
    done = subprocess.run([*command, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
