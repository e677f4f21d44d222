import json
import zipfile

from PySide6.QtCore import Qt

from memdesk.workspace.home import own_home
from tests.features.test_checks import KEY, facts_in
from tests.gui.test_upkeep import choose
from tests.support.frameworks import agents_session, crystalyse_memory, deepcrew_file, run
from tests.support.helpers import files_in


def test_a_wrong_value_is_fixed_everywhere_and_one_undo_takes_it_back(start, library, home):
    memory = crystalyse_memory(folder := home / ".crystalyse")
    memory.save_discovery("LiCoO2", {"formation_energy": -2.45})
    memory.save_discovery("NaFeO2", {"formation_energy": -2.45})
    memory.save_to_memory("LiCoO₂ has a formation energy of −2450 meV", "Important Notes")
    agents_session(folder / "talk.db", "s", [{"role": "assistant", "content": "For LiCoO2 it is -2.45 eV."}])
    library.add(folder)
    user = start()
    before = [(folder / name).read_bytes() for name in ("discoveries.json", "memory_default.md")]
    user.search("LiCoO2 -2.45 eV")
    dialog = choose(user, "Trace a value…")
    assert (dialog.subject.text(), dialog.old.text(), len(dialog.places.offers)) == ("LiCoO2", "-2.45 eV", 3)
    assert any("given to the agent" in offer.choice.remark for offer in dialog.places.offers)
    user.type(dialog.new, "-2.14 eV")
    assert not dialog.confirm.isEnabled()
    user.press("Return", dialog.new)
    assert dialog.places.count.text() == "2 ticked of 3"
    user.type(dialog.reason, "a typing error")
    user.click(dialog.confirm)
    memory = crystalyse_memory(folder)
    cache = json.loads((folder / "discoveries.json").read_text())
    assert [entry["properties"]["formation_energy"] for entry in cache.values()] == [-2.14, -2.45]
    assert "−2140 meV" in memory.search_memory("LiCoO₂")[0]
    assert "-2.45" in agents_session(folder / "talk.db", "s")[0]["content"]
    assert "a typing error" in user.window.client.overview.undo
    user.trigger("Undo")
    assert [(folder / name).read_bytes() for name in ("discoveries.json", "memory_default.md")] == before

    dialog = choose(user, "Find and replace…")
    dialog.regex.setChecked(True)
    user.type(dialog.old, "For (")
    user.click(dialog.find_button)
    assert dialog.problem.isVisible()
    user.type(dialog.old, r"For (\w+) it")
    user.type(dialog.new, r"The energy of \1")
    user.click(dialog.find_button)
    user.press("Space", dialog.places.listed)
    user.click(dialog.confirm)
    assert agents_session(folder / "talk.db", "s")[0]["content"] == "The energy of LiCoO2 is -2.45 eV."


def test_two_thousand_facts_are_cleaned_by_keyboard(start, library, home):
    texts = ["The user prefers SI units"] * 600 + [f"Sample {number} was annealed" for number in range(1392)]
    texts += ["Works on layered cathodes", "works on layered cathodes.", "Likes green tea", "likes green tea"]
    texts += [
        "The band gap of ZnO is 3.3 eV",
        "The band gap of ZnO is 2.1 eV",
        f"The key is {KEY}",
        "Plots in dark mode",
    ]
    stored = facts_in(home / "facts.db", texts)
    library.add(home / "facts.db")
    user = start()
    review = user.window.review

    def decide(key, confirm=False):
        user.press(key, review.findings)
        if confirm:
            user.press("Ctrl+Return", user.dialog())

    user.go("review")
    assert [len(found.records) for found in review.queue] == [600, 2, 2]
    decide("K", confirm=True)
    decide("M")
    user.type(user.dialog().text, "Merged")
    user.click(user.dialog().confirm)
    decide("D")
    assert (review.queue, len(stored()), "Merged" in stored()) == ([], 1400, True)
    review.tabs.setCurrentIndex(1)
    user.wait()
    decide("E")
    user.press("Esc")
    assert user.details.isVisible()
    assert "ZnO" in user.details.page.record.text
    decide("Del")
    assert sum("ZnO" in text for text in stored()) == 1
    review.tabs.setCurrentIndex(2)
    user.wait()
    shown = review.findings.item(0).text() + review.members.diff.toPlainText() + review.members.current().title
    assert ("The key is" in shown, KEY[8:] in shown) == (True, False)
    decide("F", confirm=True)
    assert not any(KEY in text for text in stored())

    user.window.close()
    library.close()
    for path in own_home(None).glob("index.db*"):
        path.unlink()
    user.start()
    user.wait(lambda: user.window.client.overview.counts)
    user.go("review")
    assert user.window.review.queue == []
    user.trigger("Bring back dismissed findings")
    user.wait(lambda: user.window.review.queue)


def test_a_papers_memory_is_archived(user, library, crystalyse, home):
    run(
        deepcrew_file(crew := home / "lab/.deepcrew/memory.json").store(
            "login", f"{KEY} for lab@example.org on Bluefin"
        )
    )
    library.add(home / "lab")
    user.wait(lambda: len(user.window.client.overview.sources) == 2)
    dialog = choose(user, "Snapshots…")
    user.type(dialog.name, "As submitted")
    user.click(dialog.take_button)
    assert "Nothing in its stores" in dialog.places.listed.when_empty
    dialog.reject()
    run(deepcrew_file(crew).store("later", "not in the paper"))
    dialog = choose(user, "Snapshots…")
    assert [offer.choice.remark.split(" ·")[0] for offer in dialog.places.offers] == ["Added since"]
    user.click(dialog.confirm)
    assert list(json.loads(crew.read_text())) == ["login"]

    before = files_in(home / "lab")
    dialog = choose(user, "Export…")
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

    dialog = choose(user, "Restore a bundle…")
    user.type(dialog.bundle, "~/memory.zip")
    user.type(dialog.folder, "~/restored")
    user.click(dialog.confirm)
    user.click(dialog.confirm)
    assert "is in the way" in dialog.problem.text()
    dialog.reject()
    assert " for " in run(deepcrew_file(home / "restored/lab/.deepcrew/memory.json").retrieve("login"))
    assert crystalyse_memory(home / "restored" / crystalyse.name).get_cached_discovery("LiCoO2")

    dialog = choose(user, "Forget permanently…")
    user.type(dialog.text, KEY)
    user.click(dialog.find_button)
    assert (len(dialog.places.offers), dialog.confirm.isEnabled()) == (1, False)
    dialog.understood.setChecked(True)
    user.click(dialog.confirm)
    assert user.dialog().windowTitle() == "Forgotten", user.dialog().message.text()
    user.dialog().accept()
    assert KEY not in crew.read_text()


def test_discoveries_are_plotted_filtered_and_tagged_in_bulk(start, library, home):
    memory = crystalyse_memory(home / ".crystalyse")
    for formula, energy in (("ZnO", -1.8), ("GaN", -1.79), ("MgO", -30.0), ("CuO", 0.5)):
        memory.save_discovery(formula, {"formation_energy": energy})
    library.add(home / ".crystalyse")
    user = start()
    user.trigger("Plot discoveries")
    plot = user.window.list.plot
    user.wait(lambda: plot.canvas.plot.bins)
    assert [count for _, _, count in plot.canvas.plot.bins] == [1, 2, 1]

    def click(number):
        user.qtbot.mouseClick(
            plot.canvas, Qt.MouseButton.LeftButton, pos=plot.canvas.shapes()[number].center().toPoint()
        )
        user.wait()

    click(1)
    assert sorted(row.title for row in user.rows()) == ["GaN", "ZnO"]
    user.type(user.window.list.filter, "formation_energy < -1")
    user.press("Down", plot.up)
    click([point[1] for point in plot.canvas.plot.points].index("MgO"))
    assert user.details.title.text() == "MgO"
    user.table.selectAll()
    dialog = choose(user, "Tags and comment…")
    user.type(dialog.tags, "Stable")
    user.type(dialog.comment, "<b>check</b>")
    user.click(dialog.confirm)
    user.wait(lambda: "<b>check</b>" in user.details.banner.message.text())
    user.search("tag:stable")
    assert sorted(row.title for row in user.rows()) == ["GaN", "MgO", "ZnO"]
