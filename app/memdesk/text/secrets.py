"""Finding keys, tokens and passwords, by detect-secrets' rules and a few newer ones. Nothing is checked online."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from memdesk.model.records import Record
from memdesk.model.values import Fields, container_in, unescaped
from memdesk.text.literals import Literals
from memdesk.text.rewriting import rewritten

MASK = "[secret]"
_NAME = (
    r"(?:pass(?:word|wd|phrase)|pwd(?![:=] ?/)|secret(?:[_ -]?(?:access[_ -]?)?key)?"
    r"|api[_ -]?key|(?:access|auth|api)[_ -]?token)"
)
SECRET_NAME = re.compile(rf"(?:.*[_. -])?{_NAME}", re.IGNORECASE)
PASSWORD_IN_URL = "Password in a URL"
# The kinds that are found by the word before them, whatever they look like.
KNOWN_BY_PLACE = ("Token", "Password", "Quoted password", "Assigned password")
_NEWER = {
    "API key": r"\b(?:sk-(?:ant|proj|or|svcacct)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}"
    r"|hf_[A-Za-z]{30,}|AIza[\w-]{35}|gsk_\w{40,})",
    "GitHub token": r"\bgithub_pat_\w{22,}",
    "Bearer token": r"\bBearer (?P<secret>(?=[\w.~+/-]*\d)[\w.~+/-]{20,}=*)",
    "Basic authorisation": r"(?i:authorization)\W{1,6}Basic (?P<secret>[A-Za-z0-9+/]{12,}=*)",
    "Private key": r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
    PASSWORD_IN_URL: r"://[^\s:/@]*:(?P<given>[^\s/]{4,})@",
    "Token": r"(?:(?i:token)\W{0,4}[:=]\W{0,4}|MPRester\(\W{1,3})(?P<secret>(?=[\w-]*\d)[\w-]{16,})",
    "Quoted password": rf"(?i){_NAME}\\*[\"']?\s*[:=]\s*\\*[\"'](?P<given>[^\"'\\\n]{{6,200}})\\*[\"']",
    "Assigned password": rf"(?i)(?:{_NAME}=|--password )(?P<given>[^\s\"'`\\&]{{6,}}(?<![.,;)}}]))",
    "Password": rf"(?i){_NAME}(?:\\*[\"']|\*\*)?(?: (?:for|of) [\w. -]{{1,30}}?)?(?:\s*[:=](?:\*\*)?\s*| is:? )"
    r"(?:\\*[\"'`])?(?P<secret>[^\s\"'`\\]{6,}(?<![.,;)}]))",
}
# Nearly all text has none of these, and is passed over at once.
_SUSPECT = re.compile(r"[\w+/-]{20}|[Pp]ass[wp]|PASS|pwd|PWD|ecret|SECRET|[Kk]ey|KEY|oken|TOKEN|://|Basic ")
_PLACEHOLDER = re.compile(
    rf"[<\[{{$%*(].*|.*(?:\.\.\.|…|\(|redacted|xxxx|your[_ -]|environ|getenv).*|[A-Z_]+|(?i:[a-z_.]*{_NAME})"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_ESCAPED_SPACE = re.compile(r"\\+[nrt]")
_SKIPPED = ("IPPublicDetector", "PrivateKeyDetector", "BasicAuthDetector")


class Secret(NamedTuple):
    kind: str
    text: str


@cache
def _rules() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: Mapping[str, Any] = get_mapping_from_secret_type_to_class()
    known = [
        (kind, pattern)
        for kind, detector in sorted(detectors.items())
        if detector.__name__ not in _SKIPPED
        for pattern in getattr(detector, "denylist", ())
    ]
    return known + [(kind, re.compile(pattern)) for kind, pattern in _NEWER.items()]


def readings_of(text: str) -> list[str]:
    """The text, and a copy with spaces for escaped line breaks, whose n would otherwise join the next word."""
    return [text, _ESCAPED_SPACE.sub(" ", text)] if "\\" in text else [text]


def secrets_in(text: str) -> list[Secret]:
    found: dict[str, str] = {}
    if not may_hold_secret(text):
        return []
    readings = readings_of(text)
    for kind, pattern in _rules():
        for match in chain.from_iterable(map(pattern.finditer, readings)):
            if secret := _secret_in(match):
                found.setdefault(secret, kind)
    literals = Literals(found)
    inside_others = {part for secret in found for part in literals.found_in(secret) if part != secret}
    return [Secret(kind, secret) for secret, kind in found.items() if secret not in inside_others]


def _secret_in(match: re.Match[str]) -> str:
    """Empty if what a rule has matched only stands for a secret."""
    if "given" in match.re.groupindex:  # here even a plain word is a secret
        return "" if _PLACEHOLDER.fullmatch(match["given"]) else match["given"]
    if "secret" in match.re.groupindex:
        return "" if is_stand_in(match["secret"]) else match["secret"]
    # The patterns of detect-secrets may stop short of a token's end, or take in the space or the quote beside it.
    token = match[0]
    if token[-1].isalnum() and (rest := re.match(r"[\w-]+", match.string[match.end() : match.end() + 500])):
        token += rest[0]
    return token.strip(" \t\n\"'=:")


def is_stand_in(text: str) -> bool:
    """A placeholder, a variable's name or a plain word, as in "the password is required"."""
    if not (_PLACEHOLDER.fullmatch(text) or _PLAIN_WORD.fullmatch(text)):
        return False
    return not re.search("[a-z][A-Z]", text.partition("environ")[0])  # a capital inside a word is likely random


def secrets_of(value: Any, name: str = "") -> Iterator[Secret]:
    """The secrets in all texts of a JSON value, also in JSON that is nested in a string."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (*secrets_in(key), *secrets_of(item, key))
    elif isinstance(value, list):
        for item in value:
            yield from secrets_of(item, name)
    elif type(value) is int and value > 99_999 and SECRET_NAME.fullmatch(name):
        yield Secret("Password", str(value))
    elif isinstance(value, str) and name not in ("signature", "encrypted_content"):
        if (inner := container_in(value)) is not None:
            yield from secrets_of(inner)
        elif SECRET_NAME.fullmatch(name) and len(value) > 5 and " " not in value and not _PLACEHOLDER.fullmatch(value):
            yield Secret("Password", value)
        else:
            yield from secrets_in(unescaped(value))


def masked(text: str, known: Iterable[Secret] = (), mask: str = MASK) -> str:
    texts = [secret.text for secret in (*known, *secrets_in(text))]
    masks = dict.fromkeys([*texts, *(json.dumps(each)[1:-1] for each in texts)], mask)
    return Literals(masks).replace(text, masks) if masks else text


def secrets_of_record(record: Record) -> list[Secret]:
    """The title is searched with the text, since it may say that the text is a password."""
    return list(secrets_of([record.fields, {record.title: record.text}]))


def masked_fields(fields: Fields, known: Sequence[Secret], mask: str = MASK) -> Fields:
    texts = {secret.text for secret in known}

    def hide(_: object, value: Any) -> Any:
        return masked(value, known, mask) if isinstance(value, str) else mask if str(value) in texts else value

    result: Fields = rewritten(fields, hide, everywhere=True)
    return result


def may_hold_secret(text: str) -> bool:
    return bool(_SUSPECT.search(text))
