"""Files as editors and other systems save them read like clean ones, and are saved back in their own form."""

import codecs
import json
import math
import time

import pytest

from memdesk import InvalidEditError, StoreError
from memdesk.formats.repairs import as_utf8
from tests.support.helpers import files_in, one, sql, store_at, texts

CACHE = """{
  "TiO2": {
    "formula": "TiO2",
    "properties": {
      "gap": 3.20,
      "by": "Müller"
    }
  }
}"""
NOTES = "# CrystaLyse Memory\n\n## Important Notes\n- Müller says 3.20\n- Fire at 900 °C\n"
FORMS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without bom": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.fixture
def folder(home):
    (home / ".crystalyse").mkdir()
    return home / ".crystalyse"


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_the_same_and_is_kept(library, folder, form):
    saved = FORMS[form]
    (folder / "discoveries.json").write_bytes(saved(CACHE))
    (folder / "memory_ana.md").write_bytes(saved(NOTES))
    library.add(folder)
    assert texts(library) == ["Fire at 900 °C", "Müller says 3.20", "gap: 3.2\nby: Müller"]
    library.edit(one(library, "kind:discovery"), set={"properties.by": "Sørensen"})
    library.edit(one(library, "kind:note muller"), text="Sørensen says 3.20")
    assert (folder / "discoveries.json").read_bytes() == saved(CACHE.replace("Müller", "Sørensen"))
    assert (folder / "memory_ana.md").read_bytes() == saved(NOTES.replace("Müller", "Sørensen"))


def test_a_letter_that_windows_1252_lacks_is_escaped_in_json_and_refused_in_markdown(library, folder):
    (folder / "discoveries.json").write_bytes(CACHE.encode("cp1252"))
    (folder / "memory_ana.md").write_bytes(NOTES.encode("cp1252"))
    library.add(folder)
    library.edit(one(library, "kind:discovery"), set={"properties.gap": "TiO₂"})
    assert (folder / "discoveries.json").read_bytes() == CACHE.replace("3.20", '"TiO\\u2082"').encode("cp1252")
    with pytest.raises(InvalidEditError, match=r"memory_ana.md is saved as Windows-1252, which has no “₂”"):
        library.edit(one(library, "fire"), text="TiO₂")
    assert (folder / "memory_ana.md").read_bytes() == NOTES.encode("cp1252")


JAPANESE = "焼成温度は900度です。表を参照してください。"
CHINESE = "烧结温度是900度，请记住这个数值。"
LEGACY = [
    ("cp1252", "Windows-1252", "Müller fires at 900 °C"),
    ("cp932", "Shift JIS", JAPANESE),
    ("euc_jp", "EUC-JP", JAPANESE),
    ("gbk", "GB18030", CHINESE),
    ("euc_kr", "EUC-KR", "소결 온도는 900도입니다"),
]
LAYOUTS = {
    "notes.md": "- %s\n",
    "memory.json": '{\n  "k": "%s"\n}',
    "graph.jsonl": '{"type":"entity","name":"A","entityType":"sample","observations":["%s"]}\n',
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(("codec", "label", "text"), LEGACY, ids=[codec for codec, _, _ in LEGACY])
class TestALegacyEncoding:
    @pytest.fixture
    def path(self, library, home, name, codec, label, text):
        (home / name).write_bytes((LAYOUTS[name] % text).encode(codec))
        library.add(home / name)
        return home / name

    def test_reads_right(self, library, path, text):
        assert text in texts(library)

    def test_is_named_on_its_store(self, library, path, label):
        (warning,) = store_at(library, path).warnings
        assert f"was read as {label}" in warning

    def test_is_kept_by_an_edit(self, library, path, codec, text):
        before = path.read_bytes()
        (record,) = [record for record in library.search("", 0) if record.text == text]
        library.edit(record, text=text.replace("900", "950"))
        assert path.read_bytes() == before.replace(b"900", b"950")


def test_a_letter_that_shift_jis_lacks_is_escaped_in_json(library, home):
    (path := home / "memory.json").write_bytes(f'{{"k": "{JAPANESE}"}}'.encode("cp932"))
    library.add(path)
    library.edit(one(library, ""), text=JAPANESE + "é〜")
    assert json.loads(path.read_bytes().decode("cp932")) == {"k": JAPANESE + "é〜"}


def test_an_edit_that_would_change_the_bytes_of_other_letters_is_refused(library, home):
    stored = b"- \xfb\xfc" + f"橋さん: {JAPANESE}\n- one\n".encode("cp932")
    (path := home / "notes.md").write_bytes(stored)
    library.add(path)
    assert texts(library, "900") == [f"髙橋さん: {JAPANESE}"]
    with pytest.raises(InvalidEditError, match="Shift JIS, with letters whose bytes would change"):
        library.edit(one(library, "one"), text="two")
    assert path.read_bytes() == stored


@pytest.mark.parametrize("text", ["BMW lent the cells", "\x1b[31mred\x1b[0m", 'Use <meta charset="windows-1252">'])
def test_ascii_that_resembles_something_else_is_saved_as_utf8(library, home, text):
    (path := home / "notes.md").write_text(f"{text}\n\none\n")
    library.add(path)
    library.edit(one(library, "one"), text="TiO₂")
    assert (path.read_bytes(), library.problems()) == (f"{text}\n\nTiO₂\n".encode(), [])


def test_bytes_that_fit_no_encoding_are_named_on_their_store(library, home):
    (path := home / "notes.md").write_bytes("- “Müller”\n".encode() + b"- a \x81 b\n")
    (store,) = library.add(path)
    assert texts(library) == ["a \ufffd b", "“Müller”"]
    assert "encoding was not recognised" in store.warnings[0]


def test_a_repair_leaves_lines_alone_that_are_utf8_already():
    _, repaired = as_utf8(b"- caf\xe9 noir\n" + "- Müller\n".encode())
    assert repaired.decode() == "- café noir\n- Müller\n"


def test_a_title_with_no_break_spaces_is_recognised(library, home):
    (home / "memory_ana.md").write_text(NOTES.replace(" ", "\xa0"))
    assert [store.format for store in library.add(home)] == ["crystalyse-notes"]
    assert len(library.search('"fire at"')) == 1


def test_a_letter_that_is_cut_off_at_the_end_of_utf8_costs_only_itself(library, folder):
    path = folder / "memory_ana.md"
    path.write_bytes(NOTES.encode() + b"- caf\xe9\n")
    library.add(folder)
    assert texts(library) == ["Fire at 900 °C", "Müller says 3.20", "caf\ufffd"]
    library.edit(one(library, "fire"), text="Fire at 950 °C")
    assert path.read_bytes() == NOTES.replace("900", "950").encode() + b"- caf\xe9\n"


def test_nan_and_half_an_emoji_are_ordinary(library, folder):
    path = folder / "discoveries.json"
    text = CACHE.replace("3.20", 'NaN, "big": -Infinity, "cut": "\\ud83d"')
    path.write_text(text)
    library.add(folder)
    record = one(library, "nan")
    assert math.isnan(record.fields["properties"]["gap"])
    assert json.loads(json.dumps(record.as_json(), allow_nan=False))["fields"]["properties"]["gap"] == "NaN"
    library.edit(record, set={"properties.by": "Ana"})
    assert path.read_text() == text.replace("Müller", "Ana")


@pytest.fixture
def in_new_york(monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        ("2026-07-01T09:00:00", "2026-07-01T09:00:00-04:00"),
        ("2026-12-01 09:00:00.250000", "2026-12-01T09:00:00.250000-05:00"),
        ("2026-07-01T09:00:00Z", "2026-07-01T09:00:00+00:00"),
        ("2026-07-01T09:00:00+05:30", "2026-07-01T09:00:00+05:30"),
        ("1 Jul 2026 09:00:00", "2026-07-01T09:00:00-04:00"),
        ("01/07/2026", None),
    ],
)
def test_a_time_without_a_zone_is_local(library, folder, in_new_york, stored, read):
    (folder / "discoveries.json").write_text(json.dumps({"TiO2": {"timestamp": stored}}))
    (store,) = library.add(folder)
    assert one(library, "").as_json()["time"] == read
    assert [stored in warning for warning in store.warnings] == ([] if read else [True])


def test_a_session_time_is_utc(library, in_new_york, crystalyse):
    assert one(library, "sintering").as_json()["time"] == "2026-12-25T05:38:18+00:00"


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("discoveries.json", lambda data: data[:700], "cut off"),
        ("discoveries.json", lambda data: b"", "is empty"),
        ("discoveries.json", lambda data: b"[1, 2]", "must hold an object"),
        ("discoveries.json", lambda data: b"// mine\n" + data, "has a comment at line 1"),
        ("discoveries.json", lambda data: data[:-2] + b",\n}", "comma after the last item"),
        ("discoveries.json", lambda data: b"[" * 200_000, "nested too deeply"),
        ("memory_default.md", lambda data: bytes(len(data)), "binary data"),
        ("sessions/solid_electrolytes_rigorous.db", lambda data: b"not a database" * 99, "not a SQLite database"),
        ("sessions/solid_electrolytes_rigorous.db", lambda data: data[:6000], "damaged or half written"),
        ("sessions/solid_electrolytes_rigorous.db", lambda data: b"", "is empty"),
    ],
)
def test_a_damaged_store_is_named_keeps_its_records_and_is_not_written_over(library, crystalyse, name, damage, cause):
    path, everything = crystalyse / name, texts(library)
    good = path.read_bytes()
    record = next(record for record in library.search("", 0) if record.store == str(path))
    path.write_bytes(damage(good))
    damaged = files_in(crystalyse)
    assert texts(library) == everything
    (problem,) = library.problems()
    assert problem.startswith(str(path))
    assert cause in problem
    with pytest.raises(StoreError, match=cause):
        library.delete(record)
    assert files_in(crystalyse) == damaged
    library.edit(one(library, "heusler"), text="The other stores keep working")
    path.write_bytes(good)
    assert store_at(library, path).problem is None


@pytest.mark.parametrize("name", ["discoveries.json", "sessions/x_adaptive.db", "user_preferences/user_profiles.json"])
def test_a_store_that_is_damaged_when_first_found_is_named_too(library, folder, name):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(b'{"LiCoO2": {"for')
    (store,) = library.add(folder)
    assert (store.location, bool(store.problem)) == (str(folder / name), True)


def test_a_vanished_store_keeps_its_records_and_is_not_made_again(library, crystalyse):
    path, record = crystalyse / "discoveries.json", one(library, "kind:discovery CoO2")
    path.unlink()
    assert one(library, "kind:discovery CoO2") == record
    with pytest.raises(StoreError, match=r"discoveries.json no longer exists"):
        library.edit(record, set={"properties.x": 1})
    assert not path.exists()
    library.remove(path)
    assert library.search("kind:discovery") == []


@pytest.mark.parametrize("query", ["kind:discovery CoO2", "heusler", "sintering"])
def test_a_read_only_store_is_shown_and_never_written(library, crystalyse, query):
    record = one(library, query)
    (crystalyse / record.store).chmod(0o444)
    before = files_in(crystalyse)
    assert store_at(library, record.store).read_only == "is read-only"
    with pytest.raises(StoreError, match="is read-only"):
        library.delete(record)
    assert files_in(crystalyse) == before


def test_a_markdown_file_that_is_half_written_loses_no_record(library, crystalyse):
    path, everything = crystalyse / "memory_default.md", texts(library)
    whole = path.read_bytes()
    with path.open("wb", buffering=0) as file:
        file.write(whole[:200])
        assert texts(library) == everything
        assert library.problems() == [f"{path} is being written by another program"]
        file.write(whole[200:])
    assert (texts(library), library.problems()) == (everything, [])


def test_one_bad_row_or_entry_hides_only_itself(library, crystalyse):
    path = crystalyse / "sessions/solid_electrolytes_rigorous.db"
    sql(path, "UPDATE agent_messages SET message_data = CAST(x'7bff' AS TEXT) WHERE id = 6")
    assert store_at(library, path).warnings == ("row 6 of agent_messages is not a JSON object and was skipped",)
    library.edit(one(library, "mother powder"), text="Use a lid")
    assert sql(path, "SELECT hex(message_data) FROM agent_messages WHERE id = 6") == [("7BFF",)]
    assert store_at(library, path).records == 6
