"""A server's URL, taken apart so that its passwords can be kept out of everything that we store or print."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode

from memdesk.model.errors import MemdeskError

# Unlike urlsplit, this takes libpq's lists of hosts, and a URL without a host.
_URL = re.compile(r"(?P<scheme>[^:]+)://(?:(?P<account>[^/?#]*)@)?(?P<hosts>[^/?#]*)(?P<path>[^?#@]*)(?:\?([^#]*))?")
_HOST = re.compile(r"(?:\[(?P<numbers>[\w:.%]+)\]|(?P<name>[^\s:\[\]]*))(?::(?P<port>[0-9]{0,5}))?")
# What redis-py and libpq call the password of a client's key file.
_KEY_PASSWORDS = ("ssl_password", "sslpassword")
SOCKET_SCHEME = "unix"


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str | None
    # Each host with its port. A host may be the path of a socket, or empty for the client's default.
    hosts: tuple[tuple[str, int | None], ...]
    path: str
    options: dict[str, str] = field(repr=False)
    password: str | None = field(default=None, repr=False)
    key_password: str | None = field(default=None, repr=False)

    @property
    def account(self) -> str:
        """What a password belongs to. Two of libpq's options lead to another server under the same URL."""
        return self.start + query_of({k: v for k, v in self.options.items() if k in ("service", "hostaddr")}, "")

    @property
    def start(self) -> str:
        """The URL as far as the port, or the socket."""
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        if self.scheme == SOCKET_SCHEME:
            return f"{self.scheme}://{user}{quote(self.hosts[0][0])}"
        return f"{self.scheme}://{user}{','.join(_spelled(host, port) for host, port in self.hosts)}"

    @property
    def key_account(self) -> str:
        """What the password of the client's key file is kept under."""
        return f"{self.account} key file"


def _spelled(host: str, port: int | None) -> str:
    name = quote(host, safe="") if is_socket(host) else f"[{host}]" if ":" in host else host
    return f"{name}:{port}" if port else name


def is_socket(host: str) -> bool:
    return host.startswith(("/", "@"))


def parse_address(url: str, default_port: int) -> Address:
    """Parse a server's URL. Its errors do not repeat the URL, which may hold a password."""
    parts = _URL.fullmatch(url.strip())
    if parts is None:
        raise malformed()
    user, _, password = (parts["account"] or "").partition(":")
    options = dict(parse_qsl((parts[5] or "").replace("+", "%2B"), keep_blank_values=True))
    key_passwords = [options.pop(name, None) for name in _KEY_PASSWORDS]
    is_path = parts["scheme"] == SOCKET_SCHEME
    if is_path and (parts["hosts"] or not parts["path"]):
        raise MemdeskError("a socket's URL has its whole path after three slashes: unix:///run/redis.sock?db=0")
    return Address(
        parts["scheme"],
        options.pop("username", None) or unquote(user) or None,
        ((unquote(parts["path"]), None),) if is_path else hosts_in(parts["hosts"], default_port),
        "" if is_path else parts["path"].strip("/"),
        options,
        options.pop("password", None) or unquote(password) or None,
        next(filter(None, key_passwords), None),
    )


def hosts_in(text: str, default_port: int) -> tuple[tuple[str, int | None], ...]:
    found = [_HOST.fullmatch(each) for each in text.split(",")]
    if not all(found):
        raise malformed()
    return tuple(
        host_at(unquote(each["numbers"] or each["name"]), each["port"] or "", default_port) for each in found if each
    )


def host_at(host: str, port: str, default_port: int) -> tuple[str, int | None]:
    """Without a host, the port too is left to the client."""
    try:
        if not is_socket(host):
            (host := host.lower()).encode("idna")
        number = int(port or 0)
    except ValueError:
        raise malformed() from None
    if not 0 <= number < 2**16 or "\0" in host or (not is_socket(host) and re.search(r"[\s/@?#]", host)):
        raise malformed()
    return host, number or (default_port if host else None)


def malformed() -> MemdeskError:
    return MemdeskError(
        "that is not a URL of the form scheme://[user:password@]host[:port]/database. "
        "In a password, write / as %2F, ? as %3F and # as %23"
    )


def require_known(options: Mapping[str, str], known: Collection[str], client: str) -> None:
    """An option is named only if it looks like one, since it may be the rest of a password."""
    for name, value in options.items():
        if name not in known:
            named = f"the option {name}" if value and re.fullmatch("[a-z_]+", name) else "one of that URL's options"
            raise MemdeskError(f"{named} is none that {client} documents, or none that Memdesk can use")


def query_of(options: Mapping[str, str], safe: str) -> str:
    """The options in their one order and spelling, with the question mark."""
    return f"?{urlencode(sorted(options.items()), quote_via=quote, safe=safe)}" if options else ""
