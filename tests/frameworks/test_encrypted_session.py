"""A real EncryptedSession is named, and nothing that it could not read is written into it."""

from contextlib import closing

import pytest

from memdesk import InvalidEditError
from tests.support.frameworks import encrypted, load, run, shared_session

ITEMS = [{"role": "user", "content": f"secret {number}"} for number in range(3)]


@pytest.fixture(params=["chats.db", ".crystalyse/sessions/chat.db", "postgresql"])
def session(request, home, library):
    """Its place, and a function that runs work on it."""
    if request.param == "postgresql":
        place = request.getfixturevalue("lab")
    else:
        (place := home / request.param).parent.mkdir(parents=True, exist_ok=True)

    def use(work):
        if request.param == "postgresql":
            return shared_session(place, "chat", lambda plain: work(encrypted(plain)))
        with closing(load("agents").SQLiteSession("chat", place)) as plain:
            return run(work(encrypted(plain)))

    use(lambda agent: agent.add_items(ITEMS))
    library.add(place)
    return place, use


def test_it_is_named_and_can_only_be_cleared(library, session):
    place, use = session
    records = library.search("EncryptedSession")
    assert len(records) == len(ITEMS)
    assert "EncryptedSession" in library.problems()[0]
    assert "EncryptedSession" in library.preview(place, collection="chat").notes[0]
    for attempt in (
        lambda: library.new(place, "plain", collection="chat"),
        lambda: library.new(place, "plain", collection="another"),
        lambda: library.edit(records[0], text="plain"),
        lambda: library.edit(records[0], set={"payload": "plain"}),
        lambda: library.delete(records[0]),
        lambda: library.write_summary(library.summary(place, "chat", pin_count=0, recent_count=0, offline=True)),
    ):
        with pytest.raises(InvalidEditError, match="EncryptedSession"):
            attempt()
    assert library.history() == []
    library.clear(place, "chat")
    assert use(lambda agent: agent.get_items()) == []
    library.undo()
    assert use(lambda agent: agent.get_items()) == ITEMS
