"""A framework writes, Memdesk edits and deletes by a guessed mapping, and the framework reads that and writes again."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.support.heavy import HeavyProcess
from tests.support.helpers import one, texts

SAID = ["The kiln is off on Mondays", "The furnace drifts by 12 °C", "Inès prefers the lead-free cathodes"]
EDITED, LATER = 'The "furnace" is mended: ΔT < 1 °C', "The glovebox is new"


@pytest.fixture(scope="module")
def frameworks():
    with closing(HeavyProcess(Path(__file__).with_name("programs") / "mapped_frameworks.py")) as process:
        yield process


@pytest.mark.parametrize(
    "kind", ["Agno", "AdkSessions", "AdkDatabase", "LangChainDatabase", "LangChainFile", "LlamaDatabase", "LlamaFile"]
)
def test_a_framework_reads_edits_back_and_writes_again(frameworks, library, home, kind):
    def call(method):
        return frameworks(f"store(kind, path).{method}", kind=kind, path=path)

    path = home / ("memory.json" if kind.endswith("File") else "memory.db")
    for text in SAID:
        call(f"say({text!r})")
    assert library.add(path, map={})[0].read_only is None
    library.edit(one(library, "furnace"), text=EDITED)
    library.delete(one(library, "kiln"))
    assert sorted(call("heard()")) == sorted([EDITED, SAID[2]])

    call(f"say({LATER!r})")
    assert sorted(call("heard()")) == texts(library) == sorted([EDITED, SAID[2], LATER])
    library.undo()
    assert sorted(call("heard()")) == sorted([SAID[0], EDITED, SAID[2], LATER])


def test_adks_memory_is_read_only_until_allowed_and_finds_a_text_whose_copy_was_corrected(frameworks, library, home):
    def call(method):
        return frameworks(f"store('AdkMemory', path).{method}", path=path)

    path = home / "memory.db"
    for text in SAID:
        call(f"say({text!r})")
    assert "search_text" in library.add(path, map={})[0].read_only
    library.add(path, allow_edits=True)
    library.edit(one(library, "furnace"), text=EDITED, set={"search_text": EDITED.lower()})
    library.delete(one(library, "kiln"))
    call(f"say({LATER!r})")
    assert call("heard('mended')") == [EDITED]
    assert sorted(call("heard()")) == texts(library) == sorted([EDITED, SAID[2], LATER])
