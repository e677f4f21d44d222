"""Clearing something that is not there is refused, and never reported as done."""

import pytest

from memdesk import NotFoundError


@pytest.mark.parametrize(
    ("name", "store", "asked", "cause"),
    [
        ("agents-session", "chats.sqlite", {"user": "ana"}, "has no users"),
        ("agents-session", "chats.sqlite", {"collection": "one", "user": "ana"}, "has no users"),
        ("agents-session", "chats.sqlite", {"collection": "nine"}, "has no collection “nine”"),
        ("lauren-ai", "data/agent_memory.db", {"user": "nobody"}, "has no user “nobody”; it has: .*moana"),
        ("lauren-ai", "data/agent_memory.db", {"user": ""}, "has no user “”"),
        ("lauren-ai", "data/agent_memory.db", {"collection": "facts:moana", "user": "ana"}, "has no user “ana”"),
    ],
)
def test_an_unknown_user_or_collection_is_refused_with_the_reason(library, sample, name, store, asked, cause):
    library.add(path := sample(name) / store)
    with pytest.raises(NotFoundError, match=cause):
        library.clear(path, **asked)
    assert library.history() == []
