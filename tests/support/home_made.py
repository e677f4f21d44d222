"""Stores as researchers make them for their own agents. Each holds the same three facts."""

import csv
import io
import json

from tests.support.helpers import sql

FACTS = [
    "The formation energy of LiCoO2 is -2.45 eV per atom",
    'Furnace B, the "old one", drifts by 12 °C above 800 °C',
    "Inès prefers lead-free cathodes",
]
TIMES = ["2026-03-01T09:00:00+00:00", "2026-03-02T10:30:00+00:00", "2026-03-03T11:45:00+00:00"]
ROWS = [
    {"id": f"m{number}", "created": time, "user": user, "note": text, "score": 1.50}
    for number, (time, user, text) in enumerate(zip(TIMES, ["ines", "ravi", "ines"], FACTS, strict=True), 1)
]
TURNS = [{"role": role, "content": text} for role, text in zip(["user", "assistant", "user"], FACTS, strict=True)]


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def separated(rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def database(path, rows=ROWS, table="notes", key="id"):
    sql(path, f"CREATE TABLE {table} ({', '.join(rows[0])}{f', PRIMARY KEY ({key})' if key else ''})")
    for row in rows:
        sql(path, f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row.values())
    return path


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def by_column(keyed_rows):
    """As pandas writes a table by default."""
    return {name: {key: row[name] for key, row in keyed_rows.items()} for name in ROWS[0]}


def without(name, rows=ROWS):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


_OTHER_TURN = {"role": "user", "content": "The glovebox is serviced every second Monday"}
_CHATS = [{"id": "c1", "title": "Cathodes", "messages": TURNS}, {"id": "c2", "title": "Lab", "messages": [_OTHER_TURN]}]
TEXTS = {
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "agent": {"name": "tern"}, "memories": ROWS}, indent="\t"),
    "keyed.json": json.dumps({f"fact-{n}": row for n, row in enumerate(without("id"))}, indent=1),
    "bare-list.json": json.dumps({"facts": FACTS, "updated": TIMES[0]}),
    "bare-keys.json": json.dumps(dict(zip(["energy", "furnace", "taste"], FACTS, strict=True))),
    "sessions.json": json.dumps({"monday": TURNS, "tuesday": [_OTHER_TURN]}, indent=2),
    "chats.json": json.dumps(_CHATS, indent=2),
    "columns.json": json.dumps(by_column(dict(enumerate(ROWS)))),
    "lines.jsonl": json_lines(ROWS),
    "keyless.jsonl": json_lines(TURNS),
    "chats.jsonl": json_lines(_CHATS),
    "texts.jsonl": json_lines(FACTS),
    "lists.jsonl": json_lines([TURNS, [_OTHER_TURN]]),
    "rows.csv": separated(ROWS),
    "keyless.tsv": separated(without("id"), delimiter="\t", lineterminator="\n"),
    "inner.csv": separated([{"id": row["id"], "payload": json.dumps(without("id", [row])[0])} for row in ROWS]),
}
DATABASES = {
    "rows.db": database,
    "keyless.db": lambda path: database(path, without("id"), key=""),
    "chats.db": lambda path: database(path, [{**chat, "messages": json.dumps(chat["messages"])} for chat in _CHATS]),
    "bytes.db": lambda path: database(path, [{"id": row["id"], "data": json.dumps(row).encode()} for row in ROWS]),
}


def make(folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    return written(folder / name, TEXTS[name]) if name in TEXTS else DATABASES[name](folder / name)
