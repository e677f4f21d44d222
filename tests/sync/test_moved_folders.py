"""History, tags and pins follow a folder that moves within a source."""

import shutil

import pytest

from memdesk import StoreError
from memdesk.storage.files.births import birth_time
from tests.support.helpers import change_json, one, texts

NOTES = "# Kiln\n- fire at 900\n- cool slowly\n- wear gloves\n- log each run\n"


@pytest.fixture
def project(home, library):
    (folder := home / "lab/alpha").mkdir(parents=True)
    (folder / "CLAUDE.md").write_text(NOTES, encoding="utf-8")
    library.add(home / "lab")
    return folder


@pytest.mark.parametrize("looked_since", [False, True])
def test_an_undo_goes_to_the_renamed_folder(library, project, looked_since):
    library.delete(one(library, "gloves"))
    moved = project.rename(project.with_name("beta"))
    if looked_since:
        library.stores()
    (restored,) = library.undo().records
    assert (project.exists(), (moved / "CLAUDE.md").read_text(encoding="utf-8")) == (False, NOTES)
    assert library.show(restored.id).store == str(moved / "CLAUDE.md")
    assert [entry.change for entry in library.activity(0)] == [2, 1]


def test_a_chain_of_changes_is_undone_record_by_record_after_a_move(library, project):
    library.delete(library.edit(one(library, "gloves"), text="wear a mask").records[0])
    moved = project.rename(project.with_name("beta"))
    (moved / "CLAUDE.md").write_text((moved / "CLAUDE.md").read_text(encoding="utf-8") + "- theirs\n", encoding="utf-8")
    library.undo(), library.undo()
    assert (moved / "CLAUDE.md").read_text(encoding="utf-8") == NOTES + "- theirs\n"


def test_what_an_agent_changed_around_the_move_is_still_kept(library, project):
    moved = project.rename(project.with_name("beta"))
    (moved / "CLAUDE.md").write_text(NOTES.replace("900", "950"), encoding="utf-8")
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
        (project.with_name(name) / "CLAUDE.md").write_text(text, encoding="utf-8")
    assert library.search("tag:pinned") == []


@pytest.fixture
def known_project(project):
    if birth_time(project) is None:
        pytest.skip("needs a file system that says when a folder was made")
    return project


def start_project(folder, text):
    folder.mkdir()
    (folder / "CLAUDE.md").write_text(text, encoding="utf-8")


def test_an_undo_follows_the_folder_though_a_new_project_has_its_name(library, known_project):
    library.delete(one(library, "gloves"))
    moved = known_project.rename(known_project.with_name("old"))
    start_project(known_project, "- another project\n")
    library.undo()
    assert (moved / "CLAUDE.md").read_text(encoding="utf-8") == NOTES
    assert one(library, "another").store == str(known_project / "CLAUDE.md")
    assert (known_project / "CLAUDE.md").read_text(encoding="utf-8") == "- another project\n"


def test_a_pin_follows_the_folder_though_an_empty_one_has_its_name(library, known_project):
    library.pin(one(library, "900"))
    moved = known_project.rename(known_project.with_name("old"))
    known_project.mkdir()
    assert one(library, "tag:pinned").store == str(moved / "CLAUDE.md")


def test_a_pin_follows_a_moved_folder_that_has_grown(library, known_project):
    library.pin(one(library, "900"))
    moved = known_project.rename(known_project.with_name("beta"))
    (moved / "CLAUDE.md").write_text(NOTES + "".join(f"- later {n}\n" for n in range(20)), encoding="utf-8")
    assert one(library, "tag:pinned").store == str(moved / "CLAUDE.md")


def test_an_undo_is_refused_in_a_new_project_that_took_the_place_of_one_that_left(library, known_project, home):
    library.delete(one(library, "gloves"))
    known_project.rename(home / "elsewhere")
    start_project(known_project, "- another project\n")
    with pytest.raises(StoreError, match="replaced by another folder"):
        library.undo()
    assert (known_project / "CLAUDE.md").read_text(encoding="utf-8") == "- another project\n"


def test_history_follows_a_folder_that_was_moved_by_copying(library, project):
    library.delete(one(library, "gloves"))
    moved = shutil.copytree(project, project.with_name("beta"))
    shutil.rmtree(project)
    (moved / "CLAUDE.md").write_text((moved / "CLAUDE.md").read_text(encoding="utf-8") + "- theirs\n", encoding="utf-8")
    library.undo()
    assert (moved / "CLAUDE.md").read_text(encoding="utf-8") == NOTES + "- theirs\n"


@pytest.mark.parametrize(("shared", "others"), [(1, 0), (1, 20), (3, 20)])
def test_a_new_project_that_shares_a_few_notes_is_not_the_deleted_one(library, project, shared, others):
    common = "".join(f"- common {n}\n" for n in range(shared))
    (project / "CLAUDE.md").write_text(common + "- secret rule\n", encoding="utf-8")
    library.delete(one(library, "secret"))
    shutil.rmtree(project)
    start_project(project.with_name("new"), common + "".join(f"- other {n}\n" for n in range(others)))
    with pytest.raises(StoreError, match="nor does its folder"):
        library.undo()


def test_a_revert_that_makes_a_folder_again_says_so(library, project, home):
    (project / "CLAUDE.md").write_text(NOTES.replace("- wear gloves\n", ""), encoding="utf-8")
    (entry,) = library.activity()
    project.rename(home / "elsewhere")
    (warning,) = library.revert(entry.id).warnings
    assert f"{project} was gone, and has been made again" in warning
