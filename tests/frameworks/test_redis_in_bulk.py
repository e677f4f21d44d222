"""A change to many Redis keys goes by a script, and keeps the promises of a small one."""

import pytest

from memdesk import ConflictError, InvalidEditError, StoreError
from memdesk.storage.databases import keyspace
from tests.support.helpers import one

KEYS = {"deepcrew:a": "one", "deepcrew:b": "", "deepcrew:c": "=Å"}


@pytest.fixture
def client(library, redis_server, monkeypatch):
    monkeypatch.setattr(keyspace, "_MOST_WATCHED", 1)
    redis_server.client.mset(KEYS)
    redis_server.client.expire("deepcrew:a", 5000)
    library.add(redis_server.url)
    return redis_server.client


def state(client):
    return {key: client.get(key) for key in client.scan_iter()}


def test_values_and_lifetimes_come_back_and_no_key_is_watched(library, redis_server, client):
    library.clear(redis_server.url)
    assert state(client) == {}
    library.undo()
    assert (state(client), client.ttl("deepcrew:a") > 4000, client.ttl("deepcrew:b")) == (KEYS, True, -1)
    assert "cmdstat_watch" not in client.info("commandstats")


def test_a_write_between_our_read_and_ours_is_a_conflict(library, redis_server, client, monkeypatch):
    commit = keyspace.Keyspace.commit
    monkeypatch.setattr(keyspace.Keyspace, "commit", lambda *given: client.set("deepcrew:c", "new") and commit(*given))
    with pytest.raises(ConflictError):
        library.clear(redis_server.url)
    assert state(client) == KEYS | {"deepcrew:c": "new"}


def test_a_key_that_has_become_a_list_is_named_and_nothing_is_written(library, redis_server, client):
    library.clear(redis_server.url)
    client.rpush("deepcrew:c", "x")
    with pytest.raises(StoreError, match="“c”, which is not a string"):
        library.undo()
    assert client.keys() == ["deepcrew:c"]


def test_a_server_that_forbids_scripts_gets_a_transaction(library, redis_server, client):
    client.execute_command("ACL SETUSER default -eval")
    library.clear(redis_server.url)
    assert state(client) == {}


def test_half_a_character_is_refused(library, client):
    with pytest.raises(InvalidEditError, match="lone surrogates"):
        library.edit(one(library, "one"), text="half \ud83d")
    assert state(client) == KEYS
