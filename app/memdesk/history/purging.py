"""Removing every trace of a text from the history. A change that holds it can then no longer be undone."""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Iterable

from memdesk.history.database import HistoryDatabase
from memdesk.storage.sqlite import driver


def purge(database: HistoryDatabase, spellings: Iterable[bytes], text: str, stand_in: str) -> None:
    def holds(data: bytes) -> bool:
        return any(spelling in data for spelling in spellings)

    def packed_holds(packed: bytes) -> bool:
        plain = zlib.decompress(packed)
        coded = re.findall(rb'"(?:bytes|blob)":"([A-Za-z0-9+/=]*)"', plain)
        return holds(plain) or any(holds(base64.b64decode(each)) for each in coded)

    with database.writing() as connection:
        raw = driver(connection)
        raw.create_function("holds", 1, packed_holds)
        sql = "SELECT change FROM revisions WHERE holds(records) UNION SELECT change FROM parts WHERE holds(patch)"
        changes = json.dumps([change for (change,) in raw.execute(sql) if change])
        for table, column in (("parts", "change"), ("revisions", "change"), ("watches", "change"), ("changes", "id")):
            raw.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", (changes,))
        raw.execute("UPDATE changes SET undoes = NULL WHERE undoes NOT IN (SELECT id FROM changes)")
        for table, column in (
            ("revisions", "records"),
            ("watches", "versions"),
            ("drafts", "draft"),
            ("evidence", "value"),
        ):
            raw.execute(f"DELETE FROM {table} WHERE holds({column})")
        for table, column in (
            ("changes", "summary"),
            ("comments", "text"),
            ("settings", "value"),
            ("watches", "reason"),
        ):
            raw.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (text, stand_in))
        raw.execute("DELETE FROM tags WHERE instr(tag, ?)", (text.lower(),))
    with database.reading() as connection:
        driver(connection).execute("VACUUM")
    database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
