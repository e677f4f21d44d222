"""The real deepcrew on a real Redis server."""

import os
import subprocess

import pytest

from memdesk import ConflictError, StoreError
from memdesk.storage.databases.keyspace import Keyspace
from tests.support.frameworks import curate_playbook, deepcrew_redis, load_episodes, load_playbook, record_episode
from tests.support.helpers import PROGRAM, ROOT, files_in, one, store_at, texts

PASSWORD = "s3cr@t/word"
IN_URL = "s3cr%40t%2Fword"


def test_edits_are_read_back_and_the_agent_writes_on(library, redis_server):
    async def before(provider):
        await provider.store("lab:furnace", "1100 °C")
        await record_episode(provider, "Gap of BaZrS₃?", "1.8 eV")
        await curate_playbook(provider, "ana", "no units")

    async def after(provider):
        await record_episode(provider, "next")
        episodes, playbook = await load_episodes(provider), await load_playbook(provider, "ana")
        return await provider.retrieve("lab:furnace"), [e.response for e in episodes], [e.content for e in playbook]

    deepcrew_redis(redis_server.url, before, prefix="lab[1]:")
    redis_server.client.set("lab1:other", "not under the prefix")
    (store,) = library.add(redis_server.url + "?prefix=lab[1]:")
    assert store.records == 3
    library.edit(one(library, "furnace"), text="1200 °C")
    library.edit(one(library, "BaZrS3"), text="1.9 eV")
    library.new(store.location, "Cite sources", collection="procedural:ana")
    seen = deepcrew_redis(redis_server.url, after, prefix="lab[1]:")
    assert seen == ("1200 °C", ["1.9 eV", "answer"], ["Avoid: no units", "Cite sources"])


def test_a_lifetime_survives_an_edit_a_delete_and_their_undo_and_no_setting_changes(library, redis_server):
    client = redis_server.client
    client.set("deepcrew:k", "old", ex=5000)
    library.add(redis_server.url)
    for step in (
        lambda: library.edit(one(library, ""), text="new"),
        library.undo,
        lambda: (library.delete(one(library, "")), library.undo()),
    ):
        step()
        assert 4000 < client.ttl("deepcrew:k") <= 5000
    assert not [command for command in client.info("commandstats") if "config" in command]


def test_a_write_between_our_read_and_ours_is_a_conflict(library, redis_server, monkeypatch):
    redis_server.client.set("deepcrew:k", "old")
    library.add(redis_server.url)
    commit = Keyspace.commit
    monkeypatch.setattr(
        Keyspace, "commit", lambda *given: redis_server.client.set("deepcrew:k", "theirs") and commit(*given)
    )
    with pytest.raises(ConflictError):
        library.edit(one(library, ""), text="ours")
    assert (redis_server.client.get("deepcrew:k"), library.history()) == ("theirs", [])


def test_a_key_of_another_type_or_encoding_is_named_and_left_alone(library, redis_server):
    client = redis_server.client
    client.mset({"deepcrew:good": "fine", "deepcrew:bytes": b"\xff"})
    client.rpush("deepcrew:list", "x")
    (store,) = library.add(redis_server.url)
    assert [warning.split()[2] for warning in store.warnings] == ["deepcrew:bytes", "deepcrew:list"]
    with pytest.raises(StoreError, match="not a string"):
        library.new(store.location, "x", key="list")
    library.clear(store.location)
    assert sorted(client.keys()) == ["deepcrew:bytes", "deepcrew:list"]


def test_a_server_that_is_down_costs_only_itself_and_comes_back(library, redis_server, crystalyse):
    redis_server.client.set("deepcrew:k", "kept")
    library.add(redis_server.url)
    redis_server.stop()
    assert texts(library, "kept") == ["kept"]
    assert library.problems()[0].startswith(f"{redis_server.url} cannot be reached")
    library.edit(one(library, "heusler"), text="Other stores work")
    redis_server.start()
    assert store_at(library, redis_server.url).problem is None


@pytest.fixture
def guarded(redis_server, tmp_path):
    """Runs the program against a server with a password, and checks that it goes nowhere it should not."""
    redis_server.client.set("deepcrew:k", "hidden value")
    redis_server.stop()
    redis_server.start(PASSWORD)

    def memdesk(*arguments, **settings):
        done = subprocess.run([PROGRAM, *arguments], env=os.environ | settings, capture_output=True, text=True)
        kept = b"".join(data for data, _ in files_in(tmp_path / "memdesk").values())
        assert "s3cr" not in done.stdout + done.stderr
        assert b"s3cr" not in kept
        return done

    return memdesk


@pytest.mark.slow
def test_a_password_in_the_url_goes_to_the_keyring(redis_server, guarded, tmp_path):
    keyring = {"PYTHON_KEYRING_BACKEND": "tests.support.file_keyring.Keyring", "PYTHONPATH": str(ROOT)}
    keyring["TEST_KEYRING"] = str(tmp_path / "keyring")
    url = redis_server.url.replace("//", f"//:{IN_URL}@")
    assert guarded("add", url, "--json", **keyring).stderr == ""
    redis_server.client.set("deepcrew:k", "later value")
    assert "later value" in guarded("search", "", **keyring).stdout
    assert "refused that password" in guarded("add", url.replace(IN_URL, "s3cr-typo"), **keyring).stderr
    assert guarded("stores", **keyring).stderr == ""
    assert guarded("remove", url, **keyring).returncode == 0
    assert "s3cr" not in (tmp_path / "keyring").read_text()


@pytest.mark.slow
def test_a_password_in_a_mistyped_url_is_neither_kept_nor_printed(redis_server, guarded):
    place = f"127.0.0.1:{redis_server.port}"
    for arguments in (
        [f"redis://s3cret@{place}"],
        [f"redis:/:s3cret@{place}"],
        [f":s3cret@{place}"],
        ["x", f"redis://:s3cret@{place}"],
    ):
        assert guarded("add", *arguments).returncode in (1, 2)


def test_a_lifetime_survives_an_undo_that_goes_key_by_key(library, redis_server):
    for key in ("a", "b"):
        redis_server.client.set(f"deepcrew:{key}", "v", ex=5000)
    library.add(redis_server.url)
    library.clear(redis_server.url)
    redis_server.client.set("deepcrew:b", "v")
    library.undo()
    assert redis_server.client.ttl("deepcrew:a") > 4000


@pytest.mark.slow
def test_without_a_keyring_the_password_comes_from_the_environment(redis_server, guarded):
    assert "MEMDESK_REDIS_PASSWORD" in guarded("add", f"{redis_server.url}?password={IN_URL}").stderr
    assert "needs a password" in guarded("stores").stderr
    assert "needs a password" in guarded("stores", MEMDESK_REDIS_PASSWORD="s3cr wrong").stderr
    assert guarded("stores", MEMDESK_REDIS_PASSWORD=PASSWORD).stderr == ""
    assert "write / as %2F" in guarded("add", redis_server.url.replace("//", f"//:{PASSWORD}@")).stderr
