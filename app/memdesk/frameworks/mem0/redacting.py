"""Changing the texts in a copy of a vector store, such as a snapshot. A real store is never changed in this way."""

from __future__ import annotations

import json

from memdesk.frameworks.mem0.points import is_memory
from memdesk.frameworks.mem0.rules import with_copies
from memdesk.model.values import Fields
from memdesk.storage.copies import Changer


def changed_payload(payload: Fields, change: Changer) -> tuple[Fields, bool]:
    """The payload after `change`, and whether the memory's own text is among what changed."""
    new = json.loads(change(json.dumps(payload, ensure_ascii=False)))
    has_new_text = is_memory(payload) and is_memory(new) and new["data"] != payload["data"]
    return with_copies(new) if has_new_text else new, has_new_text
