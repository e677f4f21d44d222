"""Tables that JSON stores by column or as rows of lists, as pandas writes them."""

import json

import pytest

from memdesk import MemdeskError
from tests.support.helpers import one, store_at
from tests.support.home_made import FACTS, ROWS, by_column, written

LAYOUTS = {
    "numbered": lambda rows: by_column({row["id"][1:]: row for row in rows}),
    "labelled": lambda rows: by_column({row["id"]: row for row in rows}),
    "lists": lambda rows: {name: [row[name] for row in rows] for name in ROWS[0]},
    "split": lambda rows: {
        "columns": list(ROWS[0]),
        "index": [int(row["id"][1:]) for row in rows],
        "data": [list(row.values()) for row in rows],
    },
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_row_is_a_record_and_leaves_every_column_together(library, home, layout):
    path = written(home / "table.json", json.dumps(layout(ROWS), indent=1))
    library.add(path, map={})
    assert sorted((record.user, record.text) for record in library.search("")) == sorted(
        (row["user"], row["note"]) for row in ROWS
    )
    library.delete(one(library, "Furnace"))
    assert path.read_text() == json.dumps(layout([ROWS[0], ROWS[2]]), indent=1)
    later = {**ROWS[0], "id": "m4", "note": "Added by the agent"}
    written(path, json.dumps(layout([ROWS[0], ROWS[2], later])))
    library.undo()
    assert path.read_text() == json.dumps(layout([*ROWS, later]))


@pytest.mark.parametrize(
    "other",
    [
        {row["id"]: row for row in ROWS},
        {f"note_{n}": {"said": text, "whom": "ines"} for n, text in enumerate(FACTS)},
        {"ines": {"1": FACTS[0], "2": FACTS[1]}, "ravi": {"1": FACTS[2], "2": "Likes green tea"}},
        {"facts": FACTS[:2], "notes": [FACTS[2], "Likes green tea"]},
    ],
)
def test_records_with_the_outline_of_a_table_are_not_taken_for_one(library, home, other):
    assert "(rows)" not in library.mapping(written(home / "other.json", json.dumps(other))).places


def test_columns_that_fall_out_of_step_are_not_read_as_rows(library, home):
    library.add(path := written(home / "table.json", json.dumps(table := LAYOUTS["lists"](ROWS))), map={})
    written(path, json.dumps({**table, "user": ["ravi"]}))
    library.search("")
    assert "same rows" in store_at(library, path).problem


def test_one_cell_of_a_labelled_row_is_not_deleted(library, home):
    library.add(written(home / "table.json", json.dumps(LAYOUTS["labelled"](ROWS))), map={"records": "note"})
    with pytest.raises(MemdeskError, match="one cell of a table"):
        library.delete(one(library, "Furnace"))
