"""A mapped file as people really save it reads like a clean one, and an edit changes only its own bytes."""

import json

import pytest

from tests.support.helpers import one, store_at
from tests.support.home_made import FACTS, ROWS, TEXTS, TIMES, json_lines, separated, written

CSV, LINES = TEXTS["rows.csv"], TEXTS["lines.jsonl"]
HEADER, *BODY = CSV.splitlines(keepends=True)
CLEAN = [(row["id"], row["note"], row["user"], row["created"]) for row in ROWS]


def with_times(spell):
    return [
        {**row, "created": spell(1772355600 + seconds)} for row, seconds in zip(ROWS, (0, 91800, 182700), strict=True)
    ]


SAVED = {
    "semicolons.csv": separated(ROWS, delimiter=";"),
    "named separator.csv": "sep=|\r\n" + separated(ROWS, delimiter="|"),
    "all quoted.csv": separated(ROWS, quoting=1),
    "padded.csv": CSV.replace("ines,", " ines , ").replace("ravi,", "ravi, ").replace('",1.5', '" , 1.5'),
    "utf-16.txt": separated(ROWS, delimiter="\t").encode("utf-16"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "old mac.csv": CSV.replace("\r\n", "\r"),
    "no last end.csv": CSV.rstrip(),
    "empty rows.csv": "".join([HEADER, ",,,,\r\n", BODY[0], "\r\n", *BODY[1:]]),
    "row numbers.csv": separated([{"": number, **row} for number, row in enumerate(ROWS)]),
    "milliseconds.csv": separated(with_times(lambda seconds: seconds * 1000)),
    "nanoseconds.jsonl": json_lines(with_times(lambda seconds: seconds * 10**9)),
    "lines called json.json": LINES,
    "list called lines.jsonl": TEXTS["list.json"],
    "windows.jsonl": LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "utf-16.json": TEXTS["wrapped.json"].encode("utf-16"),
}
WARNED = {
    "title.csv": ("Notes of the Tern lab\r\n\r\n" + CSV, "line 1 was skipped: it stands above the header"),
    "total.csv": (CSV + "Total,,,,4.5\r\n", "line 5 was skipped: it has nothing in note, and little else"),
    "joined.csv": ("".join([HEADER, BODY[0], HEADER, *BODY[1:]]), "line 3 was skipped: it repeats the header"),
    "wide.csv": (CSV + "m4,,ines,One, two,1\r\n", "line 5 was skipped: it has more cells than the header"),
    "open quote.csv": (CSV + 'm4,,ines,"One\r\nm5,,ines,Two,1\r\n', "which takes in the next 1 line"),
    "windows-1252.csv": (CSV.encode("cp1252"), "was read as Windows-1252"),
    "cut off.jsonl": (LINES + '{"id": "m4", "no', "line 4 was skipped: it is not a JSON object"),
    "stray.json": (json.dumps([*ROWS, None]), "the entry 3 is not an object, and was skipped"),
}


@pytest.mark.parametrize("name", [*SAVED, *WARNED])
def test_it_reads_like_a_clean_one_and_an_edit_keeps_the_other_bytes(library, home, name):
    content, warning = WARNED.get(name) or (SAVED[name], None)
    (store,) = library.add(path := written(home / name, content), map={})
    assert sorted((r.key, r.text, r.user, r.time.isoformat()) for r in library.search()) == CLEAN
    assert [warning in each for each in store.warnings] == ([True] if warning else [])

    before, codec = path.read_bytes(), "utf-16-le" if "utf-16" in name else "ascii"
    library.edit(record := one(library, "LiCoO2"), text=record.text.replace("2.45", "2.14"))
    assert path.read_bytes() == before.replace("2.45".encode(codec), "2.14".encode(codec))


@pytest.mark.parametrize("text", ['"Quoted"', "a,b;c\td|e", "two\nlines\r\nmore", " padded ", "=1+1", "id"])
@pytest.mark.parametrize("content", [CSV, separated([{"note": fact} for fact in FACTS])], ids=["wide", "one column"])
def test_any_text_comes_back_from_a_cell(library, home, content, text):
    library.add(path := written(home / "m.csv", content), map={})
    library.edit(one(library, "LiCoO2"), text=text)
    assert sorted(record.text for record in library.search()) == sorted([text, *FACTS[1:]])
    assert store_at(library, path).warnings == ()


def test_a_file_without_a_header_loses_no_row(library, home):
    library.add(written(home / "m.csv", "".join(BODY)), map={})
    assert sorted((record.text, record.time.isoformat()) for record in library.search()) == sorted(
        zip(FACTS, TIMES, strict=True)
    )


def test_a_time_with_two_readings_is_not_guessed(library, home):
    (store,) = library.add(written(home / "m.csv", separated(with_times(lambda _: "01/02/2026"))), map={})
    assert [record.time for record in library.search()] == [None] * 3
    assert "line 2 has the time “01/02/2026”, which is ambiguous" in store.warnings[0]
