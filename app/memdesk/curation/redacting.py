"""Replacing what must not be shared, in text, in JSON at any depth, and in a copy of a store."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from memdesk.curation.secrets import readings_of, secrets_of
from memdesk.model.values import container_in, same, unescaped
from memdesk.storage import json_splice

_EMAIL = re.compile(r"(?<![\w.+-])(?<!\\)[\w.+-]{1,64}(?:@|%40)[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}")
_WORD_START = r"(?:(?<![^\W_])|(?<=\\[nrt]))"
_HOME = re.compile(r"(?<![\w.])(?:/home|/Users|[A-Z]:\\+Users)[/\\]+[\w.-]*\w")


class Redactor:
    """First `learn` all that is to be shared, so that a password is also replaced where nothing gives it away."""

    def __init__(self, words: Iterable[str] = (), *, exactly: str = "", home: str = "") -> None:
        """With `exactly`, it replaces that text and nothing else."""
        self._is_exact = bool(exactly)
        # Numbered, so that two users or keys stay two.
        self.found: dict[str, str] = {exactly: FORGOTTEN} if exactly else {home: "~"} if len(home) > 1 else {}
        listed = sorted({" ".join(word.split()) for word in words} - {""}, key=len, reverse=True)
        self._words = [
            re.compile(_WORD_START + r"\s+".join(map(re.escape, word.split())) + r"(?![^\W_])", re.IGNORECASE)
            for word in listed
        ]

    def learn(self, value: Any) -> None:
        if self._is_exact:
            return
        for secret in secrets_of(value):
            self.found.setdefault(secret.text, f"redacted-secret-{len(self.found)}")
        self._walk(value, self._learn_text)

    def _learn_text(self, text: str) -> str:
        for reading in readings_of(text):
            for address in _EMAIL.findall(reading) if "@" in text or "%40" in text else ():
                self.found.setdefault(address, f"redacted-email-{len(self.found)}")
            self.found.update(dict.fromkeys(_HOME.findall(reading), "~"))
        return text

    def redacted(self, value: Any) -> Any:
        literals = sorted(self.found, key=len, reverse=True)

        def redact(text: str) -> str:
            for literal in literals:
                text = text.replace(literal, self.found[literal]).replace(
                    json.dumps(literal)[1:-1], self.found[literal]
                )
            for number, word in enumerate(self._words, 1):
                text = word.sub(f"redacted-word-{number}", text)
            return text

        return self._walk(value, redact)

    def _walk(self, value: Any, change: Callable[[str], str]) -> Any:
        if isinstance(value, dict):
            return {change(key): self._walk(item, change) for key, item in value.items()}
        if isinstance(value, list):
            return [self._walk(item, change) for item in value]
        if not isinstance(value, str):
            return change(str(value)) if type(value) is int and str(value) in self.found else value
        if (inner := container_in(value)) is not None:
            return value if same(new := self._walk(inner, change), inner) else json_splice.rewrite(value, inner, new)
        plain = unescaped(value)
        return value if (text := change(plain)) == plain else text

    def left_in(self, data: bytes) -> int:
        """How many of the texts found are still in these bytes, bare or escaped."""
        text = data.decode("utf-8", "replace") if self._words else ""
        # A database's own bytes spell a short word by chance.
        words = sum(any(len(found[0]) > 4 for found in word.finditer(text)) for word in self._words)
        return words + sum(any(spelling in data for spelling in spellings(literal)) for literal in self.found)


FORGOTTEN = "[forgotten]"


def spellings(text: str) -> set[bytes]:
    once = {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
    written = {text, *once, *(json.dumps(each)[1:-1] for each in once)}
    return {each.encode("utf-8", "replace") for each in written} | {text.encode("utf-16-le", "replace")}
