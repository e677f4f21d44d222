"""JSON values: comparing them, reaching into them, and turning them into text and back."""

from __future__ import annotations

import enum
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

from memdesk.model.errors import InvalidEditError

T = TypeVar("T")
Fields = dict[str, Any]
FieldPath = tuple[str | int, ...]


class Absent(enum.Enum):
    """Stands for a field that is not there, which differs from null."""

    ABSENT = enum.auto()


ABSENT = Absent.ABSENT

TYPE_NAMES = {
    str: "text",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
    type(None): "null",
}

_SURROGATE = re.compile("[\ud800-\udfff]")
_DEEP_ESCAPES = re.compile(r"(?:\\{1,16}u[0-9a-fA-F]{4})+")
_ONE_LETTER = re.compile(r"(?i:\\{1,16}(?-i:u)d[89ab][0-9a-f]{2}(?=\\{1,16}(?-i:u)d[c-f]))?\\{1,16}u[0-9a-fA-F]{4}")
_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def canonical(value: Any) -> str:
    """A spelling that equal values share. Unlike ==, it tells 1 from 1.0 and true, and finds NaN equal to NaN."""
    return "" if value is ABSENT else json.dumps(value, sort_keys=True)


def same(first: Any, second: Any) -> bool:
    return first is second or canonical(first) == canonical(second)


def printable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and no UTF-8 consumer does."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def unescaped(text: str) -> str:
    """Show the non-ASCII escapes of JSON-in-a-string as letters. It also works on JSON that was cut off."""
    if "\\u" not in text or not text.lstrip().startswith(("{", "[", '"')):
        return text
    return _ESCAPES.sub(lambda run: run[0] if run[0] == "\\\\" else json.loads(f'"{run[0]}"'), text)


def decoded(text: str) -> str:
    """The text with letters in place of JSON's escapes, wherever they are and however often they were escaped again."""
    return printable(_DEEP_ESCAPES.sub(lambda run: _letters_in(run[0]), text))


def decoded_with_origins(text: str) -> tuple[str, Sequence[int]]:
    """`decoded(text)`, and for each place in it and for its end, the place in `text`."""
    if "\\u" not in text:
        return text, range(len(text) + 1)
    pieces, places, done = [], list[int](), 0
    for escape in _ONE_LETTER.finditer(text):
        pieces += [text[done : escape.start()], _letters_in(escape[0])]
        places += range(done, escape.start() + 1)
        done = escape.end()
    return printable("".join([*pieces, text[done:]])), [*places, *range(done, len(text) + 1)]


def _letters_in(escapes: str) -> str:
    return str(json.loads('"' + re.sub(r"\\+", r"\\", escapes) + '"'))


def shown(value: Any) -> str:
    """A value as a person reads it: text bare, anything else as JSON."""
    if type(value) is str and value.isascii():
        return value
    if value is ABSENT:
        return ""
    return printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def editable(value: Any) -> str:
    """Like `shown`, but `parse_like` reads it back as the same value, lone surrogates included."""
    if value is ABSENT:
        return ""
    return value if isinstance(value, str) else escape_surrogates(json.dumps(value, ensure_ascii=False))


def pretty(value: Any) -> str:
    """Indented JSON that parses back to the same value."""
    return escape_surrogates(json.dumps(value, indent=2, ensure_ascii=False))


def escape_surrogates(json_text: str) -> str:
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def is_strict_json(value: Any) -> bool:
    """Whether any JSON parser can take the value: it has no NaN, no infinity and no half of a character."""
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return False
    return True


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def finite(value: Any) -> Any:
    """Spell NaN and the infinities as text, for readers that take only strict JSON."""
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    return [finite(item) for item in value] if isinstance(value, list) else value


def parse_json(text: str, what: str) -> Any:
    try:
        return json.loads(text, parse_float=_finite_float)
    except json.JSONDecodeError as error:
        raise InvalidEditError(
            f"{what} is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InvalidEditError(f"{what} is too large or nested too deeply") from error


def _finite_float(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError(text)
    return number


def object_in(text: Any) -> Fields | None:
    """The object that some JSON text holds, or None."""
    try:
        parsed = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def container_in(text: str) -> Any:
    """The object or list that a text is, or None."""
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    return None


def parse_object(text: str, what: str) -> Fields:
    value = parse_json(text, what)
    if not isinstance(value, dict):
        raise InvalidEditError(f'{what} must be a JSON object, such as {{"name": 1.5}}')
    return value


def parse_like(text: str, old: Any, name: str) -> Any:
    """Read what a user typed as a value of the type that `old` has. Without a type to keep, guess."""
    if isinstance(old, str):
        return text
    typed = text.strip()
    number = _parse_number(typed)
    if typed == "null":
        return None
    if is_number(old):
        if number is None:
            raise InvalidEditError(f"{name} is a number, such as -2.14; “{typed}” is not")
        return float(number) if isinstance(old, float) else number
    if isinstance(old, bool):
        if typed.lower() not in ("true", "false"):
            raise InvalidEditError(f"{name} is true or false; “{typed}” is neither")
        return typed.lower() == "true"
    if isinstance(old, list | dict):
        value = parse_json(typed, name)
        if not isinstance(value, type(old)):
            raise InvalidEditError(f"{name} is a JSON {'list' if isinstance(old, list) else 'object'}")
        return value
    if number is not None:
        return number
    try:
        return json.loads(typed)
    except (ValueError, RecursionError):
        return text


def _parse_number(text: str) -> int | float | None:
    text = text.replace("−", "-")
    if text in ("NaN", "Infinity", "-Infinity"):
        return float(text)
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Every value that is not a filled object, with its path. Lists stay whole."""
    if isinstance(value, dict) and (value or not path):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def path_name(path: FieldPath) -> str:
    return printable(".".join(map(str, path)))


def as_lines(value: Any) -> str:
    """An object as `name: value` lines."""
    return "\n".join(f"{path_name(path)}: {shown(item)}" if path else shown(item) for path, item in leaves(value))


def parse_path(dotted: str, value: Any) -> FieldPath:
    """Split `a.b.0` against a value, so that a name which itself has a dot is still found."""
    parts = dotted.split(".")
    path: list[str | int] = []
    while parts:
        if isinstance(value, list):
            if not (parts[0].isdecimal() and int(parts[0]) < len(value)):
                raise InvalidEditError(f"{path_name(tuple(path))} is a list of {len(value)}, counted from 0")
            path.append(index := int(parts.pop(0)))
            value = value[index]
        elif isinstance(value, dict) and all(parts):
            length = next((n for n in range(len(parts), 0, -1) if ".".join(parts[:n]) in value), 0)
            if not length and len(parts) > 1:
                raise InvalidEditError(f"there is no field {parts[0]}; the fields are: {', '.join(value) or 'none'}")
            name, parts = ".".join(parts[: length or 1]), parts[length or 1 :]
            path.append(name)
            value = value.get(name)
        else:
            raise InvalidEditError(f"there is no field “{dotted}”")
    return tuple(path)


def value_at(value: Any, path: FieldPath) -> Any:
    for step in path:
        try:
            value = value[step] if isinstance(value, dict | list) else ABSENT  # type: ignore[index]
        except (LookupError, TypeError):
            return ABSENT
    return value


def as_stored(value: Any, name: str) -> Any:
    """A program's value for the field `name`, as it would be read back from JSON. A tuple becomes a list."""
    try:
        return json.loads(json.dumps(value))
    except (TypeError, ValueError) as error:
        raise InvalidEditError(f"the value for {name} cannot be stored as JSON: {error}") from error


def with_value(value: T, path: FieldPath, new: Any) -> T:
    """A copy with `new` at `path`, sharing all the rest. ABSENT removes the field."""
    if not path:
        return cast("T", new)
    copy: Any = value.copy() if isinstance(value, dict | list) else {}
    if new is ABSENT and len(path) == 1:
        if value_at(copy, path) is not ABSENT:
            del copy[path[0]]
    else:
        copy[path[0]] = with_value(value_at(copy, path[:1]), path[1:], new)
    return cast("T", copy)
