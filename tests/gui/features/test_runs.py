from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QPushButton

from memdesk.model.columns import TIMES_GIVEN
from tests.gui.helpers import named_button
from tests.support.helpers import change_json


def words_in(view):
    return " ".join(each.text() for each in view.findChildren(QLabel) if each.isVisible())


def run_of(user):
    return user.find(lambda: [source.run for source in user.window.client.inventory.sources if source.run])[0]


def state_in_sidebar(user):
    return user.window.sidebar._entry().count


def test_a_program_appears_is_corrected_and_stays_until_it_is_removed(start, agent):
    user, program = start(), agent("deepcrew_agent")
    user.go(run_of(user).location, "900 degrees")
    assert (state_in_sidebar(user), user.action("remove-source").isEnabled()) == ("running", False)
    user.type(next(iter(user.details.form.inputs.values())), "The furnace reaches 1100 degrees")
    user.press("Ctrl+S")
    assert "1100 degrees" in program.ask("furnace")

    user.wait(lambda: "given once" in user.details.subtitle.text())
    user.tab(user.details.retrievals)
    user.wait(lambda: "“furnace”" in words_in(user.details.retrievals))
    assert "deepcrew_agent.py" in words_in(user.details.retrievals)

    program.end(kill=True)
    user.wait(lambda: state_in_sidebar(user) == "ended" and "a run's last memory" in user.details.banner.message.text())
    user.choose("remove-source").reject()
    assert len(user.window.client.inventory.sources) == 1
    user.click(user.choose("remove-runs").confirm)
    user.wait(lambda: user.window.client.inventory.sources == [])


def test_the_activity_has_stores_and_retrievals_also_those_that_found_nothing(start, agent):
    user, program = start(), agent("deepcrew_agent")
    run_of(user)
    user.go("entries", "900 degrees")
    program.ask("<b>kiln</b>"), program.ask("furnace")
    user.go("activity")
    user.click(user.window.list.activity_filters.grouped)
    user.wait(lambda: {"Found nothing", "Retrieved 1", "Added episode"} <= {row.title for row in user.rows()})
    user.pick("Found nothing deepcrew_agent.py · deepcrew-1.db <b>kiln</b>")
    user.wait(lambda: "“<b>kiln</b>”" in words_in(user.details.retrievals))
    user.pick("Retrieved 1 deepcrew_agent.py · deepcrew-1.db furnace")
    user.wait(lambda: "furnace: The furnace reaches 900 degrees" in words_in(user.details.retrievals))
    (link,) = [each for each in user.details.retrievals.findChildren(QPushButton) if each.isVisible()]
    user.click(link)
    assert user.details.record.text == "The furnace reaches 900 degrees"


def test_a_busy_agents_retrievals_are_one_row_of_the_activity(user, agent):
    lookups = "[cache.get_cached_result(f'X{number}') for number in range(400)]"
    steps = ("from crystalyse.memory import DiscoveryCache", "cache = DiscoveryCache()")
    agent("obeying", *steps, "cache.save_result('ZnO', {})", lookups)
    user.go("activity")
    user.wait(lambda: [row.title for row in user.rows()] == ["400 retrievals", "Added discovery"])
    user.pick("400 retrievals")
    user.wait(lambda: "X399" in words_in(user.details.retrievals))
    user.click(named_button(user.details.banner, "List them all"))
    assert [row.text for row in user.rows()][:2] == ["X399", "X398"]
    user.trigger("back")
    user.press("Down", user.window.list.activity_filters.what)
    assert [row.title for row in user.rows()] == ["Added discovery"]


def test_the_grid_counts_how_often_each_was_given_and_sorts_by_it(user, agent):
    user.go("discoveries")
    grid = user.window.list.rows
    assert TIMES_GIVEN not in [column.key for column in grid.columns]
    first, last = user.rows()[0].title, user.rows()[-1].title
    lookups = f"[cache.get_cached_result(each) for each in {[first] * 2 + [last] * 10}]"
    agent("obeying", "from crystalyse.memory import DiscoveryCache", "cache = DiscoveryCache()", lookups)
    user.wait(lambda: user.rows()[-1].about[TIMES_GIVEN.name] == "10")
    user.table.horizontalHeader().sectionClicked.emit([column.key for column in grid.columns].index(TIMES_GIVEN))
    assert [(row.title, row.about[TIMES_GIVEN.name]) for row in user.rows()[:2]] == [(last, "10"), (first, "2")]
    user.table.go_to(0)
    user.table.go_to_column([column.key for column in grid.columns].index(TIMES_GIVEN))
    user.press("Ctrl+C", user.table)
    assert "10" in QGuiApplication.clipboard().text().split()


def test_the_banner_of_an_overwritten_edit_offers_the_command(user, form, crystalyse):
    stale = (path := crystalyse / "discoveries.json").read_text(encoding="utf-8")
    user.type(form.inputs["formation_energy"], "-2.14")
    user.press("Ctrl+S")
    path.write_text(stale, encoding="utf-8")
    change_json(path, lambda cache: cache.update(NaCl={"formula": "NaCl", "properties": {}}))
    user.wait(lambda: "applied again." in user.details.alerts.message.text())
    assert "memdesk run -- python" in user.details.alerts.message.text()
    user.click(
        lambda: next(
            b for b in user.details.alerts.findChildren(QPushButton) if b.isVisible() and "Prevent" in b.text()
        )
    )
    user.click(user.dialog().confirm)
    assert QGuiApplication.clipboard().text().endswith("memdesk run -- python my_agent.py")


def test_the_demos_agent_takes_an_edit_when_it_runs_with_the_hook(start):
    user = start()
    bar = user.start_demo()
    user.wait(bar.isVisible)
    user.go("discoveries", "LiCoO2")
    user.click(bar.hooked)
    user.wait(lambda: "given" in user.details.subtitle.text())
    user.type(user.details.form.inputs["formation_energy"], "-2.14")
    user.press("Ctrl+S")
    user.search('"against -2.14"')
    user.wait(lambda: user.window.list.rows.hit_ids)
    assert (run_of(user).program, user.window.client.inventory.alerts) == ("Simulated agent", [])
    user.click(bar.switch)
    user.wait(lambda: not run_of(user).is_running)
