"""Memdesk's own disk fills up at each point of a change. What it reports is what happened to the store."""

import sys

import pytest

from tests.support.helpers import in_second_process, one

# From the given moment on, no file can grow.
FILLS_UP = """
import resource, signal, sys
from memdesk import (Library, MemdeskError)
from memdesk.storage.files.textfile import TextFile
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
def fill_up():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
commit = TextFile.commit
def commit_and_fill_up(file, keep):
    warnings = commit(file, keep)
    fill_up()
    return warnings
TextFile.commit = commit_and_fill_up
with Library() as library:
    (record,) = library.search("first")
    if sys.argv[1] == "before":
        fill_up()
    try:
        change = library.edit(record, text="second")
        print(change.records[0].text, change.warnings)
    except MemdeskError as error:
        print("refused:", error)
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")


@pytest.fixture
def notes(home, library):
    (home / "notes.md").write_text("- first\n", encoding="utf-8")
    library.add(home / "notes.md")
    return home / "notes.md"


def test_a_write_that_landed_is_reported_as_made_and_can_be_undone_later(library, notes):
    said = in_second_process(FILLS_UP, "after")
    assert said.startswith("second ('The change was made, but the history")
    assert (notes.read_text(encoding="utf-8"), one(library, "second").text) == ("- second\n", "second")
    library.undo()
    assert notes.read_text(encoding="utf-8") == "- first\n"


def test_a_write_that_cannot_be_written_down_first_is_not_made(library, notes):
    assert in_second_process(FILLS_UP, "before").startswith("refused: the history")
    assert (notes.read_text(encoding="utf-8"), library.history()) == ("- first\n", [])
