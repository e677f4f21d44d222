import pytest

from tests.support.frameworks import agents_session


@pytest.fixture
def path(memdesk, notes):
    """The file that the snapshot "before" holds."""
    path = notes("one", "two")
    memdesk("snapshot", "before")
    return path


def test_snapshots_are_listed_newest_first(memdesk, path):
    (taken,) = memdesk("snapshot", "later", "--json").objects
    newest, oldest = memdesk("snapshots", "--json").objects
    assert (newest, oldest["name"], list(taken)) == (taken, "before", ["id", "name", "time", "stores"])


def test_the_text_gives_the_number_of_stores_and_the_name(memdesk, path):
    assert memdesk("snapshots").out.split()[2:] == ["1", "store", "before"]


def test_an_unchanged_store_has_nothing_to_restore(memdesk, path):
    assert memdesk("snapshot", "before", "--restore") == (0, "", "memdesk: nothing has changed since that snapshot\n")


def test_whole_brings_a_file_back_byte_for_byte(memdesk, path):
    before = path.read_bytes()
    path.write_text("# New heading\n\n* one\n", encoding="utf-8")
    memdesk("snapshot", "before", "--restore", "--whole", "--apply")
    assert path.read_bytes() == before


def test_a_saved_snapshot_is_a_bundle(memdesk, path, home):
    (saved,) = memdesk("snapshot", "before", "--save-as", home / "out.zip", "--json").objects
    (restored,) = memdesk("restore", saved["path"], home / "back").out.splitlines()
    assert (home / restored).read_bytes() == path.read_bytes()


def test_a_deleted_snapshot_is_no_longer_listed(memdesk, path):
    assert (memdesk("snapshot", "before", "--delete").out, memdesk("snapshots").out) == ("Deleted before\n", "")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["before"], 1, "already a snapshot “before”"),
        ([" "], 1, "give the snapshot a name"),
        (["nope", "--restore"], 1, "there is no snapshot “nope”"),
        (["before", "--restore", "--delete"], 2, "only one of"),
        (["other", "--apply"], 2, "go with --restore"),
    ],
)
def test_a_wrong_request_is_named_and_leaves_the_snapshots(memdesk, path, arguments, status, cause):
    result = memdesk("snapshot", *arguments)
    assert (result.status, cause in result.err, len(memdesk("snapshots", "--json").objects)) == (status, True, 1)


def test_a_store_that_cannot_be_restored_gives_status_1_and_advice(memdesk, home):
    agents_session(home / "s.db", "s", [{"role": "user", "content": "hello"}])
    memdesk("add", str(home / "s.db"))
    memdesk("snapshot", "before")
    (home / "s.db").unlink()
    status, _, said = memdesk("snapshot", "before", "--restore", "--apply")
    assert (status, "save the snapshot as a bundle" in said) == (1, True)
