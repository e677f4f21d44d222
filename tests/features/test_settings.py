import pytest

from memdesk import MemdeskError
from tests.support.helpers import texts


@pytest.mark.parametrize(
    "wrong",
    [
        {"expiry_days": 0},
        {"keep_mb": float("nan")},
        {"reapply": {"nowhere.md": False}},
        {"expire": {"nowhere.json": True}},
        {"weekly_insights": {("nowhere", "ana"): True}},
        {"weekly_insights": {("~", "../ana"): True}},
        {"model": ("ftp://localhost", "small")},
        {"model_timeout": 0},
    ],
)
def test_one_refused_setting_changes_nothing(library, home, wrong):
    (notes := home / "notes.md").write_text("- one\n- two\n")
    library.add(notes)
    notes.write_text("- one\n")
    assert texts(library) == ["one"]
    before = library.settings(), library.sources(), library.activity()
    right = {"keep_mb": 0, "expiry_days": 7, "reapply": {notes: False}, "weekly_insights": {("~", "ana"): True}}
    with pytest.raises(MemdeskError):
        library.settings(**right | wrong)
    assert (library.settings(), library.sources(), library.activity()) == before
    assert len(library.activity()) == 1
