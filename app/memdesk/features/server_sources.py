"""Adding a server as a source, and keeping or forgetting its passwords."""

from __future__ import annotations

from contextlib import suppress

from memdesk.model.errors import MemdeskError
from memdesk.model.stores import AddedSource, Source, is_url
from memdesk.storage.databases import passwords
from memdesk.sync.shared_servers import format_at
from memdesk.workspace.locations import server_at
from memdesk.workspace.workspace import Workspace


def add_server(workspace: Workspace, url: str, format_name: str | None, password: str | None) -> AddedSource:
    server, address = server_at(url)
    location, warnings = server.location_at(address), []
    if address.key_password:
        passwords.hold(address.key_account, address.key_password)
    password = password or address.password
    needs_one = address.user and server.users_have_passwords
    if needs_one and not (password or any(passwords.candidates(address.account, server.password_variable))):
        raise MemdeskError(
            "that URL names a user but no password. A password alone goes after a colon: //:password@host"
        )
    proven = server.accepts(address, password) if password else None
    if proven is False:
        raise MemdeskError(f"{location} refused that password")
    if password:
        passwords.hold(address.account, password)
    # A source keeps its format, on which the ids of its records depend.
    known = next((each.format for each in workspace.sources.all() if each.location == location), None)
    source = Source(location, format_at(location, server, [format_name, known]))
    if password and not passwords.remember(address.account, password, proven=bool(proven)):
        warnings.append(_not_kept(f"the password of {location}", server.password_variable))
    if address.key_password and not passwords.remember(address.key_account, address.key_password, proven=True):
        warnings.append(_not_kept("the password of its key file", passwords.KEY_VARIABLE))
    if known not in (None, source.format):
        workspace.catalog.unsee_source(location)  # a store that was found beside it may now be its own
    workspace.sources.add(source)
    return AddedSource(location, ". ".join(warnings))


def forget_passwords(workspace: Workspace, url: str) -> None:
    """They stay while another source needs them."""
    address = server_at(url)[1]
    for other in filter(is_url, (source.location for source in workspace.sources.all())):
        with suppress(MemdeskError):  # its format is a plug-in that has gone
            if server_at(other)[1].account == address.account:
                return
    passwords.forget(address.account)
    passwords.forget(address.key_account)


def _not_kept(what: str, variable: str) -> str:
    cause = passwords.why_no_keyring() or "the keyring is locked, or refused it"
    return f"{cause}, so {what} is not kept. Next time, give it in the environment variable {variable}"
