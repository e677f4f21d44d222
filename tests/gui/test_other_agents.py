import json
from pathlib import Path

from tests.support.helpers import one
from tests.support.postgres_server import query


def test_the_first_start_offers_each_agent_and_one_search_covers_them_all(sample, home, lab, start, library):
    for name in ("claude-code", "codex", "mcp-memory", "langgraph"):
        sample(name)
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").write_text("Compare with LiCoO2")
    user = start()
    offered = user.window.welcome.add_buttons
    assert (sorted(Path(place).name for place in offered), library.sources()) == ([".claude", ".codex", ".gemini"], [])

    user.window.operations.add_sources([*offered, str(home / "memory.jsonl"), str(home / "store.db"), lab])
    user.wait(lambda: sum(store.records > 0 for store in user.window.client.overview.stores) == 12)
    user.search("LiCoO2")
    assert {library.show(row.id).format for row in user.rows()} == {
        *(
            "claude-memory",
            "claude-transcript",
            "codex-rollout",
            "context",
            "mcp-memory",
            "langgraph-sqlite",
            "postgresql",
        )
    }

    user.search("beamline")
    query(lab, "UPDATE agent_messages SET message_data = replace(message_data, 'Book', 'Cancel')")
    user.wait(lambda: user.window.list.rows.row(0).text == "Cancel the beamline")


def test_a_transcript_says_why_it_is_read_only_and_can_be_seen_raw_remembered_and_kept(sample, library, start):
    library.add(sample("claude-code") / ".claude")
    user = start()
    user.search("overcast")
    record = one(library, "overcast")
    block = user.details.conversation.cards[record.id].blocks[record.id]
    assert "private to its agent" in user.details.banner.message.text()
    assert (block.edit_button.isVisible(), user.details.summarise_action.isEnabled()) == (False, False)

    user.click(block.raw_button)
    assert json.loads(user.dialog().text.text()) == record.fields
    user.click(user.dialog().confirm)
    user.click(block.remember_button)
    user.type(user.dialog().text, "It was overcast")
    user.click(user.dialog().confirm)
    assert Path(one(library, "overcast kind:note").store).name == "MEMORY.md"

    user.go("sessions", "perovskites · Why")
    user.trigger(user.details.pin_action)
    user.wait()
    Path(record.store).unlink()
    user.wait(lambda: "Kept sessions" in [source.label for source in user.window.client.overview.sources])
    user.wait(lambda: any("pinned" in row.where for row in user.rows()))
