"""Starting a new history where the old one has gone, with what the rest of Memdesk's folder still knows."""

from __future__ import annotations

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from memdesk.formats.loading import settings_in
from memdesk.frameworks.all import all_formats
from memdesk.history import notices
from memdesk.model.records import PINNED, digest
from memdesk.model.stores import Source
from memdesk.storage.databases.sqlite import file_uri

# Memdesk makes these only once it has a history.
_SIGNS_OF_USE = ("index.db", "snapshots", "pinned", "Kept sessions", "kept")


def was_used(home: Path) -> bool:
    return any((home / name).exists() for name in _SIGNS_OF_USE)


def clear_the_way(path: Path) -> None:
    """For an empty or missing history. SQLite would delete its log, which may hold the last changes."""
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size:
        log.rename(notices.new_path(path.parent, f"-{log.name}{notices.DAMAGED_VALUES}"))
    # The new one is another file, so that a Memdesk which still has the old one open cannot write into it.
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def refill(database: sqlite3.Connection, home: Path, fate: str) -> None:
    """In the transaction that makes the tables, since the index drops every store that no source leads to."""
    count = restore_sources(database, home)
    for about in home.glob("pinned/*/about.json"):  # without its pins, a session's copy would be deleted
        pins = settings_in(about).get("pins", [])
        database.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(pin, PINNED) for pin in pins])
    # The index remembers change numbers, and would take a new change with an old number for another process's.
    for (last,) in _ask_index(home, "SELECT coalesce(max(explained), 0) FROM stores"):
        database.execute("INSERT INTO sqlite_sequence VALUES ('changes', ?)", (last,))
    sources = f"Sources taken back from the index: {count:,}" if count else "Add your sources again"
    notices.add_notice(
        home,
        f"the history {home / 'history.db'} {fate}, so Memdesk started a new one. {sources}. No store was touched, "
        "but earlier changes, tags and settings are gone. If you have a backup, close Memdesk and put it in that place",
    )


def restore_sources(database: sqlite3.Connection, home: Path) -> int:
    """Returns how many it added."""
    sources = _indexed_sources(home)
    if (kept := home.resolve() / "Kept sessions").is_dir():
        sources.append(Source(str(kept)))
    rows = [(source.location, source.format) for source in sources]
    return max(0, database.executemany("INSERT OR IGNORE INTO sources VALUES (?, ?)", rows).rowcount)


def _indexed_sources(home: Path) -> list[Source]:
    # A folder's version ends in a digest of the format that it was added as.
    by_ending = {digest(name, *all_formats())[:6]: name for name in all_formats()}
    sql = """SELECT source, seen.version, format FROM seen LEFT JOIN stores ON location = path
             WHERE path = source ORDER BY source"""
    return [Source(source, name or by_ending.get(version[-6:])) for source, version, name in _ask_index(home, sql)]


def _ask_index(home: Path, sql: str) -> list[tuple[str, ...]]:
    """Directly, since opening it in the usual way would replace one of another version."""
    uri = file_uri((home / "index.db").absolute()) + "?mode=rw"
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(sqlite3.connect(uri, uri=True, timeout=30)) as index:
        return index.execute(sql).fetchall()
    return []
