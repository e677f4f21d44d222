"""Servers' passwords: in the system keyring or the environment, and never in a file of ours."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

_SERVICE = "Memdesk"
_held: dict[str, str] = {}


def hold(account: str, password: str) -> None:
    """Keep a password in memory for as long as this process runs."""
    _held[account] = password


def remember(account: str, password: str, *, proven: bool) -> bool:
    """Save a password in the keyring.

    Returns whether the keyring has one now. A password that could not be tried does not replace another.
    """
    import keyring

    try:
        if proven or not keyring.get_password(_SERVICE, account):
            keyring.set_password(_SERVICE, account, password)
    except Exception:  # each backend has errors of its own
        return False
    return True


def forget(account: str) -> None:
    import keyring

    _held.pop(account, None)
    with suppress(Exception):
        keyring.delete_password(_SERVICE, account)


def candidates(account: str, variable: str) -> Iterator[str]:
    """The passwords to try. The keyring is asked last, since it may prompt the user."""
    yield from filter(None, (_held.get(account), os.environ.get(variable)))
    import keyring

    stored = None
    with suppress(Exception):
        stored = keyring.get_password(_SERVICE, account)
    yield from filter(None, [stored])
