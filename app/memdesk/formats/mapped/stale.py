"""Finding what is made from a record's text, and so would be stale after an edit: a vector, a hash or a copy."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memdesk.formats.mapped.paths import general, is_blob, is_numbers, single_values, words_in
from memdesk.formats.mapped.reading import text_of, text_places
from memdesk.model.values import FieldPath, Fields, same, value_at

_VECTOR_WORDS = {"embedding", "embeddings", "emb", "embed", "vector", "vectors", "vec"}
_HASH_WORDS = {"hash", "checksum", "digest", "fingerprint", "signature", "etag", "crc", "md", "sha"}
# A field that is named like a vector or a hash, but only says how that was made.
_ABOUT_WORDS = {"model", "provider", "name", "type", "algorithm", "version", "dim", "dims", "size", "commit", "git"}
_VECTOR_FILES = (".faiss", ".index", ".npy", ".npz", ".ann", ".hnsw", ".usearch", ".lance", ".pt", ".safetensors")
_SHORTEST_UNNAMED_VECTOR = 16
_HEX = re.compile(r"[0-9a-fA-F]{8,128}")
# A shorter text, such as "yes", turns up elsewhere by chance.
_TELLING_LENGTH = 16


def left_stale(before: Fields, after: Fields, text_path: str) -> list[str]:
    """What in a record is made from its text, and is the same after an edit."""
    made = _made_from_text(before, text_path, _TELLING_LENGTH)
    return [
        f"{what} in the field {general(path)}"
        for what, path in made
        if same(value_at(before, path), value_at(after, path))
    ]


def stale_in_records(records: Sequence[Fields], text_path: str) -> list[str]:
    """A copy of a short text counts only if half of the records have one in that field."""

    def found(shortest: int) -> Counter[str]:
        made = (_made_from_text(fields, text_path, shortest) for fields in records)
        return Counter(
            each for some in made for each in dict.fromkeys(f"{what} in the field {general(p)}" for what, p in some)
        )

    sure = found(_TELLING_LENGTH)
    return [each for each, count in found(4).items() if each in sure or 2 * count > len(records)]


def _made_from_text(fields: Fields, text_path: str, shortest: int) -> Iterator[tuple[str, FieldPath]]:
    text, own = text_of(fields, text_path), [path for path, _ in text_places(fields, text_path)]
    letters = _letters(text)
    for path, value in single_values(fields):
        if value in (None, "") or any(path[: len(each)] == each for each in own):
            continue
        if isinstance(value, str) and len(value) >= len(letters) >= shortest and letters in _letters(value):
            yield "a copy of the text", path
        elif is_vector(path, value):
            yield "a vector", path
        elif _is_hash(path, value, text):
            yield "a hash", path
        elif is_blob(value):
            yield "binary data", path


def stale_elsewhere(values: Iterable[tuple[FieldPath, Any]], texts: Iterable[str]) -> Iterator[tuple[str, FieldPath]]:
    """The vectors, and the copies of these texts, among values that belong to no record."""
    telling = {letters for letters in map(_letters, texts) if len(letters) >= _TELLING_LENGTH}
    found: set[str] = set()
    for path, value in values:
        if general(path) in found:
            continue
        if is_vector(path, value):
            found.add(general(path))
            yield "a vector", path
        elif (
            isinstance(value, str) and len(value) >= _TELLING_LENGTH and any(map(_letters(value).__contains__, telling))
        ):
            found.add(general(path))
            yield "a copy of the text", path


def stale_beside(path: Path) -> list[str]:
    """Files of vectors beside the store, if they are named after it or as an index."""
    with suppress(OSError):
        return [
            f"vectors in the file {other.name}"
            for other in sorted(path.parent.iterdir())
            if other.suffix in _VECTOR_FILES
            and other != path
            and (other.name.startswith(path.stem) or set(words_in(other.stem)) & {"index", *_VECTOR_WORDS})
        ]
    return []


def is_vector(path: FieldPath, value: Any) -> bool:
    names = {word for step in path if isinstance(step, str) for word in words_in(step)}
    is_named = bool(names & _VECTOR_WORDS) and not names & _ABOUT_WORDS
    if is_numbers(value):
        return is_named or (len(value) >= _SHORTEST_UNNAMED_VECTOR and any(type(each) is float for each in value))
    return is_named and (is_blob(value) or (isinstance(value, str) and bool(value)))


def _is_hash(path: FieldPath, value: Any, text: str) -> bool:
    names = set(words_in(str(path[-1])))
    if names & _HASH_WORDS and not names & _ABOUT_WORDS:
        return True
    if not (isinstance(value, str) and _HEX.fullmatch(spelled := value.replace("-", "").lower())):
        return False
    forms = {form.encode("utf-8", "replace") for form in (text, text.strip().lower())}
    sums = (hashlib.new(name, form, usedforsecurity=False) for name in ("md5", "sha1", "sha256") for form in forms)
    return any(each.hexdigest().startswith(spelled) for each in sums)


def _letters(text: str) -> str:
    """A copy that is kept for searching often lacks the capitals and the punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())
