"""The ways in which one text can be stored: in any encoding, escaped as JSON, and in either Unicode form."""

from __future__ import annotations

import json
import unicodedata
from contextlib import suppress

# Every encoding that a store can have. Bytes that cannot be decoded as a whole are searched in each.
CODECS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_DEEPEST_ESCAPING = 4


def written_forms(text: str) -> set[str]:
    """As it is, and as the usual JSON writers escape it, also inside other JSON."""
    forms = {text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))}
    forms |= {form.replace("\n", "\r\n") for form in forms}
    for _ in range(_DEEPEST_ESCAPING):
        escaped = {json.dumps(form, ensure_ascii=in_ascii)[1:-1] for form in forms for in_ascii in (True, False)}
        if escaped <= forms:
            break
        forms |= escaped
    return forms


def spellings(text: str) -> set[bytes]:
    found = set()
    for form in written_forms(text):
        for codec in CODECS:
            with suppress(UnicodeEncodeError):
                found.add(form.encode(codec))
    return found
