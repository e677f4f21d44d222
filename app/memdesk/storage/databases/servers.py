"""A server's URL, taken apart so that its password can be kept out of everything that we store or print."""

from __future__ import annotations

from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from memdesk.model.errors import MemdeskError


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str | None
    host: str
    port: int
    path: str
    options: dict[str, str]
    password: str | None = field(default=None, repr=False)

    @property
    def account(self) -> str:
        """The URL as far as the port: what a password belongs to."""
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        return f"{self.scheme}://{user}{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


def parse_address(url: str, default_port: int) -> Address:
    """Parse a server's URL. Its errors do not repeat the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port or default_port
        (parts.hostname or "").encode("idna")
    except ValueError:
        parts = None
    if parts is None or not parts.hostname or parts.fragment or "@" in parts.path:
        raise MemdeskError(
            "that is not a URL of the form scheme://[user:password@]host[:port]/database. "
            "In a password, write / as %2F, ? as %3F and # as %23"
        )
    options = dict(parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True))
    password = options.pop("password", None) or unquote(parts.password or "") or None
    user = options.pop("username", None) or unquote(parts.username or "") or None
    return Address(parts.scheme, user, parts.hostname, port, parts.path.strip("/"), options, password)
