"""The harness's real PostgresMemoryStore on a real server."""

import pytest

from memdesk.frameworks.pydantic_deep.postgres import TablesDocument
from memdesk.model.errors import InvalidEditError
from tests.support.frameworks import fill_notebooks, harness_server, load
from tests.support.helpers import forget, one, texts
from tests.support.postgres_server import tables_of

MAIN = "main/MEMORY.md"


def read(url, path=MAIN, **options):
    return harness_server(url, lambda store: store.read(path, max_chars=10**5), **options)


def append(url, line, seen=None):
    seen = seen or read(url)
    harness_server(url, lambda store: store.write(MAIN, seen.content + line, expected_version=seen.version))


def test_the_harness_reads_edits_back_and_writes_on(library, notebooks):
    (store,) = library.add(notebooks)
    library.edit(one(library, "crevasse"), text="The crevasse field starts at stake 7")
    library.delete(one(library, "radio"))
    library.new(notebooks, "- Spare fuses are in box 2", collection="main/spares.md")
    append(notebooks, "- The sledge is mended\n")

    assert (store.records, store.warnings, one(library, "depths").user) == (4, (), "ana")
    assert read(notebooks).content == "# Site\n\n- The crevasse field starts at stake 7\n- The sledge is mended\n"
    assert read(notebooks, "main/spares.md").content == "- Spare fuses are in box 2\n"
    given = library.preview(notebooks, collection=f"notebook:{MAIN}").text
    assert given.endswith("- The sledge is mended\n\n### Other memory files\n\n- drills.md\n- spares.md")


def test_a_write_that_the_agent_prepared_before_an_edit_does_not_replace_it(library, notebooks):
    library.add(notebooks)
    seen = read(notebooks)
    library.edit(one(library, "radio"), text="Radio checks are at six")
    with pytest.raises(load("pydantic_ai_harness.memory").MemoryConflictError):
        append(notebooks, "- Late\n", seen)


def test_a_write_between_our_read_and_ours_is_kept(library, notebooks, monkeypatch):
    library.add(notebooks)
    store, waiting = TablesDocument.store, ["- Theirs\n"]

    def racing(*given):
        while waiting:
            append(notebooks, waiting.pop())
        store(*given)

    monkeypatch.setattr(TablesDocument, "store", racing)
    library.edit(one(library, "radio"), text="Ours")
    assert read(notebooks).content.endswith("- Ours\n- Theirs\n")


def test_a_topic_note_in_a_table_of_another_name_is_renamed_and_deleted_there(library, lab):
    library.add(lab)
    before = {record.id for record in library.search("", 0)}
    fill_notebooks(lab, table="glacier")
    assert before < {record.id for record in library.search("", 0)}
    state = tables_of(lab)
    library.rename_file(lab, "tools", "notebook:glacier:main/drills.md")
    assert "40 l" in read(lab, "main/tools.md", table="glacier").content
    library.delete_file(lab, "notebook:glacier:main/tools.md")
    assert harness_server(lab, lambda store: store.list_paths("main/", limit=9), table="glacier") == [MAIN]
    with pytest.raises(InvalidEditError, match="main notebook"):
        library.delete_file(lab, f"notebook:glacier:{MAIN}")
    library.undo(), library.undo()
    assert tables_of(lab) == state


def test_a_snapshot_restores_the_notes_and_forget_reaches_a_heading(library, notebooks):
    library.add(notebooks)
    before = texts(library)
    library.snapshot("before")
    library.delete(one(library, "drill"), one(library, "radio"))
    library.apply(library.restore_snapshot("before"))
    assert texts(library) == before
    assert forget(library, "Site") == [f"{notebooks} may keep it in the server's own dump or log"]
    assert read(notebooks).content.startswith("# [forgotten]\n")
