"""Changing the texts and numbers of a record wherever it keeps them."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memdesk.model.errors import InvalidEditError
from memdesk.model.values import FieldPath, is_number, object_in, parse_like, same, shown, unescaped

_BOOKKEEPING = re.compile(
    r"(?:.*_)?(?:id|at|kind|type)|role|name|tool_name|timestamp|time|status|outcome|signature|encrypted_content|vector"
    r"|embedding_json|uses|formula|confidence|importance"
)
Rewrite = Callable[[FieldPath, Any], Any]


def rewritten(
    value: Any, rewrite: Rewrite, path: FieldPath = (), *, everywhere: bool = False, names: bool = False
) -> Any:
    """Return the value with `rewrite` applied to each text and number. JSON in a string is unescaped for it first.

    Ids, times and the like are skipped, unless `everywhere`. So is "name", a message's tool, unless `names`.
    """
    if isinstance(value, list):
        return [
            rewritten(item, rewrite, (*path, n), everywhere=everywhere, names=names) for n, item in enumerate(value)
        ]
    if isinstance(value, dict):
        is_data = everywhere or "properties" in path
        return {
            name: rewritten(item, rewrite, (*path, name), everywhere=everywhere, names=names)
            if is_data or (names and name == "name") or not _BOOKKEEPING.fullmatch(name)
            else item
            for name, item in value.items()
        }
    plain = unescaped(value) if isinstance(value, str) else value
    result = rewrite(path, plain) if isinstance(value, str) or is_number(value) else plain
    return value if same(result, plain) else result


def replacing(find: str, replacement: str, *, regex: bool, match_case: bool) -> tuple[re.Pattern[str], Rewrite]:
    """The pattern to find, and a function that replaces it. A number must stay a number, and JSON must stay JSON."""
    try:
        pattern = re.compile(find if regex else re.escape(find), 0 if match_case else re.IGNORECASE)
        template = replacement if regex else replacement.replace("\\", "\\\\")
        pattern.sub(template, "")
    except (re.error, IndexError, OverflowError) as error:
        raise InvalidEditError(f"that is no valid regular expression or replacement: {error}") from error
    if pattern.search(""):
        raise InvalidEditError("that would match everywhere; give some text to find")

    def rewrite(path: FieldPath, value: Any) -> Any:
        text = pattern.sub(template, shown(value) if is_number(value) else value)
        if isinstance(value, str):
            return value if text != value and object_in(value) and not object_in(text) else text
        with suppress(InvalidEditError):
            return number if is_number(number := parse_like(text, value, "")) else value
        return value

    return pattern, rewrite
