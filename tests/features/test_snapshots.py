import pytest

from memdesk import MemdeskError
from memdesk.workspace.home import own_home
from tests.support.facts import SAID, add_lab, loaded


@pytest.mark.parametrize("whole", [False, True])
def test_a_snapshot_brings_back_every_store(library, home, whole):
    lab = add_lab(library, home)
    library.snapshot("before")
    library.delete(*library.search("login"))
    library.new(lab / ".deepcrew/m.json", "later", key="new")
    library.apply(library.restore_snapshot("before", whole=whole))
    assert loaded(lab) == [SAID] * 6
    assert library.restore_snapshot("before", whole=whole).lines == ()


def test_a_damaged_snapshot_and_one_without_a_name_are_listed(library, deepcrew, home):
    library.snapshot("good")
    library.export(home / "all.zip")
    (home / "all.zip").rename(own_home(None) / "snapshots/all.zip")
    (own_home(None) / "snapshots/bad.zip").write_text("no zip")
    assert [each.name for each in library.snapshots()] == ["bad.zip (cannot be read)", "all.zip", "good"]
    with pytest.raises(MemdeskError, match="is damaged"):
        library.restore_snapshot("bad")
