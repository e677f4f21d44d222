"""History, tags and pins follow a folder that moves within a source."""

import shutil

import pytest

from memdesk import StoreError
from tests.support.helpers import change_json, one, texts

NOTES = "# Kiln\n- fire at 900\n- cool slowly\n- wear gloves\n- log each run\n"


@pytest.fixture
def project(home, library):
    (folder := home / "lab/alpha").mkdir(parents=True)
    (folder / "CLAUDE.md").write_text(NOTES)
    library.add(home / "lab")
    return folder


@pytest.mark.parametrize("looked_since", [False, True])
def test_an_undo_goes_to_the_renamed_folder(library, project, looked_since):
    library.delete(one(library, "gloves"))
    moved = project.rename(project.with_name("beta"))
    if looked_since:
        library.stores()
    (restored,) = library.undo().records
    assert (project.exists(), (moved / "CLAUDE.md").read_text()) == (False, NOTES)
    assert library.show(restored.id).store == str(moved / "CLAUDE.md")
    assert [entry.change for entry in library.activity(0)] == [2, 1]


def test_a_chain_of_changes_is_undone_record_by_record_after_a_move(library, project):
    library.delete(library.edit(one(library, "gloves"), text="wear a mask").records[0])
    moved = project.rename(project.with_name("beta"))
    (moved / "CLAUDE.md").write_text((moved / "CLAUDE.md").read_text() + "- theirs\n")
    library.undo(), library.undo()
    assert (moved / "CLAUDE.md").read_text() == NOTES + "- theirs\n"


def test_what_an_agent_changed_around_the_move_is_still_kept(library, project):
    moved = project.rename(project.with_name("beta"))
    (moved / "CLAUDE.md").write_text(NOTES.replace("900", "950"))
    assert [(entry.step.before.text, entry.step.after.text) for entry in library.activity()] == [
        ("fire at 900", "fire at 950")
    ]


def test_pins_and_settings_follow_every_store_of_a_moved_tree(library, home, sample):
    old = sample("crystalyse", home / "lab/alpha")
    library.add(home / "lab")
    pinned = [one(library, query) for query in ("kind:discovery CoO2", "heusler", "sintering")]
    library.pin(*pinned)
    library.settings(reapply={str(old / ".crystalyse/discoveries.json"): False})
    change_json(old / ".crystalyse/discoveries.json", lambda cache: cache.pop("BaZrS3"))
    (entry,), before = library.activity(), texts(library)
    (home / "lab/done").mkdir()
    new = old.rename(home / "lab/done/alpha")
    assert (texts(library, "tag:pinned"), texts(library)) == (sorted(record.text for record in pinned), before)
    assert (library.problems(), [each.id for each in library.activity()]) == ([], [entry.id])
    assert library.settings()["never_reapplied"] == [str(new / ".crystalyse/discoveries.json")]
    assert library.revert(entry.id).records[0].store == str(new / ".crystalyse/discoveries.json")


def test_a_deleted_topic_comes_back_in_the_moved_folder(library, home, sample):
    library.add(sample("pydantic-deep", home / "lab/alpha").parent)
    topic = home / "lab/alpha/.deep/memory/main/extra.md"
    library.new(topic, "- remember")
    library.delete_file(topic)
    (home / "lab/alpha").rename(home / "lab/beta")
    library.undo()
    assert ((home / "lab/alpha").exists(), (home / "lab/beta/.deep/memory/main/extra.md").exists()) == (False, True)


def test_an_undo_is_refused_once_the_folder_has_left_the_source(library, project, home):
    change = library.delete(one(library, "gloves"))
    project.rename(home / "elsewhere")
    entry = next(entry for entry in library.activity(0) if entry.change == change.id)
    for attempt in (library.undo, lambda: library.revert(entry.id)):
        with pytest.raises(StoreError, match="nor does its folder"):
            attempt()
    assert not project.exists()


def test_an_undo_does_not_make_a_file_again_that_someone_deleted(library, project):
    library.delete(one(library, "gloves"))
    (project / "CLAUDE.md").unlink()
    with pytest.raises(StoreError, match="no longer exists"):
        library.undo()


@pytest.mark.parametrize("others", [{"beta": "# Kiln\n- fire at 900\n- other\n"}, {"beta": NOTES, "gamma": NOTES}])
def test_another_project_or_one_of_two_copies_is_not_taken_for_the_moved_one(library, project, others):
    library.pin(one(library, "900"))
    shutil.rmtree(project)
    for name, text in others.items():
        project.with_name(name).mkdir()
        (project.with_name(name) / "CLAUDE.md").write_text(text)
    assert library.search("tag:pinned") == []
