"""Servers' passwords: in the system keyring or the environment, and never in a file of ours."""

from __future__ import annotations

import os
from contextlib import suppress

_SERVICE = "Memdesk"
_known: dict[str, str] = {}


def remember(account: str, password: str) -> bool:
    """Returns whether the keyring took it. If not, it is known to this process only."""
    import keyring

    _known[account] = password
    try:
        keyring.set_password(_SERVICE, account, password)
    except Exception:  # each backend has errors of its own
        return False
    return True


def password_for(account: str, variable: str) -> str | None:
    if account in _known:
        return _known[account]
    import keyring

    with suppress(Exception):
        if password := keyring.get_password(_SERVICE, account):
            return password
    return os.environ.get(variable) or None
