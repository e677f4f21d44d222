import re

from PySide6.QtCore import QUrl

from memdesk.agents import ResearchTools
from tests.features.test_insights import QUERIES, ask
from tests.features.test_summaries import chat
from tests.support.frameworks import agents_session, crystalyse_memory, deepcrew_file, definable_adds, lauren_store, run
from tests.support.helpers import change_json
from tests.support.model_server import completion
from tests.support.tool_users import agent_calls, mcp_calls


def choose(user, name):
    user.trigger(name)
    return user.dialog()


def test_the_window_shows_what_tools_write_and_read(user, crystalyse):
    user.go("discoveries")
    mcp_calls(
        [crystalyse],
        ("save_discovery", {"formula": "ZnO", "properties": "{}"}),
        ("search_discoveries", {"query": "ZnO"}),
    )
    user.wait(lambda: "ZnO" in [row.title for row in user.rows()])
    with ResearchTools() as tools:
        tools.add_interaction("user", "What about GaN?")
        agent_calls(
            tools, ("search_discoveries", {"query": "GaN"}), ("save_discovery", {"formula": "GaN", "properties": "{}"})
        )
        user.wait(lambda: "GaN" in [row.title for row in user.rows()])
        assert user.window.list.hit_rate.text().strip() == "Hit rate 50% of 2 lookups"
        user.go("sessions")
        user.wait(lambda: "Live session" in [row.title for row in user.rows()])
    user.wait(lambda: "Live session" not in [row.title for row in user.rows()])
    user.go("activity")
    assert [row.title for row in user.rows()] == [
        "Added discovery",
        *["Read by search_discoveries"] * 2,
        "Added discovery",
    ]
    assert all(row.where.startswith("An agent's tool") for row in user.rows())


def test_a_prompt_changes_the_agents_view_and_settings_are_kept(start, library, home):
    for key in ("gap one", "gap two"):
        run(deepcrew_file(path := home / ".deepcrew/m.json").store(key, "3.2 eV"))
    library.add(home)
    user = start()
    user.go("entries", "gap two")
    user.tab(view := user.details.agents_view)
    user.type(view.prompt, "what is the gap?")
    assert (view.text.text(), "whole query" in view.verdict.text()) == ("", True)
    user.type(view.prompt, "gap")
    assert view.verdict.text() == "This one is given."
    user.click(view.settings_button)
    user.type(view.inputs["top_k"], "x")
    assert "whole number" in view.problem.text()
    user.type(view.inputs["top_k"], "1")
    assert view.text.text() == library.preview(path, "gap").text == "Relevant memories:\n[Memory] gap one: 3.2 eV"


def test_the_cut_of_a_notebook_moves_as_one_types(start, library, home):
    (path := home / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    path.write_text("".join(f"- fact {number}\n" for number in range(200)))
    library.add(home)
    user = start()
    user.go("memory")
    document = user.details.document
    assert (list(document.area.shaded), document.unseen_note.isVisible()) == ([], False)
    document.area.insertPlainText("- one\n- two\n")
    user.wait(lambda: document.area.shaded == [(0, 2)])
    assert "last 200 lines" in document.unseen_note.text()


def test_the_token_window_is_drawn_on_the_conversation(start, library, home):
    messages = [{**message, "content": message["content"] + " pad" * 7000} for message in chat(4)]
    lauren_store("SQLiteConversationStore", home / "m.db", lambda store: store.save("c", messages))
    library.add(home)
    user = start()
    view = user.details.conversation
    user.wait(lambda: view.dividers)
    assert [divider.text().split()[0] for divider in view.dividers] == ["Outside", "Given"]
    assert [view._cards.indexOf(divider) for divider in view.dividers] == [0, 4]


def test_insights_are_previewed_written_and_lead_to_their_records(user, crystalyse):
    ask(crystalyse / "sessions", QUERIES)
    user.wait(lambda: len(user.rows()) == 3)
    user.go("insights")
    user.click(user.window.list.generate_button)
    dialog, before = user.dialog(), (crystalyse / "insights_default.md").read_text()
    assert "Recent Focus Areas" in dialog.preview.toPlainText()
    user.click(dialog.offers["Avoid lead"])
    assert ("Avoid lead" in crystalyse_memory(crystalyse).get_context_for_agent(), dialog.offers) == (True, {})
    user.click(dialog.weekly)
    assert (crystalyse / "insights_default.md").read_text() == before
    user.click(dialog.confirm)
    text = (crystalyse / "insights_default.md").read_text()
    assert text.endswith(before.rstrip("\n") + "\n")
    document = user.details.document
    user.click(document.charts.bars["battery cathode"])
    behind = [row.text for row in user.rows()]
    assert len(behind) == 4
    user.go("insights")
    document.preview.anchorClicked.emit(QUrl(re.search(r"- battery cathode: .*\((memdesk:\w+)", text)[1]))
    user.wait(lambda: [row.text for row in user.rows()] == behind)


def test_unused_discoveries_are_pinned_or_removed(user, crystalyse):
    change_json(
        crystalyse / "discoveries.json", lambda cache: [e.update(timestamp="2020-01-01") for e in cache.values()]
    )
    user.go("discoveries")
    user.wait(lambda: {row.time.year for row in user.rows()} <= {2019, 2020})
    count = len(user.rows())
    dialog = choose(user, "Unused discoveries…")
    dialog.listed.setCurrentRow(0)
    user.click(dialog.pin_button)
    assert dialog.confirm.text() == f"Remove all {count - 1}"
    user.click(dialog.confirm)
    assert len(user.rows()) == 1
    user.click(user.window.top_bar.undo_button)
    assert len(user.rows()) == count


def test_a_long_session_suggests_a_summary_and_a_slow_model_can_be_cancelled(start, library, home, model_server):
    agents_session(home / "s.db", "s", chat(51))
    library.add(home)
    user = start()
    user.wait(user.details.conversation.banner.isVisible)
    dialog = choose(user, "Model for summaries and facts…")
    user.type(dialog.url, model_server.url)
    user.type(dialog.model, "tiny")
    user.click(dialog.confirm)
    model_server.replies += [None, completion("Yields rose.")]
    user.ready(user.details.summarise_action).trigger()
    user.qtbot.waitUntil(lambda: bool(model_server.requests), timeout=30_000)
    user.dialogs()[0].reject()
    user.wait()
    user.ready(user.details.summarise_action).trigger()
    dialog = user.dialog()
    assert (dialog.text.text(), dialog.listed.count(), len(agents_session(home / "s.db", "s"))) == (
        "Yields rose.",
        95,
        102,
    )
    user.type(dialog.text, "Yields fell.")
    user.click(dialog.confirm)
    assert agents_session(home / "s.db", "s")[2]["content"].endswith("Yields fell.")
    assert not user.details.conversation.banner.isVisible()


def test_a_message_or_a_proposal_becomes_a_fact(start, library, home):
    definable_adds(home / "m.db", {"role": "user", "content": "I prefer SVG plots. We use the PBE functional."})
    library.add(home)
    user = start()
    user.wait(lambda: user.details.conversation.cards)
    user.trigger(user.details.propose_action)
    dialog = user.dialog()
    user.click(dialog.skip)
    user.click(dialog.confirm)
    assert not dialog.confirm.isEnabled()
    dialog.reject()
    (card,) = user.details.conversation.cards.values()
    (block,) = card.blocks.values()
    block.body.find("I prefer SVG")
    user.click(block.remember_button)
    user.click(user.dialog().confirm)
    entries, _ = definable_adds(home / "m.db")
    assert [e.content for e in entries if e.entry_type == "atom"] == ["We use the PBE functional.", "I prefer SVG"]
