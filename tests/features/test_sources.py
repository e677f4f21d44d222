import os

import pytest

import memdesk
from memdesk import MemdeskError
from tests.support.helpers import files_in, texts


def test_the_public_names():
    assert all(hasattr(memdesk, name) for name in memdesk.__all__)
    assert "Library" in memdesk.__all__


def test_a_source_can_be_named_with_a_tilde_and_added_twice(library, sample):
    sample("crystalyse")
    assert len(library.add("~/.crystalyse")) == len(library.add("~/.crystalyse/")) == 7
    assert len(library.sources()) == 1


def test_removing_a_source_forgets_only_what_no_other_covers(library, crystalyse):
    before = files_in(crystalyse)
    library.add(crystalyse / "sessions")
    library.remove(crystalyse)
    assert {record.kind for record in library.search("", 0)} == {"message"}
    assert files_in(crystalyse) == before


def test_markdown_counts_only_when_added_by_name(library, home):
    (home / "memory_management.md").write_text("- malloc\n")
    assert library.add(home) == []
    library.add(home / "memory_management.md")
    assert texts(library) == ["malloc"]


def test_a_format_can_be_named(library, home):
    (home / "log.txt").write_text("- fired at 900\n")
    (store,) = library.add(home / "log.txt", "markdown")
    assert (store.format, store.records) == ("markdown", 1)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("absent", lambda path: None, "does not exist"),
        (
            "package.json",
            lambda path: path.write_text('{"name": "x", "scripts": {}}'),
            "no format that Memdesk recognises",
        ),
        ("cut.json", lambda path: path.write_text('{"a": "b'), "cut off"),
        ("broken.db", lambda path: path.write_text("nonsense" * 99), "not a SQLite database"),
        ("pipe.md", os.mkfifo, "not an ordinary file"),
    ],
)
def test_what_cannot_be_added_says_why(library, home, name, make, cause):
    make(home / name)
    with pytest.raises(MemdeskError, match=f"{name} .*{cause}"):
        library.add(home / name)
    assert library.sources() == []
