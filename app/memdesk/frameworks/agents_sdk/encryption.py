"""The items that EncryptedSession stores. Memdesk has no key to them."""

from __future__ import annotations

from collections.abc import Iterable

from memdesk.formats.chat import response_items
from memdesk.formats.chat.messages import Seen
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Part
from memdesk.model.values import Fields


def is_encrypted(item: Fields) -> bool:
    return item.get("__enc__") == 1 and "payload" in item


def refuse_encrypted(items: Iterable[Fields]) -> None:
    if any(map(is_encrypted, items)):
        raise InvalidEditError(
            "these messages are encrypted by the Agents SDK's EncryptedSession, and Memdesk has no key: "
            "it can clear such a session, but not add to it or change a part of it"
        )


def describe(item: Fields) -> Seen:
    """How an item of a session reads, whether it is encrypted or not."""
    if is_encrypted(item):
        return Seen(None, Part.OTHER, "encrypted", "Encrypted by EncryptedSession. Memdesk has no key to read it.")
    return response_items.describe(item)
