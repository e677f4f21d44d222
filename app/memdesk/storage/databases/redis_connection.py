"""Reaching a Redis server, and saying why that failed. Browsing needs no command outside the category @read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from memdesk.model.errors import MemdeskError, StoreBusyError, StoreError
from memdesk.storage.databases import passwords
from memdesk.storage.databases.servers import SOCKET_SCHEME, Address, malformed, query_of, require_known

if TYPE_CHECKING:
    from redis import Redis

PASSWORD_VARIABLE = "MEMDESK_REDIS_PASSWORD"
BATCH = 1000
_CONNECT_TIMEOUT = 2.0
_ANSWER_TIMEOUT = 4.0
_OWN_OPTIONS = ("prefix", "format")
_TIMEOUTS = ("socket_timeout", "socket_connect_timeout")
_TLS_OPTIONS = (
    *("ssl_ca_certs", "ssl_ca_path", "ssl_ca_data", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_ciphers"),
    *("ssl_check_hostname", "ssl_min_version", "ssl_include_verify_flags", "ssl_exclude_verify_flags"),
)
# These only tune the agent's own client, and are dropped.
_TUNING = (
    *("socket_keepalive", "socket_read_size", "retry_on_timeout", "retry_on_error", "max_connections", "timeout"),
    *("health_check_interval", "protocol", "client_name", "lib_name", "lib_version", "decode_responses", "encoding"),
    *("encoding_errors", "legacy_responses"),
)
_IN_CLUSTER = (
    "is a node of a Redis Cluster, which Memdesk does not open: a node has only a part of the keys. "
    "Keep the memory on a standalone server"
)


def settled(address: Address) -> Address:
    """The address with its database as the path, and only the options that count. Raises MemdeskError."""
    if len(address.hosts) > 1:
        raise MemdeskError("a Redis URL names one server: Memdesk opens neither a cluster nor a sentinel")
    if not address.hosts[0][0]:
        raise malformed()
    require_known(address.options, ("db", *_OWN_OPTIONS, *_TIMEOUTS, *_TLS_OPTIONS, *_TUNING), "redis-py")
    options = {name: value for name, value in address.options.items() if name not in _TUNING}
    database = options.pop("db", None) or address.path or "0"  # as in redis-py, the option wins
    if not database.isdecimal():
        raise MemdeskError("a Redis URL has a database number, as in redis://localhost:6379/0")
    if address.scheme != "rediss" and (tls := sorted(options.keys() & _TLS_OPTIONS)):
        raise MemdeskError(f"{tls[0]} is for TLS, whose URL starts with rediss://")
    _arguments(options)
    return replace(address, path=str(int(database)), options=options)


def location_at(address: Address) -> str:
    """The one spelling of a `settled` address."""
    if address.scheme != SOCKET_SCHEME:
        return f"{address.start}/{address.path}{query_of(address.options, ':/')}"
    return address.start + query_of({**address.options, "db": address.path}, ":/")


def _arguments(options: dict[str, str]) -> dict[str, Any]:
    """The options as redis-py's client takes them."""
    given = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    if not given:
        return {}
    from redis.connection import parse_url

    try:
        arguments: dict[str, Any] = dict(parse_url(f"redis://{query_of(given, '')}"))  # type: ignore[no-untyped-call]
        if "ssl_min_version" in arguments:
            arguments["ssl_min_version"] = int(arguments["ssl_min_version"])
    except ValueError as error:
        raise MemdeskError(f"that URL has an option that redis-py cannot read: {error}") from None
    if name := next((name for name in _TIMEOUTS if not 0 < arguments.get(name, 1) < 10**6), None):
        raise MemdeskError(f"{name} is a number of seconds above 0")
    if "ssl_cert_reqs" in arguments:
        arguments["ssl_cert_reqs"] = arguments["ssl_cert_reqs"].lower().removeprefix("cert_")
    return arguments


@contextmanager
def connected(location: str, address: Address, prefix: str) -> Iterator[Redis]:
    """Connect for the keys under a prefix. Raises StoreError, whose text never holds a password."""
    import redis  # slow to import, and most users have no server

    try:
        with _connect(address, prefix) as client:
            yield client
    except redis.AuthenticationError:
        raise StoreBusyError(location, passwords.why_refused(PASSWORD_VARIABLE)) from None
    except (redis.ConnectionError, redis.TimeoutError, OSError) as error:
        raise StoreBusyError(location, f"cannot be reached: {_why_unreached(str(error), address)}") from None
    except redis.ReadOnlyError:
        raise StoreError(location, "is a read-only replica") from None
    except redis.RedisError as error:
        raise StoreError(location, _why_refused(error)) from None


def _why_unreached(error: str, address: Address) -> str:
    advice = ""
    if "CERTIFICATE_VERIFY_FAILED" in error and "mismatch" not in error:
        advice = ". Name its authority's certificate with ?ssl_ca_certs=FILE"
    elif "PEM lib" in error:
        advice = f". If the key file has a password, give it as ssl_password, or set {passwords.KEY_VARIABLE}"
    elif address.scheme == "rediss" and "No such file" in error:
        advice = ". A file that its URL names is missing"
    elif address.scheme == "redis" and re.search("reset by peer|closed by server", error):
        advice = ". If it uses TLS, its URL starts with rediss://"
    return error.rstrip(".") + advice


def _why_refused(error: Exception) -> str:
    from redis import exceptions

    text = str(error)
    of_a_cluster = (exceptions.ClusterCrossSlotError, exceptions.ClusterDownError, exceptions.AskError)
    if isinstance(error, of_a_cluster) or "cluster mode" in text:
        return _IN_CLUSTER
    if not isinstance(error, exceptions.NoPermissionError):
        return f"refused: {text}"
    if "'select'" in text:
        return "does not let this user choose a database other than 0. The user needs +select as well"
    if re.search("'(watch|multi|set|del|eval|[lr]push|lset|pexpire)'", text):
        return f"is read-only for this user, who needs +@write and +@transaction to change it: {text}"
    return f"refused: {text}"


def _connect(address: Address, prefix: str) -> Redis:
    """A password is sent only to a server that asks for one, so that the environment's does not go to all."""
    import redis

    for password in chain([] if address.user else [None], passwords.candidates(address.account, PASSWORD_VARIABLE)):
        with suppress(redis.AuthenticationError):
            return _greeted(address, password, prefix)
    raise redis.AuthenticationError


def accepts(address: Address, password: str) -> bool | None:
    """Whether the server takes this password. None if it cannot be asked now."""
    import redis

    try:
        _greeted(address, password, "").close()
    except redis.AuthenticationError as error:
        return None if "without any password configured" in str(error) else False
    except (redis.RedisError, OSError):
        return None
    return True


def _greeted(address: Address, password: str | None, prefix: str) -> Redis:
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.exceptions import NoPermissionError
    from redis.retry import Retry

    ((host, port),) = address.hosts
    arguments: dict[str, Any] = {"socket_connect_timeout": _CONNECT_TIMEOUT, "socket_timeout": _ANSWER_TIMEOUT}
    arguments |= {"unix_socket_path": host} if address.scheme == SOCKET_SCHEME else {"host": host, "port": port}
    if address.scheme == "rediss":
        # As a function, it is asked only if the key has a password, and OpenSSL does not prompt on the terminal.
        arguments |= {"ssl": True, "ssl_password": lambda: passwords.of_key_file(address.key_account) or ""}
    arguments |= _arguments(address.options)
    retry = Retry(NoBackoff(), 0)
    client = Redis(db=int(address.path), username=address.user, password=password, retry=retry, protocol=2, **arguments)
    try:
        # In place of PING, which a reader may not send. A cluster refuses it, since the keys lie in different slots.
        client.exists(prefix + "{a}", prefix + "{b}")
    except BaseException as error:
        if isinstance(error, NoPermissionError) and "'select'" not in str(error):
            return client
        client.close()
        raise
    return client


def pattern_for(prefix: str) -> bytes:
    """What SCAN matches the keys under a prefix by."""
    return re.sub(rb"[*?\[\]\\]", rb"\\\g<0>", prefix.encode()) + b"*"
