"""Servers' passwords: in the system keyring or the environment, and never in a file of ours."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

_SERVICE = "Memdesk"
# For the password of a client's key file, whatever the server.
KEY_VARIABLE = "MEMDESK_KEY_PASSWORD"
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
    return why_no_keyring() is None  # a disabled one takes any password, and keeps none


def why_no_keyring() -> str | None:
    """Why no password can be kept at all. None if there is a keyring, though it may be locked."""
    import keyring
    from keyring.backends import fail, null

    try:
        backend = keyring.get_keyring()
    except Exception:
        return "the keyring that PYTHON_KEYRING_BACKEND or keyringrc.cfg names cannot be loaded"
    if isinstance(backend, null.Keyring):
        return "the keyring is disabled, by PYTHON_KEYRING_BACKEND or `keyring --disable`"
    return "this system has no keyring" if isinstance(backend, fail.Keyring) else None


def why_refused(variable: str) -> str:
    """For a server that took none of the `candidates`. It continues a sentence that starts with the server's URL."""
    if cause := why_no_keyring():
        return f"needs a password, or another one. None is kept, since {cause}; set {variable}"
    return f"needs a password, or another one. Add it again with the password, or set {variable}"


def of_key_file(account: str) -> str | None:
    return next(candidates(account, KEY_VARIABLE), None)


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
