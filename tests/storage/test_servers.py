"""Real servers as labs run them: on sockets, with TLS, and for users who may do little."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import keyring
import pytest

from memdesk import NotForgottenError
from memdesk.model.errors import MemdeskError, StoreError
from memdesk.storage.databases import passwords, postgres_connection
from tests.support import file_keyring
from tests.support.frameworks import fill_langgraph, fill_redis_sessions
from tests.support.graphs import fill_threads
from tests.support.helpers import PROGRAM, files_in, free_port, one, texts, wait_until
from tests.support.postgres_server import PostgresServer, postgres_programs, query, tables_of

PASSWORD, KEY_PASSWORD = "s3cr-word", "s3cr-key"


@pytest.fixture(autouse=True)
def _no_password_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(passwords, "_held", {})
    yield
    assert not any(b"s3cr" in data for data, _ in files_in(tmp_path / "memdesk").values())


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """The server's is its own authority, and has signed that of the client `keyed`, whose key has a password."""
    if not (shutil.which("openssl") and (postgres_programs() or shutil.which("redis-server"))):
        pytest.skip("needs: sudo apt install openssl postgresql redis-server")
    folder = tmp_path_factory.mktemp("certificates")
    for command in (
        "-nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1 -addext keyUsage=digitalSignature,keyCertSign "
        "-keyout server.key -out server.crt",
        f"-passout pass:{KEY_PASSWORD} -subj /CN=keyed -CA server.crt -CAkey server.key -keyout me.key -out me.crt",
    ):
        new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-sha256"]
        subprocess.run([*new, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


def restart(server, *options, password=None):
    server.stop()
    server.start(password, list(map(str, options)))
    server.client.set("deepcrew:k", "An entry")


def problem(library, url):
    (store,) = library.add(url)
    library.remove(url)
    assert "s3cr" not in f"{store.location} {store.problem}"
    return store.problem


def test_redis_takes_its_database_as_an_option_and_on_a_socket(library, redis_server):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        restart(redis_server, "--unixsocket", path := Path(folder, "Lab redis.sock"), password=PASSWORD)
        fill_redis_sessions(url := f"unix://{quote(str(path))}?db=2&password={PASSWORD}")
        (store,) = library.add(url)
        library.edit(one(library, "beamline"), text="Booked")
        assert store.location == f"unix://{quote(str(path))}?db=2"
        library.remove(url)
        library.add(f"redis://:{PASSWORD}@127.0.0.1:{redis_server.port}?db=2&socket_timeout=9&decode_responses=true")
        assert texts(library, "booked") == ["Booked"]


def test_redis_with_tls_and_a_clients_certificate(library, redis_server, certificates):
    authority, port = certificates / "server.crt", free_port()
    tls = ["--tls-cert-file", authority, "--tls-key-file", certificates / "server.key", "--tls-ca-cert-file", authority]
    restart(redis_server, "--tls-port", port, *tls)
    url = f"rediss://127.0.0.1:{port}/0"
    keyed = f"{url}?ssl_certfile={certificates}/me.crt&ssl_keyfile={certificates}/me.key"

    assert "ssl_ca_certs=FILE" in problem(library, url)
    assert "rediss://" in problem(library, url.replace("rediss", "redis"))
    assert "is missing" in problem(library, f"{url}?ssl_ca_certs={certificates}/nowhere")
    assert "ssl_password" in problem(library, f"{keyed}&ssl_ca_certs={authority}")
    assert problem(library, f"{keyed}&ssl_password={KEY_PASSWORD}&ssl_cert_reqs=none&ssl_check_hostname=false") is None
    library.add(f"{keyed}&ssl_password={KEY_PASSWORD}&ssl_ca_certs={authority}&ssl_min_version=772")
    library.edit(one(library, "entry"), text="Edited")
    assert redis_server.client.get("deepcrew:k") == "Edited"


def test_a_redis_user_who_may_only_read_can_browse_and_is_told_why_not_to_edit(library, redis_server):
    fill_redis_sessions(redis_server.url)
    redis_server.client.set("deepcrew:k", "An entry")
    redis_server.client.execute_command("ACL", "SETUSER", "ana", "on", f">{PASSWORD}", "~*", "+@read")
    url = redis_server.url.replace("//", f"//ana:{PASSWORD}@")
    with pytest.raises(MemdeskError, match="refused that password"):
        library.add(url.replace(PASSWORD, "s3cr-typo"))
    assert [(store.problem, store.records) for store in library.add(url)] == [(None, 1), (None, 5)]
    library.snapshot("read")
    for words in ("entry", "beamline"):
        with pytest.raises(StoreError, match="is read-only for this user"):
            library.delete(one(library, words))
    assert (len(texts(library)), library.history()) == (6, [])
    assert "+select" in problem(library, url.removesuffix("0") + "1")


def test_a_redis_user_with_only_some_keys_gets_those(library, redis_server):
    fill_redis_sessions(redis_server.url)
    fill_redis_sessions(redis_server.url, key_prefix="theirs")
    redis_server.client.set("deepcrew:k", "Theirs")
    redis_server.client.execute_command("ACL", "SETUSER", "ana", "on", f">{PASSWORD}", "~agents:*", "+@read")
    (store,) = library.add(redis_server.url.replace("//", f"//ana:{PASSWORD}@"))
    assert (store.problem, store.records) == (None, 5)


@pytest.mark.slow
def test_a_cluster_is_named_also_to_a_user_who_may_only_read(library, redis_server):
    redis_server.stop()
    redis_server.start(options=["--cluster-enabled", "yes", "--cluster-port", str(free_port())])
    client, url = redis_server.client, redis_server.url
    assert "Redis Cluster" in problem(library, url)  # it has no slots yet
    client.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
    client.execute_command("ACL", "SETUSER", "ana", "on", f">{PASSWORD}", "~*", "+@read")
    wait_until(lambda: client.execute_command("CLUSTER INFO")["cluster_state"] == "ok")
    for each in (url, url.removesuffix("0") + "1", url.replace("//", f"//ana:{PASSWORD}@")):
        assert "Redis Cluster" in problem(library, each)


@pytest.mark.slow
def test_a_disabled_keyring_is_named_when_the_password_is_given_and_when_it_is_missed(redis_server):
    restart(redis_server, password=PASSWORD)
    disabled = os.environ | {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
    for arguments in (["add", f"{redis_server.url}?password={PASSWORD}"], ["stores"]):
        done = subprocess.run([PROGRAM, *arguments], env=disabled, capture_output=True, text=True)
        assert "the keyring is disabled" in done.stderr
        assert "MEMDESK_REDIS_PASSWORD" in done.stderr
        assert "s3cr" not in done.stdout + done.stderr


def test_a_locked_keyring_is_named(library, redis_server, monkeypatch):
    class Locked(file_keyring.Keyring):
        def set_password(self, *_):
            raise keyring.errors.KeyringLocked

    monkeypatch.setattr(keyring.core, "_keyring_backend", Locked())
    restart(redis_server, password=PASSWORD)
    library.add(f"{redis_server.url}?password={PASSWORD}")
    assert "the keyring is locked" in " ".join(library.problems())


@pytest.fixture(scope="module")
def secured(certificates):
    if not postgres_programs():
        pytest.skip("needs: sudo apt install postgresql")
    server = PostgresServer(certificates=certificates)
    fill_langgraph(url := server.url("postgres"))
    query(url, f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'; CREATE ROLE keyed LOGIN")
    query(url, "GRANT ALL ON store TO guest, keyed")
    yield server
    server.remove()


def test_postgres_on_a_socket_by_a_service_and_by_a_list_of_hosts(library, secured, home):
    (home / "services").write_text(
        f"[lab]\nhost=127.0.0.1\nport={secured.port}\nuser=lab\ndbname=postgres\n", encoding="utf-8"
    )
    with socket.socket() as unused, pytest.MonkeyPatch.context() as patch:
        unused.bind(("127.0.0.1", 0))
        patch.setenv("PGSERVICEFILE", str(home / "services"))
        hosts = f"127.0.0.1:{unused.getsockname()[1]},127.0.0.1:{secured.port}"
        for url in (
            f"postgresql:///postgres?host={secured.folder}&port={secured.port}&user=lab",
            f"postgresql+psycopg://lab@{quote(str(secured.folder), safe='')}:{secured.port}/postgres",
            f"postgresql://lab@{hosts}/postgres?target_session_attrs=read-write",
            "postgresql://?service=lab",
        ):
            assert problem(library, url) is None


def test_postgres_with_channel_binding_and_with_a_clients_certificate(library, secured, certificates):
    url = f"{secured.url('postgres')}?sslmode=verify-full&sslrootcert={certificates}/server.crt"
    keyed = f"{url.replace('lab@', 'keyed@')}&sslcert={certificates}/me.crt&sslkey={certificates}/me.key"
    assert "channel binding required" in problem(library, f"{url}&channel_binding=require")  # `lab` is just trusted
    assert problem(library, f"{url.replace('lab@', f'guest:{PASSWORD}@')}&channel_binding=require") is None
    assert "private key file" in problem(library, keyed)
    assert problem(library, f"{keyed}&sslpassword={KEY_PASSWORD}") is None
    assert "invalid channel_binding value" in problem(library, f"{url}&channel_binding=perhaps")


def test_postgres_takes_a_search_path_in_its_options(library, lab):
    query(lab, "CREATE SCHEMA ana; ALTER TABLE store SET SCHEMA ana")
    assert library.add(f"{lab}?options=-c%20search_path%3Dana&connect_timeout=10")[0].records == 3
    library.edit(one(library, "furnace"), text="Sold")
    assert query(lab, "SELECT count(*) FROM ana.store WHERE value->>'text' = 'Sold'") == [(1,)]


@pytest.mark.slow
def test_postgres_gives_up_after_the_urls_connect_timeout(library, monkeypatch):
    monkeypatch.setitem(postgres_connection._DEFAULTS, "connect_timeout", 3600)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://lab@127.0.0.1:{silent.getsockname()[1]}/lab?connect_timeout=2"
        assert "timeout expired" in library.add(url)[0].problem


def test_a_row_level_policy_is_named_for_what_it_hides_and_for_what_it_refuses(library, lab):
    user = f"ana_{lab.rpartition('/')[2]}"
    query(lab, f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}'; GRANT ALL ON store TO {user}")
    query(lab, "ALTER TABLE store ENABLE ROW LEVEL SECURITY")
    (store,) = library.add(url := lab.replace("lab@", f"{user}:{PASSWORD}@"))
    assert store.records == 0
    assert store.warnings[0] == "a row-level security policy on store may hide rows from this user"
    query(lab, "CREATE POLICY sees ON store FOR SELECT USING (prefix = 'memories.ana')")
    query(lab, "CREATE POLICY edits ON store FOR UPDATE USING (key = 'furnace')")
    library.edit(one(library, "furnace"), text="The furnace is sold")
    before = tables_of(lab)
    for attempt in (
        lambda: library.edit(one(library, "reference"), text="NMC"),
        lambda: library.delete(one(library, "furnace")),
        lambda: library.new(url, "New", collection="store:memories.ana"),
    ):
        with pytest.raises(StoreError, match="row-level security policy"):
            attempt()
    with pytest.raises(NotForgottenError, match="row-level security policy"):
        library.apply(library.forget("digits"))
    assert (tables_of(lab), len(library.history())) == (before, 1)
    assert library.add(lab)[0].warnings == ()  # the table's owner is not subject to it


def test_a_table_of_memory_that_the_user_may_not_read_is_named(library, postgres_server):
    fill_langgraph(url := postgres_server.new_database())
    fill_threads(url)
    user = f"eve_{url.rpartition('/')[2]}"
    query(url, f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}")
    query(url, f"REVOKE ALL ON store FROM {user}; CREATE TABLE salaries (id int PRIMARY KEY)")
    (store,) = library.add(url.replace("lab@", f"{user}:{PASSWORD}@"))
    assert store.warnings == ("this user may not read store, so the memory there is not shown",)
    with pytest.raises(NotForgottenError, match="could not be searched in store, which this user may not read"):
        library.apply(library.forget("digits"))


@pytest.mark.parametrize(
    "place",
    [
        f"host=127.0.0.1 dbname=lab user=ana password={PASSWORD}",
        f"password = '{PASSWORD}' dbname=lab",
        "host=127.0.0.1 dbname=lab",
        f"jdbc:postgresql://127.0.0.1/lab?user=ana&password={PASSWORD}",
        f"Host=127.0.0.1;Password={PASSWORD}",
    ],
)
def test_another_form_of_address_is_refused_without_its_password(library, place):
    with pytest.raises(MemdeskError, match="give a server as a URL") as refusal:
        library.add(place)
    assert PASSWORD not in str(refusal.value)
