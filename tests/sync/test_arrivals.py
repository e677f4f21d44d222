"""The time of a record that has none of its own."""

import pytest

from memdesk import Library
from tests.support.helpers import one, texts


@pytest.fixture
def notes(library, home):
    (path := home / "n.md").write_text("- old\n", encoding="utf-8")
    library.add(path)
    return path


def test_what_was_there_at_first_has_no_time_and_a_date_filter_counts_it(library, notes):
    assert (one(library, "old").time, library.search("after:7d")) == (None, [])
    assert library.problems() == ["left out by time: 1 row has no known time. To list them, search for: time:none"]
    assert texts(library, "time:none") == ["old"]


def test_a_later_note_has_the_time_of_its_arrival(library, notes):
    notes.write_text("- new\n- old\n", encoding="utf-8")
    assert (texts(library, "after:1h"), texts(library, "before:1h")) == (["new"], [])
    assert one(library, "new").as_json()["time_source"] == "arrival"


def test_moving_down_the_file_is_no_arrival(library, notes):
    notes.write_text("- old\n- new\n", encoding="utf-8")
    arrived = one(library, "new").time
    notes.write_text("- newest\n- old\n- new\n", encoding="utf-8")
    assert [record.time for record in library.search("new") if record.text == "new"] == [arrived]
    assert one(library, "old").time is None


def test_the_time_outlives_the_index(library, notes, tmp_path):
    library.new(notes, "mine")
    notes.write_text(notes.read_text(encoding="utf-8") + "- theirs\n", encoding="utf-8")
    times = {record.text: record.time for record in library.search()}
    library.close()
    (tmp_path / "memdesk/index.db").unlink()
    with Library() as again:
        assert {record.text: record.time for record in again.search()} == times


@pytest.mark.parametrize(
    "front_matter",
    ["date: 2026-03-02", "created: 2020-01-01\nlast_updated: '2026-03-02 09:00'", "metadata:\n  modified: 2026-03-02"],
)
def test_front_matter_dates_its_notes(library, notes, front_matter):
    notes.write_text(f"---\n{front_matter}\n---\n- old\n", encoding="utf-8")
    record = one(library, "after:2026-03-01 before:2026-03-03")
    assert (record.text, record.time.day, record.time_source) == ("old", 2, "front matter")


def test_a_new_date_in_the_front_matter_reaches_every_note(library, notes):
    body = "".join(f"- note {number}\n" for number in range(300))
    for year in (2024, 2025):
        notes.write_text(f"---\ndate: {year}-06-01\n---\n{body}", encoding="utf-8")
        assert {record.time.year for record in library.search("", 0)} == {year}


def test_an_undo_is_no_arrival(library, notes):
    library.delete(one(library, "old"))
    library.undo()
    assert one(library, "old").time is None
