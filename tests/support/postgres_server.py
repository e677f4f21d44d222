import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.support.helpers import free_port, wait_until

USER, PASSWORD = "lab", "s3cr@t/word"


def postgres_programs():
    """Debian keeps them off the PATH. Wine sees those for Linux, and cannot run them."""
    if os.name == "nt":
        return None
    places = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return next((Path(place).parent for place in places if place), None)


class PostgresServer:
    """A real server on a free loopback port, far from UTC. It trusts `lab`, and asks other users for a password."""

    def __init__(self, programs=None, certificates=None):
        """With `certificates`, it also has a socket in `folder`, and TLS, in which `keyed` needs a certificate."""
        self._programs = programs or postgres_programs()
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}
        self.folder = Path(tempfile.mkdtemp(prefix="memdesk-postgres-"))
        if self._user:
            shutil.chown(self.folder, **self._user)
        self.port, self._made = free_port(), 0
        setting_up = ["-D", self.folder, "-U", USER, "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([self._programs / "initdb", *setting_up], check=True, capture_output=True, cwd="/", **self._user)
        rules = f"host all {USER} 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        self._settings = []
        if certificates:
            rules = f"local all all trust\nhostssl all keyed 127.0.0.1/32 cert\n{rules}"
            self._settings = [f"unix_socket_directories={self.folder}", "ssl=on", "ssl_ca_file=server.crt"]
            for name in ("server.crt", "server.key"):
                Path(shutil.copy(certificates / name, self.folder)).chmod(0o600)
                if self._user:
                    shutil.chown(self.folder / name, **self._user)
        (self.folder / "pg_hba.conf").write_text(rules)
        self.start()

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        settings += ["timezone=Asia/Tokyo", "datestyle=iso,dmy", *self._settings]
        command = [self._programs / "postgres", "-D", self.folder, *(f"--{setting}" for setting in settings)]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="/", **self._user)
        wait_until(self._answers)

    def _answers(self):
        with suppress(psycopg.OperationalError):
            return query(self.url("postgres"), "SELECT 1")

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://{USER}@127.0.0.1:{self.port}/{database}"

    def new_database(self, like=None):
        self._made += 1
        template = like.rpartition("/")[2] if like else "template1"
        query(self.url("postgres"), f"CREATE DATABASE lab{self._made} TEMPLATE {template}")
        return self.url(f"lab{self._made}")


def query(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


def tables_of(url):
    names = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {name: query(url, f"SELECT t::text FROM {name} t ORDER BY 1") for (name,) in names}
