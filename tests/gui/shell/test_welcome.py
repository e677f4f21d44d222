from pathlib import Path

import pytest

from memdesk.gui.start.frame import Frame
from tests.support.postgres_server import query


def test_the_first_start_fits_the_screen_and_takes_one_key(sample, start, qtbot, tmp_path):
    qtbot.addWidget(frame := Frame(tmp_path, "Memdesk"))
    assert frame.screen().availableGeometry().contains(frame.rect())
    sample("crystalyse")
    user = start()
    user.press("Return")
    user.wait(lambda: user.window.client.inventory.stores)


@pytest.mark.slow
def test_the_first_start_offers_each_agent_and_one_search_covers_them_all(sample, home, lab, start, library):
    for name in ("claude-code", "codex", "mcp-memory", "langgraph"):
        sample(name)
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").write_text("Compare with LiCoO2")
    user = start()
    offered = user.window.welcome.add_buttons
    assert (sorted(Path(place).name for place in offered), library.sources()) == ([".claude", ".codex", ".gemini"], [])

    user.window.client.edits.add_sources([*offered, str(home / "memory.jsonl"), str(home / "store.db"), lab])
    user.wait(lambda: sum(store.records > 0 for store in user.window.client.inventory.stores) == 12)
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
