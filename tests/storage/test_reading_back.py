"""What Memdesk writes, it reads back as the same text. Anything else is refused before it is written."""

import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk import InvalidEditError
from memdesk.formats.markdown import format as markdown
from memdesk.storage.files import textfile
from memdesk.storage.files.encoding import Encoding, decode, encode_readably
from tests.support.helpers import one, texts

ODD = "\b\b\b\0\x1b\x7f\x85\u2028\ufeff\ud83d"


@pytest.mark.parametrize(
    ("stored", "text", "cause"),
    [
        (b"- one\n", "one\b\b\b", "would no longer read as a text file"),
        (b"one\n", "o\0n\0e\0 \0t\0w\0o\0!", "would read back as other text, in UTF-16-LE"),
        (b"one\n", "\ufeffone", "reads as a byte order mark"),
        (b"- one\n", "half \ud83d", "half a character"),
        ("- one\n- Müller\n".encode(), "caf\udce9", "half a character"),
        ("- one\n".encode("utf-16"), "half \ud83d", "half a character"),
        (b"- one caf\xe9\n", "cafÃ©", "would read back as other text, in UTF-8"),
    ],
)
def test_a_note_that_would_not_read_back_is_refused(library, home, stored, text, cause):
    (path := home / "notes.md").write_bytes(stored)
    library.add(path)
    problems = library.problems()
    with pytest.raises(InvalidEditError, match=cause):
        library.edit(one(library, "one"), text=text)
    assert (path.read_bytes(), library.history(), library.problems()) == (stored, [], problems)


@pytest.mark.parametrize("text", ["\b\b\b", "caf\udce9"])
def test_so_is_a_new_note(library, home, text):
    (path := home / "notes.md").write_text("- Müller\n", encoding="utf-8")
    library.add(path)
    with pytest.raises(InvalidEditError):
        library.new(path, text)
    assert path.read_text(encoding="utf-8") == "- Müller\n"


def test_odd_characters_that_do_read_back_are_written(library, home):
    (path := home / "notes.md").write_text("- one\n", encoding="utf-8")
    library.add(path)
    library.edit(one(library, "one"), text="a\bb\ufeffc\x1b[0m")
    assert texts(library) == ["a\bb\ufeffc\x1b[0m"]


@pytest.mark.parametrize("codec", ["utf-8", "cp1252", "utf-16"])
def test_json_takes_any_character_as_an_escape(library, home, codec):
    (path := home / "memory.json").write_bytes('{"k": "one", "by": "Müller"}'.encode(codec))
    library.add(path)
    problems = library.problems()
    library.edit(one(library, "one"), text=ODD)
    assert json.loads(path.read_bytes().decode(codec)) == {"k": ODD, "by": "Müller"}
    assert library.problems() == problems


def test_a_value_that_is_nested_too_deeply_to_be_read_is_refused(library, crystalyse):
    with pytest.raises(InvalidEditError, match="more than 200 levels"):
        library.edit(one(library, "kind:discovery CoO2"), set={"properties.x": json.loads("[" * 201 + "]" * 201)})
    assert library.problems() == []


@pytest.mark.parametrize(("module", "limit"), [(markdown, "LARGEST_MARKDOWN"), (textfile, "LARGEST_FILE")])
def test_an_edit_that_makes_a_file_too_large_to_be_read_is_refused(library, home, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 100)
    (path := home / "notes.md").write_text("- one\n", encoding="utf-8")
    library.add(path)
    with pytest.raises(InvalidEditError, match="the most that Memdesk reads"):
        library.edit(one(library, "one"), text="x" * 100)


@given(
    st.text(st.sampled_from([*ODD, *"ab\nÃ©ÿþï»¿"]), max_size=8),
    st.sampled_from([Encoding(), Encoding("cp1252"), Encoding("utf-16-le"), Encoding("utf-8", codecs.BOM_UTF8)]),
)
def test_whatever_encodes_decodes_to_the_same_text(text, encoding):
    try:
        data = encode_readably(text, encoding)
    except ValueError:
        return
    assert decode(data)[0] == text
