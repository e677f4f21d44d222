"""Hermes's files, as the real package wrote them. tests/heavy/test_hermes.py has the package read them back."""

import json
import zipfile

import pytest
from filelock import FileLock

from memdesk.frameworks.hermes import lock
from memdesk.model.errors import InvalidEditError, StoreBusyError
from tests.support.helpers import files_in, forget, one, sql, store_at, texts

ENERGY, FURNACE = (
    "The formation energy of LiCoO2 is -2.45 eV per atom",
    "Furnace B at the Tern lab drifts by 12 °C above 800 °C",
)
GLOVEBOX = "The glovebox is serviced every second Monday"


@pytest.fixture
def hermes(sample, library, home):
    library.add(folder := sample("hermes", home / ".hermes"))
    return folder


@pytest.fixture
def memory(hermes):
    return hermes / "memories/MEMORY.md"


def test_each_entry_is_a_record_and_a_new_one_gets_its_own_mark(library, memory):
    library.new(memory, "  - Two lines,\r\nwith a § inside\n")
    library.delete(one(library, "kind:fact furnace"))
    assert memory.read_bytes().decode() == f"{ENERGY}\n§\n{GLOVEBOX}\n§\n- Two lines,\nwith a § inside"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_keeps_its_form(library, memory, codec):
    memory.write_bytes("Öl one\r\n§\r\ntwo\r\n".encode(codec))
    library.edit(one(library, "kind:fact two"), text="2")
    library.new(memory, "three")
    assert memory.read_bytes() == "Öl one\r\n§\r\n2\r\n§\r\nthree\r\n".encode(codec)


@pytest.mark.parametrize(
    ("text", "why"), [("a\n§\nb", "would split it"), ("a\n§", "would split it"), ("x" * 2201, "over 2,200")]
)
def test_an_entry_that_hermes_would_stumble_over_is_refused(library, memory, text, why):
    with pytest.raises(InvalidEditError, match=why):
        library.edit(one(library, "kind:fact furnace"), text=text)


def test_passing_the_limit_of_the_config_is_allowed_and_said(library, hermes, memory):
    (hermes / "config.yaml").write_text("memory:\n  # memory_char_limit: 9\n  memory_char_limit: 200\n")
    assert "of 200 characters" in library.new(memory, "y" * 100).warnings[-1]
    assert "refuses to add" in store_at(library, memory).warnings[0]
    preview = library.preview(memory)
    assert (preview.size, preview.budget) == (258, 200)


def test_space_around_a_mark_is_named_and_review_mends_it(library, memory):
    memory.write_text("one\n\n§\n\ntwo\n", encoding="utf-8")
    assert "refuses to replace" in store_at(library, memory).warnings[0]
    (finding,) = [each for each in library.check() if each.check == "damaged"]
    library.apply(library.fix(finding.key))
    assert memory.read_text(encoding="utf-8") == "one\n§\ntwo"


def test_a_mark_with_a_space_beside_it_parts_nothing_and_is_named(library, memory):
    memory.write_text("one\n§ \ntwo", encoding="utf-8")
    assert texts(library, "kind:fact two") == ["one\n§ \ntwo"]
    assert "takes the entries on both sides for one" in store_at(library, memory).warnings[0]


def test_nothing_is_written_while_hermes_holds_its_lock(library, memory, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE", 0)
    with FileLock(f"{memory}.lock"), pytest.raises(StoreBusyError, match="locked by Hermes"):
        library.new(memory, "new")
    assert "new" not in memory.read_text(encoding="utf-8")


def test_a_session_shows_the_memory_that_it_started_with(library, hermes):
    frozen = one(library, "role:system glovebox")
    assert (frozen.collection, frozen.text) == ("s2", f"{ENERGY}\n§\n{FURNACE}\n§\n{GLOVEBOX}")
    assert one(library, "role:system lead-free").text == "Inès prefers lead-free cathodes"


def test_structured_content_is_read_as_its_text(library, hermes):
    content = "\0json:" + json.dumps([{"type": "text", "text": "See the plot"}, {"type": "image_url"}])
    sql(hermes / "state.db", "UPDATE messages SET content = ? WHERE id = 1", content)
    assert texts(library, "plot") == ["See the plot\n[image_url]"]


def test_forget_changes_the_entry_and_names_the_sessions_and_a_backup(library, hermes, memory):
    (backup := memory.with_name("MEMORY.md.bak.1798217115")).write_bytes(memory.read_bytes())
    left = forget(library, "every second Monday")
    assert [place.split(" still holds it")[0] for place in left] == [str(hermes / "state.db"), str(backup)]
    assert texts(library, "kind:fact glovebox") == ["The glovebox is serviced [forgotten]"]


def test_no_credential_is_indexed_exported_or_put_in_a_snapshot(library, hermes, tmp_path):
    key = "hunter2-credential"
    (hermes / ".env").write_text(f"OPENROUTER_API_KEY={key}\n")
    (hermes / "config.yaml").write_text(f"model:\n  api_key: {key}\n")
    (hermes / "auth.json").write_text(json.dumps({"providers": {"nous": {"access_token": key}}}))
    sql(
        hermes / "state.db",
        "UPDATE sessions SET model_config = ?, billing_base_url = ?",
        f'{{"api_key": "{key}"}}',
        key,
    )
    sql(hermes / "state.db", "INSERT INTO state_meta VALUES ('token', ?)", key)
    library.snapshot("all")
    for name in ("all.zip", "all.jsonl"):
        library.export(tmp_path / name)
    kept = [data for data, _ in files_in(tmp_path / "memdesk").values()] + [(tmp_path / "all.jsonl").read_bytes()]
    for path in tmp_path.rglob("*.zip"):
        with zipfile.ZipFile(path) as bundle:
            kept += map(bundle.read, bundle.namelist())
    assert sum(b"Remember these lab facts" in data for data in kept) >= 3
    assert not any(key.encode() in data for data in kept)


def test_a_limit_may_be_written_with_underscores(library, hermes, memory):
    (hermes / "config.yaml").write_text("memory:\n  memory_char_limit: 3_000\n")
    assert library.preview(memory).budget == 3000


@pytest.mark.parametrize("name", ["佐藤", "김철수"])
def test_a_name_of_few_letters_is_forgotten(library, memory, name):
    library.new(memory, f"患者の{name}は")
    with pytest.raises(InvalidEditError, match="exact text"):
        library.forget(name[0])
    library.apply(library.forget(name))
    assert "患者の[forgotten]は" in memory.read_text(encoding="utf-8")
    assert name not in repr(library.history())


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        ('{"memory": {"memory_char_limit": 3000}}', 3000),
        ("plugin:\n  memory_char_limit: 9\nmemory:\n  memory_char_limit : 3000\n", 3000),
        ("\ufeffsize: &size 3000\r\nmemory:\r\n  memory_char_limit: *size\r\n", 3000),
        ("plugin:\n  memory_char_limit: 9\n", 2200),
    ],
)
def test_the_limit_is_the_one_in_the_section_for_memory(library, hermes, memory, config, limit):
    (hermes / "config.yaml").write_bytes(config.encode())
    assert library.preview(memory).budget == limit


@pytest.mark.parametrize(
    ("config", "why"), [("memory: {memory_char_limit: '4000'}", "no whole number"), ("key: [hunter2", "not valid YAML")]
)
def test_a_limit_that_cannot_be_read_is_named(library, hermes, memory, config, why):
    (hermes / "config.yaml").write_text(config)
    library.new(memory, "new")
    (warning,) = store_at(library, memory).warnings
    assert (why in warning, "hunter2" in warning) == (True, False)


def test_a_file_that_the_config_turns_off_is_not_given(library, hermes, memory):
    (hermes / "config.yaml").write_text("memory:\n  memory_enabled: false\n")
    preview = library.preview(memory)
    assert (preview.text, [mark.fate for mark in preview.marks]) == ("", ["left out"] * 3)
    assert "lead-free" in library.preview(memory.with_name("USER.md")).text


def test_an_entry_over_the_limit_is_named(library, memory):
    memory.write_text("x" * 2201)
    assert "refuses to replace" in store_at(library, memory).warnings[-1]
