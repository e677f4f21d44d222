"""The ways in which one text can be stored: in any encoding, escaped as JSON, and in either Unicode form."""

from __future__ import annotations

import json
import unicodedata
from contextlib import suppress
from itertools import product

from memdesk.storage.files.encoding import LEGACY_ENCODINGS

# Every encoding that a store can have. Bytes that cannot be decoded as a whole are searched in each.
CODECS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# Older code pages. A file in one of them may be read as Windows-1252, and its text then looks garbled.
_CODE_PAGES = (
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874"),
    *("iso8859-2", "koi8-r", "koi8-u", "cp866", "cp932", "euc-jp", "gb18030", "cp950", "cp949"),
)
_DEEPEST_ESCAPING = 4


def code_pages_for(text: str) -> list[str]:
    """One code page for each further way in which the text can be spelled."""
    text = unicodedata.normalize("NFC", text)
    by_spelling: dict[bytes, str] = {}
    for codec in (*CODECS, *_CODE_PAGES):
        with suppress(UnicodeEncodeError):
            by_spelling.setdefault(text.encode(codec), codec)
    return [codec for codec in by_spelling.values() if codec not in CODECS]


def garbled_forms(text: str) -> set[str]:
    """How the text reads where its code page was taken for another. Windows-1252 has no letter for five bytes."""
    spelled = [unicodedata.normalize("NFC", text).encode(codec) for codec in code_pages_for(text)]
    forms = {data.decode("cp1252", errors) for data in spelled for errors in ("surrogateescape", "replace")}
    for data, codec in product(spelled, LEGACY_ENCODINGS):
        with suppress(UnicodeDecodeError):
            forms.add(data.decode(codec))
    return forms


def written_forms(text: str) -> set[str]:
    """The text as it is, and as the usual JSON writers escape it, also inside other JSON."""
    forms = {text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))}
    forms |= {form.replace("\n", "\r\n") for form in forms}
    for _ in range(_DEEPEST_ESCAPING):
        escaped = {json.dumps(form, ensure_ascii=in_ascii)[1:-1] for form in forms for in_ascii in (True, False)}
        if escaped <= forms:
            break
        forms |= escaped
    return forms


def spellings(text: str) -> set[bytes]:
    found, codecs = set(), [*CODECS, *code_pages_for(text)]
    for form in written_forms(text):
        for codec in codecs:
            with suppress(UnicodeEncodeError):
                found.add(form.encode(codec))
    return found
