"""An agent's write that races ours. Each race is staged at the very moment of the swap."""

import json

import pytest

from memdesk.storage.files import replacing, swap
from tests.support.helpers import change_json, one
from tests.support.platforms import needs_links, replaces_an_open_file


@pytest.fixture(params=["exchange", "rename"])
def at_swap(request, monkeypatch):
    """Runs `before` just ahead of the next swap, and `after` (with its result) just behind it."""
    if request.param == "rename":
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)

    def arrange(before, after=lambda _: None):
        def racing(temporary, path):
            monkeypatch.setattr(replacing, "swap_in", swap.swap_in)
            held = before()
            displaced = swap.swap_in(temporary, path)
            after(held)
            return displaced

        monkeypatch.setattr(replacing, "swap_in", racing)

    return arrange


def write_and_close(data):
    def finish(file):
        with file:
            file.write(data)

    return finish


@replaces_an_open_file
def test_a_line_appended_to_the_displaced_file_is_carried_over(library, home, at_swap):
    path = home / "notes.md"
    path.write_text("- one\n- two\n", encoding="utf-8")
    library.add(path)
    at_swap(lambda: path.open("ab"), write_and_close(b"- three\n"))
    assert library.edit(one(library, "two"), text="2").warnings == ()
    assert path.read_text(encoding="utf-8") == "- one\n- 2\n- three\n"
    assert list(home.iterdir()) == [path]


def test_a_save_between_our_check_and_our_swap_is_merged(library, crystalyse, at_swap):
    path = crystalyse / "discoveries.json"
    at_swap(lambda: change_json(path, lambda cache: cache.update(TiO2={"formula": "TiO2"})))
    library.edit(one(library, "kind:discovery CoO2"), set={"properties.formation_energy": -2.14})
    cache = json.loads(path.read_text(encoding="utf-8"))
    assert (cache["LiCoO2"]["properties"]["formation_energy"], cache["TiO2"]) == (-2.14, {"formula": "TiO2"})


@pytest.mark.parametrize("partial", [b"", b'{"LiCoO2": {'])
@replaces_an_open_file
def test_a_partial_displaced_file_is_kept_and_reported_never_merged(library, crystalyse, at_swap, tmp_path, partial):
    path = crystalyse / "discoveries.json"
    at_swap(lambda: path.open("wb"), write_and_close(partial))
    (warning,) = library.edit(one(library, "kind:discovery CoO2"), set={"properties.x": 1}).warnings
    (kept,) = (tmp_path / "memdesk/kept").iterdir()
    assert (len(json.loads(path.read_text(encoding="utf-8"))), kept.read_bytes()) == (8, partial)
    assert str(kept) in warning


@needs_links
def test_the_mode_is_kept_and_a_link_is_written_through(library, home):
    real, link = home / "real.md", home / "link.md"
    real.write_text("- one\n", encoding="utf-8")
    real.chmod(0o640)
    link.symlink_to(real)
    library.add(link)
    library.edit(one(library, "one"), text="two")
    assert (link.is_symlink(), real.read_text(encoding="utf-8"), real.stat().st_mode & 0o777) == (
        True,
        "- two\n",
        0o640,
    )
