import zipfile

from tests.support.facts import KEY
from tests.support.frameworks import crystalyse_memory, deepcrew_file, run
from tests.support.helpers import files_in


def test_a_redacted_bundle_is_exported_and_restored(user, crew, crystalyse, home):
    before = files_in(home / "lab")
    dialog = user.choose("Export…")
    dialog.redact.setChecked(True)
    user.type(dialog.words, "Bluefin")
    user.click(dialog.confirm)
    assert dialog.outcome.text().startswith("Bundled"), dialog.problem.text()
    user.click(dialog.confirm)
    assert "there already" in dialog.problem.text()
    dialog.reject()
    with zipfile.ZipFile(home / "memory.zip") as bundle:
        unpacked = b"".join(map(bundle.read, bundle.namelist()))
    assert [text for text in (KEY, "lab@example.org", "Bluefin", str(home)) if text.encode() in unpacked] == []
    assert files_in(home / "lab") == before

    dialog = user.choose("Restore a bundle…")
    user.type(dialog.bundle, "~/memory.zip")
    user.type(dialog.folder, "~/restored")
    user.click(dialog.confirm)
    user.click(dialog.confirm)
    assert "is in the way" in dialog.problem.text()
    dialog.reject()
    assert " for " in run(deepcrew_file(home / "restored/lab/.deepcrew/memory.json").retrieve("login"))
    assert crystalyse_memory(home / "restored" / crystalyse.name).get_cached_discovery("LiCoO2")
