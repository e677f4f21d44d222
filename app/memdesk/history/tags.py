"""The user's tags and comments, which follow a record to its successor, and the findings that they dismissed."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence

from memdesk.history.database import HistoryDatabase
from memdesk.model.review import Annotation


class Tags:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def set(self, records: Sequence[str], tag: str, wanted: bool) -> None:
        """Outside the history, so Undo does not take it back."""
        sql = (
            "INSERT OR IGNORE INTO tags SELECT value, ?2 FROM json_each(?1)"
            if wanted
            else "DELETE FROM tags WHERE record IN (SELECT value FROM json_each(?1)) AND tag = ?2"
        )
        self._database.run(sql, json.dumps(list(records)), tag)

    def holders(self, tag: str) -> list[str]:
        return [record for (record,) in self._database.rows("SELECT record FROM tags WHERE tag = ?", tag)]

    def annotations(self, records: Sequence[str]) -> dict[str, Annotation]:
        """Of those that have any."""
        among, found = "WHERE record IN (SELECT value FROM json_each(?1))", defaultdict[str, Annotation](Annotation)
        sql = f"SELECT record, tag, 1 FROM tags {among} UNION ALL SELECT record, text, 0 FROM comments {among}"
        for record, text, is_tag in self._database.rows(sql, json.dumps(list(records))):
            old = found[record]
            found[record] = old._replace(tags=(*old.tags, text)) if is_tag else old._replace(comment=text)
        return dict(found)

    def copy(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Give the second record of each pair the tags and the comment of the first."""
        with self._database.writing() as connection:
            for table, value in (("tags", "tag"), ("comments", "text")):
                sql = f"""INSERT OR IGNORE INTO {table} SELECT json_extract(value, '$[1]'), {value}
                          FROM json_each(?) JOIN {table} ON record = json_extract(value, '$[0]')"""
                connection.exec_driver_sql(sql, (json.dumps(pairs),))
            # An undo of the tagging must reach the copies too.
            sql = """INSERT INTO annotation_steps SELECT change, since, kind, json_extract(value, '$[1]'), old, new
                     FROM json_each(?) JOIN annotation_steps ON subject = json_extract(value, '$[0]')"""
            connection.exec_driver_sql(sql, (json.dumps([pair for pair in pairs if pair[0] != pair[1]]),))

    def move(self, pairs: Sequence[tuple[str, str]]) -> None:
        """What stayed with the first record would come back, outdated, if that ever did."""
        self.copy(pairs)
        left = json.dumps(list({old for old, _ in pairs} - {new for _, new in pairs}))
        for table in ("tags", "comments"):
            self._database.run(f"DELETE FROM {table} WHERE record IN (SELECT value FROM json_each(?))", left)

    def dismissed(self) -> frozenset[str]:
        return frozenset(key for (key,) in self._database.rows("SELECT key FROM dismissals"))
