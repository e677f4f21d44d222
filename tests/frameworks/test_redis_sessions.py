"""The Agents SDK's real RedisSession on a real server."""

from pathlib import Path

import pytest

from memdesk import Library
from memdesk.model.errors import InvalidEditError, MemdeskError
from memdesk.storage.bundles import pack
from memdesk.storage.databases.redis_lists import Lists
from tests.support.frameworks import SCREENING, fill_redis_sessions, redis_session
from tests.support.helpers import forget, one, texts
from tests.support.remains import remains

KEY = "agents:session:screening:messages"


def items(url, name="screening", **options):
    return redis_session(url, name, lambda session: session.get_items(), **options)


def say(url, name, text, **options):
    redis_session(url, name, lambda session: session.add_items([{"role": "user", "content": text}]), **options)


@pytest.fixture
def url(redis_server):
    fill_redis_sessions(redis_server.url)
    return redis_server.url


def test_the_sdk_reads_edits_back_and_writes_on(library, url):
    (store,) = library.add(url)
    library.edit(one(library, "stable"), text="Only one is “stable”")
    library.delete(one(library, "converged"))
    library.new(url, "Hello", collection="new:session")
    say(url, "new:session", "Again"), say(url, "screening", "Why?")

    assert (store.location, store.format, store.records, store.warnings) == (url, "agents-redis", 5, ())
    assert [item["content"] for item in items(url)] == ["Relax BaZrS₃ and LiCoO2", "Only one is “stable”", "Why?"]
    assert [item["content"] for item in items(url, "new:session")] == ["Hello", "Again"]
    assert library.preview(url, collection="new:session").text == "user: Hello\nuser: Again"
    assert texts(library, "why") == ["Why?"]
    library.undo(), library.undo(), library.undo()
    assert items(url)[:-1] == SCREENING


def test_sessions_that_come_later_or_under_another_prefix_are_stores_beside_deepcrews(library, redis_server, tmp_path):
    url = redis_server.url
    redis_server.client.set("deepcrew:k", "An entry")
    redis_server.client.rpush("queue:messages", "No session")
    library.add(url)
    entry = one(library, "entry")
    say(url, "a", "By default"), say(url, "b", "In lab", key_prefix="lab"), say(url, "c", "In eu", key_prefix="lab:eu")

    assert {(record.store.removeprefix(url), record.collection) for record in library.search("kind:message")} == {
        ("?format=agents-redis", "a"),
        ("?format=agents-redis&prefix=lab", "b"),
        ("?format=agents-redis&prefix=lab:eu", "c"),
    }
    library.edit(one(library, "lab"), text="Edited")
    assert (items(url, "b", key_prefix="lab")[0]["content"], one(library, "entry").id) == ("Edited", entry.id)
    ids = {record.id for record in library.search("", 0)}
    (tmp_path / "memdesk/index.db").unlink()
    assert {record.id for record in library.search("", 0)} == ids
    with pytest.raises(MemdeskError, match="remove that server"):
        library.remove(f"{url}?format=agents-redis")
    library.remove(url)
    assert library.stores() == []


def test_a_source_keeps_its_format_when_deepcrew_joins_it(library, redis_server, url):
    library.add(url)
    redis_server.client.set("deepcrew:k", "An entry")
    found = {(store.location, store.format, store.records) for store in library.add(url)}
    assert found == {(url, "agents-redis", 5), (f"{url}?format=deepcrew-redis", "deepcrew-redis", 1)}
    found = {(store.location, store.format, store.records) for store in library.add(url, "deepcrew-redis")}
    assert found == {(url, "deepcrew-redis", 1), (f"{url}?format=agents-redis", "agents-redis", 5)}


def test_a_prefix_in_the_url_is_the_sdks_key_prefix(library, url):
    say(url, "b", "In lab", key_prefix="lab")
    (store,) = library.add(f"{url}?prefix=lab")
    assert (store.format, texts(library)) == ("agents-redis", ["In lab"])


def test_a_lifetime_survives_a_delete_a_clearing_and_their_undo(library, redis_server):
    fill_redis_sessions(url := redis_server.url, ttl=5000)
    library.add(url)
    library.delete(one(library, "role:user Relax"))
    assert redis_server.client.ttl(KEY) > 4000
    library.clear(url, "screening")
    library.undo(), library.undo()
    assert (items(url), redis_server.client.ttl(KEY) > 4000) == (SCREENING, True)


def test_a_message_added_between_our_read_and_our_write_is_kept(library, url, monkeypatch):
    library.add(url)
    commit, waiting = Lists.commit, ["Theirs"]

    def racing(*given):
        while waiting:
            say(url, "screening", waiting.pop())
        return commit(*given)

    monkeypatch.setattr(Lists, "commit", racing)
    library.delete(one(library, "converged"))
    assert [item["content"] for item in items(url)] == ["Relax BaZrS₃ and LiCoO2", "Both are stable", "Theirs"]


def test_a_damaged_item_is_named_and_kept(library, redis_server, url):
    redis_server.client.linsert(KEY, "before", redis_server.client.lindex(KEY, 3), b'{"content": "\xff"}')
    redis_server.client.rpush(KEY, '{"cut')
    (store,) = library.add(url)
    library.delete(one(library, "role:user Relax"))
    assert (store.records, len(store.warnings)) == (5, 2)
    assert redis_server.client.lrem(KEY, 0, b'{"content": "\xff"}') + redis_server.client.lrem(KEY, 0, '{"cut') == 2


def test_an_encrypted_session_can_only_be_cleared(library, redis_server, url):
    redis_server.client.rpush("agents:session:e:messages", *(f'{{"__enc__":1,"payload":"{n}"}}' for n in "ab"))
    library.add(url)
    first = library.search("encrypted")[0]
    for attempt in (lambda: library.delete(first), lambda: library.new(url, "x", collection="e")):
        with pytest.raises(InvalidEditError, match="encrypted"):
            attempt()
    library.clear(url, "e")
    assert items(url, "e") == []


def test_a_snapshot_restores_the_sessions_and_forget_reaches_it(library, url, tmp_path):
    library.add(url)
    library.snapshot("before")
    redis_session(url, "screening", lambda session: session.clear_session())
    library.apply(library.restore_snapshot("before"))
    assert items(url) == SCREENING

    assert forget(library, "the beamline") == [f"{url} may keep it in the server's own dump or log"]
    assert remains("the beamline", tmp_path / "memdesk") == []
    library.export(tmp_path / "all.zip")
    (copy,) = library.restore(tmp_path / "all.zip", tmp_path / "copy")
    with Library(tmp_path / "another") as other:
        other.add(copy)
        assert texts(other) == texts(library)


def test_each_prefix_has_its_own_file_in_a_bundle_and_in_a_snapshot(library, redis_server, tmp_path):
    url, prefixes = redis_server.url, ("one", "two", "three")
    for prefix in prefixes:
        say(url, "s", f"Only in {prefix}", key_prefix=prefix)
    library.add(url)
    library.snapshot("before")
    library.export(tmp_path / "all.zip")
    copies = [Path(path).read_text() for path in library.restore(tmp_path / "all.zip", tmp_path / "out")]
    assert [sum(f"Only in {prefix}" in copy for copy in copies) for prefix in prefixes] == [1, 1, 1]
    for prefix in prefixes:
        library.edit(one(library, f'"Only in {prefix}"'), text="Edited")
    library.apply(library.restore_snapshot("before"))
    assert [items(url, "s", key_prefix=each)[0]["content"] for each in prefixes] == [f"Only in {p}" for p in prefixes]


def test_a_bundle_with_one_name_twice_is_not_written(tmp_path):
    (tmp_path / "sessions.json").write_text("{}")
    with pytest.raises(MemdeskError, match=r"two files named sessions\.json"):
        pack(tmp_path, {"files": [{"path": "sessions.json"}] * 2}, tmp_path / "all.zip")
    assert not (tmp_path / "all.zip").exists()
