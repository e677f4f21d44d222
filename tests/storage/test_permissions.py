"""A file that Memdesk writes stays its agent's: by the same names, with the same owner, mode, attributes and ACL."""

import json
import os
import shutil
import struct
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from memdesk import Library, StoreError
from memdesk.agents import NotebookTools
from memdesk.storage.files.swap import temporary_beside
from tests.support.helpers import one, store_at
from tests.support.platforms import ON_WINDOWS, needs_modes

AGENT, LAB, COLLEAGUE = 4321, 4322, 4323
ACL = "system.posix_acl_access"
pytestmark = needs_modes
as_root = pytest.mark.skipif(ON_WINDOWS or os.geteuid() != 0, reason="needs root, to act as several users")


def acl_that_admits(user):
    """user::rw-, user:USER:rw-, group::r--, mask::rw-, other::---"""
    entries = [(1, 6, -1), (2, 6, user), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def permissions(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode & 0o7777, attributes


@pytest.fixture
def notebook(home):
    """In the agent's own folder."""
    folder = home / ".deep/memory/main"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- Index\n", encoding="utf-8")
    (folder / "radar.md").write_text("- Tilted\n", encoding="utf-8")
    for path in (folder.parent, folder, *folder.iterdir()):
        os.chown(path, AGENT, LAB)
        path.chmod(0o750 if path.is_dir() else 0o640)
    return folder


@pytest.fixture
def topic(notebook, library, home):
    """With an owner, an attribute and an ACL that its folder would not give it."""
    path = notebook / "radar.md"
    os.chown(path, COLLEAGUE, COLLEAGUE)
    os.setxattr(path, "user.origin", b"\xffsurvey")
    os.setxattr(path, ACL, acl_that_admits(AGENT))
    library.add(home)
    return path


@as_root
def test_an_edit_keeps_them(library, topic):
    before = permissions(topic)
    assert library.edit(one(library, "tilted"), text="Level").warnings == ()
    assert permissions(topic) == before


@as_root
def test_an_edit_does_not_take_on_the_default_acl_of_the_folder(library, notebook, home):
    os.setxattr(notebook, "system.posix_acl_default", acl_that_admits(COLLEAGUE))
    library.add(home)
    library.edit(one(library, "tilted"), text="Level")
    assert permissions(notebook / "radar.md") == (AGENT, LAB, 0o640, {})


@as_root
def test_a_rename_and_its_undo_keep_them(library, topic):
    before = permissions(topic)
    library.rename_file(topic, "survey")
    assert permissions(topic.with_name("survey.md")) == before
    library.undo()
    assert permissions(topic) == before


@as_root
def test_undoing_a_deletion_brings_them_back(library, topic):
    before = permissions(topic)
    library.delete_file(topic)
    library.undo()
    assert permissions(topic) == before


@as_root
def test_a_new_file_belongs_to_the_owner_of_its_folder(library, notebook, home):
    library.add(home)
    library.new(notebook / "stakes.md", "- Four")
    assert permissions(notebook / "stakes.md") == (AGENT, LAB, 0o640, {})


@as_root
def test_a_new_folder_belongs_to_the_owner_of_the_one_above(notebook):
    with NotebookTools(notebook.parent, agent="scout") as tools:
        tools.write_memory("Found")
    assert permissions(notebook.with_name("scout")) == (AGENT, LAB, 0o750, {})
    assert permissions(notebook.with_name("scout") / "MEMORY.md") == (AGENT, LAB, 0o640, {})


@as_root
@pytest.mark.parametrize(
    ("name", "content", "mode"),
    [(".crystalyse/discoveries.json", {"TiO2": {"formula": "TiO2"}}, 0o644), (".deepcrew/m.json", {"k": "v"}, 0o600)],
)
def test_a_file_that_another_process_deleted_comes_back_to_the_owner_of_its_folder(library, home, name, content, mode):
    path = home / name
    path.parent.mkdir(mode=0o755)
    os.chown(path.parent, AGENT, LAB)
    path.write_text(json.dumps(content), encoding="utf-8")
    library.add(home)
    path.unlink()
    library.revert(library.activity()[0].id)
    assert (json.loads(path.read_text(encoding="utf-8")), permissions(path)) == (content, (AGENT, LAB, mode, {}))


@contextmanager
def colleague_and_note(mode, acl=None):
    """A library run by a user who is not root, and a note of the agent's that this user may write."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.md")
        path.write_text("- one\n", encoding="utf-8")
        os.chown(folder, COLLEAGUE, LAB)
        os.chown(path, AGENT, LAB)
        path.chmod(mode)
        if acl:
            os.setxattr(path, ACL, acl)
        with Library(Path(folder, "first")) as library:  # so that nothing is left to import from root's folders
            library.add(shutil.copy(path, Path(folder, "copy.md")))
            library.edit(one(library, "one"), text="two")
        os.setegid(LAB)
        os.seteuid(COLLEAGUE)
        try:
            with Library(Path(folder, "memdesk")) as library:
                library.add(path)
                yield library, path
        finally:
            os.seteuid(0)
            os.setegid(0)


@as_root
def test_an_owner_that_cannot_be_kept_is_reported():
    with colleague_and_note(0o666) as (library, path):
        (warning,) = library.edit(one(library, "one"), text="two").warnings
        assert (warning, path.read_text(encoding="utf-8")) == (
            f"{path} was written, but these could not be kept: its owner",
            "- two\n",
        )


@as_root
def test_an_edit_that_would_shut_the_owner_out_is_refused():
    with colleague_and_note(0o640, acl_that_admits(COLLEAGUE)) as (library, path):
        with pytest.raises(StoreError, match="you cannot keep its owner, who would lose access"):
            library.edit(one(library, "one"), text="two")
        assert (path.read_text(encoding="utf-8"), path.stat().st_uid, list(path.parent.glob(".*"))) == (
            "- one\n",
            AGENT,
            [],
        )


def test_a_file_with_a_hard_link_is_read_only_until_the_link_goes(library, home):
    path, other = home / "notes.md", home / "other.txt"
    path.write_text("- one\n", encoding="utf-8")
    library.add(path)
    other.hardlink_to(path)
    assert "hard link" in store_at(library, path).read_only
    with pytest.raises(StoreError, match="has a hard link that would not see an edit"):
        library.edit(one(library, "one"), text="two")
    assert (other.samefile(path), path.read_text(encoding="utf-8")) == (True, "- one\n")
    other.unlink()
    assert store_at(library, path).read_only is None
    assert library.edit(one(library, "one"), text="two")


def test_a_link_that_a_crash_of_ours_left_does_not_count(library, home):
    (path := home / "notes.md").write_text("- one\n", encoding="utf-8")
    temporary_beside(path).hardlink_to(path)
    library.add(path)
    library.edit(one(library, "one"), text="two")
    assert path.read_text(encoding="utf-8") == "- two\n"


def test_a_database_is_written_in_place_and_so_may_have_a_hard_link(library, crystalyse, home):
    path = Path(one(library, "sintering").store)
    (other := home / "other").hardlink_to(path)
    assert store_at(library, path).read_only is None
    library.edit(one(library, "sintering"), text="Pressing")
    assert other.samefile(path)
