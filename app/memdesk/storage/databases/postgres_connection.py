"""Reaching a PostgreSQL server, and saying why that failed. No server setting is changed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from memdesk.model.errors import InvalidEditError, MemdeskError, StoreBusyError, StoreError
from memdesk.storage.databases import passwords
from memdesk.storage.databases.servers import Address, host_at, require_known

if TYPE_CHECKING:
    from psycopg import Connection

PASSWORD_VARIABLE = "MEMDESK_POSTGRES_PASSWORD"
_DEFAULTS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}
# These only tune the agent's own client or its driver, and are dropped.
_TUNING = (
    *("application_name", "fallback_application_name", "client_encoding"),
    *("prepared_statement_cache_size", "pgbouncer"),
)
# A location is shown and stored, so it cannot hold these.
_SECRETS = ("oauth_client_secret", "scram_client_key", "scram_server_key")


def settled(address: Address, default_port: int) -> Address:
    """The address with its hosts, user and database out of the options, of which only those that count are left."""
    options = {name: value for name, value in address.options.items() if name not in _TUNING}
    if "ssl" in options:  # as JDBC and asyncpg say it
        mode = options.pop("ssl")
        options["sslmode"] = {"true": "require", "false": "disable"}.get(mode.lower(), mode)
    if secret := next((name for name in _SECRETS if name in options), None):
        raise MemdeskError(f"{secret} is a secret, which Memdesk does not keep; put it in a service file")
    if options.keys() - {"schema"}:
        from psycopg.pq import Conninfo

        known = {option.keyword.decode() for option in Conninfo.get_defaults()} - {"replication"}
        require_known(options, {"schema", *known}, "libpq")
    hosts = address.hosts
    if options.keys() & {"host", "port"}:
        names = options.pop("host").split(",") if "host" in options else [host for host, _ in hosts]
        ports = options.pop("port").split(",") if "port" in options else [str(port or "") for _, port in hosts]
        if len(ports) not in (1, len(names)):
            raise MemdeskError("that URL needs one port, or one for each host")
        hosts = tuple(host_at(name, ports[number % len(ports)], default_port) for number, name in enumerate(names))
    path = quote(options.pop("dbname"), safe="") if "dbname" in options else address.path
    if "/" in path or not (path or "service" in options):
        raise MemdeskError("a PostgreSQL URL names a database, as in postgresql://user@localhost:5432/database")
    return replace(address, user=options.pop("user", None) or address.user, hosts=hosts, path=path, options=options)


@contextmanager
def connected(location: str, address: Address) -> Iterator[Connection[Any]]:
    """Connect to a PostgreSQL server. Raises StoreError, whose text never holds the password."""
    import psycopg  # slow to import, and most users have no server

    try:
        with closing(_connect(address)) as connection:
            yield connection
    except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
        raise StoreBusyError(location, "is locked by another program") from None
    except psycopg.errors.ReadOnlySqlTransaction:
        raise StoreError(location, "is read-only for this user, or a replica") from None
    except psycopg.OperationalError as error:
        if _wants_password(error):
            raise StoreBusyError(location, passwords.why_refused(PASSWORD_VARIABLE)) from None
        raise StoreBusyError(location, f"cannot be reached: {_cause(error)}") from None
    except psycopg.errors.UntranslatableCharacter as error:
        if "\\u0000" in str(error):
            raise InvalidEditError("PostgreSQL cannot store the character U+0000 (NUL); leave it out") from None
        raise StoreError(location, f"refused: {_cause(error)}") from None
    except psycopg.Error as error:
        raise StoreError(location, f"refused: {_cause(error)}") from None
    except UnicodeError:
        raise StoreError(location, "takes only valid Unicode text") from None


def accepts(address: Address, password: str) -> bool | None:
    """Whether the server takes this password. None if it cannot be asked now, or asks for no password."""
    import psycopg

    try:
        with closing(_opened(address, password)) as connection:
            return connection.pgconn.used_password or None
    except psycopg.Error as error:
        return False if _wants_password(error) else None


def _connect(address: Address) -> Connection[Any]:
    """Connect, at first without a password of ours, which lets ~/.pgpass and certificates work."""
    import psycopg

    for password in chain([None], passwords.candidates(address.account, PASSWORD_VARIABLE)):
        try:
            return _opened(address, password)
        except psycopg.OperationalError as error:
            if not _wants_password(error):
                raise
            refusal = error
    raise refusal


def _opened(address: Address, password: str | None) -> Connection[Any]:
    import psycopg

    given: dict[str, Any] = {
        "host": ",".join(host for host, _ in address.hosts),
        "port": ",".join(str(port or "") for _, port in address.hosts),
        "dbname": unquote(address.path),
        "user": address.user,
        "password": password,
    }
    if "sslkey" in address.options:  # without any, OpenSSL would prompt on the terminal
        given["sslpassword"] = passwords.of_key_file(address.key_account) or "none given"
    options = {name: value for name, value in address.options.items() if name != "schema"}
    arguments: dict[str, Any] = _DEFAULTS | options | {name: value for name, value in given.items() if value}
    return psycopg.connect(
        application_name="Memdesk",
        client_encoding="UTF8",
        autocommit=True,
        prepare_threshold=None,
        cursor_factory=psycopg.RawCursor,
        **arguments,
    )


def _wants_password(error: Exception) -> bool:
    attempt = getattr(error, "pgconn", None)
    return bool(attempt and attempt.needs_password) or bool(
        re.search("no password supplied|authentication failed", str(error))
    )


def _cause(error: Exception) -> str:
    return re.sub(r"^.*(?:failed|FATAL): +", "", str(error).strip().partition("\n")[0]).rstrip(".")
