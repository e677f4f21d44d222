"""Reaching a PostgreSQL server, and saying why that failed. No server setting is changed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from memdesk.model.errors import InvalidEditError, StoreBusyError, StoreError
from memdesk.storage.databases import passwords
from memdesk.storage.databases.servers import Address

if TYPE_CHECKING:
    from psycopg import Connection

PASSWORD_VARIABLE = "MEMDESK_POSTGRES_PASSWORD"
TLS_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey")
_CONNECT_TIMEOUT = 3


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
            advice = f"Add it again with the password, or set {PASSWORD_VARIABLE}"
            raise StoreBusyError(location, f"needs a password, or another one. {advice}") from None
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

    tls: dict[str, Any] = {name: value for name, value in address.options.items() if name in TLS_OPTIONS}
    return psycopg.connect(
        host=address.host,
        port=address.port,
        dbname=unquote(address.path),
        user=address.user,
        password=password,
        connect_timeout=_CONNECT_TIMEOUT,
        tcp_user_timeout=10_000,
        keepalives_idle=5,
        keepalives_interval=2,
        application_name="Memdesk",
        client_encoding="UTF8",
        autocommit=True,
        prepare_threshold=None,
        cursor_factory=psycopg.RawCursor,
        **tls,
    )


def _wants_password(error: Exception) -> bool:
    attempt = getattr(error, "pgconn", None)
    return bool(attempt and attempt.needs_password) or bool(
        re.search("no password supplied|authentication failed", str(error))
    )


def _cause(error: Exception) -> str:
    return re.sub(r"^.*(?:failed|FATAL): +", "", str(error).strip().partition("\n")[0]).rstrip(".")
