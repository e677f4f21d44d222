"""The real Hermes writes, Memdesk edits and deletes, and Hermes reads that back and writes again."""

from pathlib import Path

import pytest

from memdesk.frameworks.hermes import lock
from memdesk.model.errors import StoreBusyError
from tests.support.heavy import HeavyProcess
from tests.support.helpers import one, texts

ENTRIES = ["Furnace B drifts by 12 °C", "The glovebox\nis serviced on Mondays 🧪", "Argon comes on Fridays"]


@pytest.fixture
def root(home):
    return home / "agent"


@pytest.fixture
def hermes(root, library):
    process = HeavyProcess(Path(__file__).with_name("hermes_agent.py"))
    process("start(root)", root=root)
    for target, text in [*(("memory", text) for text in ENTRIES), ("user", "Inès prefers short answers")]:
        assert process("memory().add(target, text)", target=target, text=text)["success"]
    library.add(root)
    yield process
    process.close()


def test_a_running_hermes_replaces_and_adds_after_an_edit_and_a_delete(hermes, library, root):
    library.edit(one(library, "furnace"), text="Furnace B drifts by 21 °C")
    library.delete(one(library, "argon"))
    library.new(root / "memories/MEMORY.md", "The kiln is new")
    assert hermes("memory().replace('memory', 'kiln', 'The kiln is old')")["success"]
    assert hermes("memory().add('memory', 'Helium is short')")["success"]
    expected = ["Furnace B drifts by 21 °C", ENTRIES[1], "The kiln is old", "Helium is short"]
    assert hermes("memory().memory_entries") == expected
    assert texts(library) == sorted([*expected, "Inès prefers short answers"])
    assert not list(root.rglob("*.bak.*"))


def test_hermes_reads_an_edit_and_a_delete_in_the_users_file_and_writes_on(hermes, library):
    assert hermes("memory().add('user', 'Inès works at night')")["success"]
    library.edit(one(library, "answers"), text="Inès prefers long answers")
    library.delete(one(library, "night"))
    assert hermes("memory().replace('user', 'long answers', 'Inès prefers tables')")["success"]
    assert hermes("memory().user_entries") == texts(library, "inès") == ["Inès prefers tables"]


def test_agents_view_is_what_a_new_session_is_given(hermes, library, root):
    library.new(root / "memories/MEMORY.md", ENTRIES[0])
    library.new(root / "memories/USER.md", "y" * 1370)
    hermes("start(root)", root=root)
    for target in ("memory", "user"):
        given = hermes("memory().format_for_system_prompt(target)", target=target)
        assert library.preview(root / f"memories/{target.upper()}.md").text == given


def test_memdesk_gives_way_to_hermess_lock(hermes, library, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE", 0)
    hermes("hold_lock()")
    with pytest.raises(StoreBusyError):
        library.delete(one(library, "argon"))
    hermes("release_lock()")
    assert library.delete(one(library, "argon"))


def test_a_running_session_is_read_with_its_memory(hermes, library, root):
    hermes("start(root)", root=root)
    hermes("converse('s1')")
    records = sorted(library.search("kind:message"), key=lambda record: record.position)
    assert [(record.role, record.text) for record in records] == [
        ("system", "\n§\n".join(ENTRIES)),
        ("user", "How hot is the kiln?"),
        ("assistant", '{"kiln": 2}'),
        ("tool", "1100 °C"),
    ]
