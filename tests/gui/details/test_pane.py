from pathlib import Path

from memdesk.gui.widgets.text_area import TextArea
from tests.support.frameworks import shared_session
from tests.support.graphs import fill_threads


def test_the_heading_names_the_source_of_one_of_two_copies(user, sample, home):
    user.window.client.edits.add_sources([str(sample("crystalyse", home / "restored"))])
    user.wait(lambda: user.window.list.place.key == str(home / "restored") and len(user.rows()) > 8)
    user.pick("BaZrS3")
    assert " · restored/…/" in user.details.subtitle.text()


def test_a_memory_in_qdrant_has_room_and_names_its_collection(user, sample):
    user.window.client.edits.add_sources([str(sample("mem0-qdrant"))])
    user.search("kind:fact furnace")
    user.pick("Furnace")
    assert user.details.subtitle.text() == f"mem0 · {Path('qdrant/collection/mem0')}"
    assert isinstance(user.details.form.inputs["data"], TextArea)


def test_a_session_on_a_server_is_labelled_by_its_framework(user, postgres_server):
    fill_threads(url := postgres_server.new_database())
    shared_session(url, "thread:42", lambda session: session.add_items([{"role": "user", "content": "From Slack"}]))
    user.window.client.edits.add_sources([url])
    user.wait(lambda: user.window.list.place.key == url and len(user.rows()) == 3)
    labels = {row.title: row.where.partition(" · ")[0] for row in user.rows()}
    assert labels == {"one": "LangGraph", "two": "LangGraph", "thread:42": "OpenAI Agents SDK"}
    user.pick("two")
    assert user.details.subtitle.text().startswith("LangGraph · ")
