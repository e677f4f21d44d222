"""Starting a new history when the old one is lost, from what the other files in Memdesk's folder hold."""

from __future__ import annotations

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection, column, table
from sqlalchemy.dialects.sqlite import insert

from memdesk.frameworks.all import registry
from memdesk.history import notices
from memdesk.history.statements import execute_many
from memdesk.history.tables import CHANGES, SOURCES, TAGS
from memdesk.model.records import PINNED, digest
from memdesk.model.stores import Source
from memdesk.model.values import object_in
from memdesk.storage.databases.sqlite import file_uri

# Memdesk makes these only once it has a history.
_SIGNS_OF_USE = ("index.db", "snapshots", "pinned", "Kept sessions", "kept")


def was_used(home: Path) -> bool:
    return any((home / name).exists() for name in _SIGNS_OF_USE)


def remove_leftovers(path: Path) -> None:
    """Remove the files of an empty or missing history.

    Its write-ahead log may hold the last changes, and SQLite would delete it, so it is moved to the notices' folder.
    """
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size:
        log.rename(notices.new_path(path.parent, f"-{log.name}{notices.DAMAGED_VALUES}"))
    # The new one is another file, so that a Memdesk which still has the old one open cannot write into it.
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def restore_after_loss(connection: Connection, home: Path, what_happened: str) -> None:
    """Put the sources and the pins into a new history, and tell the user.

    Call it in the transaction that makes the tables, since the index drops every store that belongs to no source.
    """
    count = restore_sources(connection, home)
    # Without its pins, the copy of a session would be deleted.
    pins = [pin for about in home.glob("pinned/*/about.json") for pin in _pins_in(about)]
    execute_many(connection, insert(TAGS).on_conflict_do_nothing(), [{"record": pin, "tag": PINNED} for pin in pins])
    # The index remembers change numbers, and would take a new change with an old number for another process's.
    counters = table("sqlite_sequence", column("name"), column("seq"))
    for (last,) in _ask_index(home, "SELECT coalesce(max(explained), 0) FROM stores"):
        connection.execute(insert(counters).values(name=CHANGES.name, seq=last))
    sources = f"Sources taken back from the index: {count:,}" if count else "Add your sources again"
    notices.add_notice(
        home,
        f"the history {home / 'history.db'} {what_happened}, so Memdesk started a new one. {sources}. No store was "
        "touched, but earlier changes, tags and settings are gone. If you have a backup, close Memdesk and put it in "
        "that place",
    )


def _pins_in(about: Path) -> list[str]:
    """The pins in the file that describes a pinned session's copy. A file that cannot be read has none."""
    try:
        described = object_in(about.read_text("utf-8-sig", "replace")) or {}
    except OSError:
        return []
    return [pin for pin in described.get("pins", []) if isinstance(pin, str)]


def restore_sources(connection: Connection, home: Path) -> int:
    """Add the sources that the index knows of, and the folder of kept sessions. Returns how many were missing."""
    sources = _indexed_sources(home)
    if (kept := home.resolve() / "Kept sessions").is_dir():
        sources.append(Source(str(kept)))
    if not sources:
        return 0
    rows = [{"location": source.location, "format": source.format} for source in sources]
    return connection.execute(insert(SOURCES).on_conflict_do_nothing(), rows).rowcount


def _indexed_sources(home: Path) -> list[Source]:
    # A folder's version ends in a digest of the format that it was added as.
    by_ending = {digest(name, *registry)[:6]: name for name in registry}
    sql = """SELECT source, seen.version, format FROM seen LEFT JOIN stores ON location = path
             WHERE path = source ORDER BY source"""
    return [Source(source, name or by_ending.get(version[-6:])) for source, version, name in _ask_index(home, sql)]


def _ask_index(home: Path, sql: str) -> list[tuple[str, ...]]:
    """Query the index with SQL text through the driver. An index that cannot answer gives no rows.

    It may be damaged or of another version, and opening it in the usual way would then replace it.
    """
    uri = file_uri((home / "index.db").absolute()) + "?mode=rw"
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(sqlite3.connect(uri, uri=True, timeout=30)) as index:
        return index.execute(sql).fetchall()
    return []
