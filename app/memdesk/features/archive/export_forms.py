"""Records as JSON lines, CSV or one HTML page. In each, their text stays text."""

from __future__ import annotations

import csv
import html
import json
from collections.abc import Iterable
from itertools import groupby
from typing import Any, TextIO

from memdesk.model.values import Fields, shown

_COLUMNS = (
    "id",
    "kind",
    "format",
    "store",
    "collection",
    "title",
    "text",
    "time",
    "user",
    "role",
    "tags",
    "comment",
    "fields",
)
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Memory exported by Memdesk</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; } body { font: 15px/1.45 system-ui, sans-serif; max-width: 52em; margin: 2em auto; }
article { border-top: 1px solid #8884; padding: .6em 0; }
p { white-space: pre-wrap; overflow-wrap: anywhere; margin: .2em 0; }
small { opacity: .7; }
</style>
<h1>Memory exported by Memdesk</h1>
"""


def write_jsonl(rows: Iterable[Fields], file: TextIO) -> None:
    file.writelines(json.dumps(row) + "\n" for row in rows)


def write_csv(rows: Iterable[Fields], file: TextIO) -> None:
    """The CSV starts with a byte order mark, which tells spreadsheets that it is UTF-8."""
    file.write("\ufeff")
    table = csv.writer(file)
    table.writerow(_COLUMNS)
    table.writerows([_cell(row[name]) for name in _COLUMNS] for row in rows)


def _cell(value: Any) -> str:
    text = "" if value in (None, []) else shown(value)
    return "'" + text if text.lstrip()[:1] in tuple("=+-@＝＋－＠") or text[:1] in ("\t", "\r") else text


def write_html(rows: Iterable[Fields], file: TextIO) -> None:
    def safe(*parts: Any) -> str:
        return html.escape(" · ".join(map(shown, filter(None, parts))))

    file.write(_PAGE)
    for place, group in groupby(rows, lambda row: (row["store"], row["collection"])):
        file.write(f"<h2>{safe(place[1])}</h2><small>{safe(place[0])}</small>\n")
        for row in group:
            about = safe(row["role"] or row["kind"], row["user"], row["time"], *row["tags"], row["comment"])
            file.write(
                f"<article><b>{safe(row['title'])}</b> <small>{about}</small><p>{safe(row['text'])}</p></article>\n"
            )


WRITERS = {"jsonl": write_jsonl, "csv": write_csv, "html": write_html}
