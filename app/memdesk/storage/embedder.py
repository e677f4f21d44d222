"""Asking an OpenAI-compatible endpoint for the vectors of texts, for a store that keeps one for each record."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from memdesk.model.errors import MemdeskError
from memdesk.model.records import clip
from memdesk.model.summaries import Endpoint
from memdesk.model.values import is_number, object_in, shown, value_at

KEY_VARIABLE = "MEMDESK_EMBEDDER_KEY"
_BATCH = 64
# In seconds. An agent that writes to SQLite gives up after five.
_WAIT_UNDER_LOCK = 2.0

Vector = list[float]


class EmbedderError(MemdeskError):
    """No fitting vector can be had."""


class Embedder:
    """For one change. It remembers answers and its first failure, so it can be asked before a store is locked."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._timeout = endpoint, endpoint.timeout
        self._known: dict[tuple[str, int | None], Vector] = {}
        self._failure = None if endpoint.url else EmbedderError("no embedding model is set for this store")

    @property
    def name(self) -> str:
        return f"the model {self._endpoint.model} at {self._endpoint.url}"

    def hurry(self) -> None:
        """Call it before locking the store."""
        self._timeout = min(self._timeout, _WAIT_UNDER_LOCK)

    def vectors(self, texts: Sequence[str], size: int | None) -> list[Vector]:
        """One for each text, of `size` numbers if that is given. Raises EmbedderError."""
        missing = [text for text in dict.fromkeys(texts) if (text, size) not in self._known]
        for start in range(0, len(missing), _BATCH):
            if self._failure:
                raise self._failure
            try:
                batch = missing[start : start + _BATCH]
                self._known |= zip([(text, size) for text in batch], self._sized(batch, size), strict=True)
            except EmbedderError as error:
                self._failure = error
                raise
        return [self._known[text, size] for text in texts]

    def _sized(self, texts: list[str], size: int | None) -> list[Vector]:
        found = self._ask(texts)
        if size and len(found[0]) > size:  # some models can be cut short, but others refuse to be asked
            found = self._ask(texts, dimensions=size)
        if wrong := [len(vector) for vector in found if len(vector) != (size or len(found[0]))]:
            raise EmbedderError(f"{self.name} gives {wrong[0]:,} numbers, and this store's vectors have {size}")
        return found

    def _ask(self, texts: list[str], **options: int) -> list[Vector]:
        inputs = [text.replace("\n", " ") for text in texts]
        reply = self._post({"model": self._endpoint.model, "input": inputs, "encoding_format": "float", **options})
        data = reply.get("data")
        found = [value_at(each, ("embedding",)) for each in data] if isinstance(data, list) else []
        if len(found) != len(texts) or not all(map(_is_vector, found)):
            raise EmbedderError(f"{self.name} sent a reply that is not one vector for each text")
        return [list(map(float, vector)) for vector in found]

    def _post(self, payload: dict[str, Any]) -> dict[str, Any]:
        import httpx2  # slow to import, and most runs ask no model

        url = self._endpoint.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):  # httpx2's own error would show the key
            raise EmbedderError(f"{KEY_VARIABLE} holds a line break or another character that no key has")
        headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})}
        try:
            # The texts and the key go only where the user said: no redirects, and no proxy for this computer.
            with httpx2.Client(follow_redirects=False, trust_env=not is_local, timeout=self._timeout) as client:
                response = client.post(url, content=json.dumps(payload), headers=headers)
        except httpx2.TimeoutException:
            raise EmbedderError(f"{self.name} did not answer within {self._timeout:g} seconds") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ImportError, ValueError) as cause:
            raise EmbedderError(f"{self.name} failed: {cause}") from None
        reply = object_in(response.content) or {}
        if not response.is_success:
            error = reply.get("error") or response.reason_phrase
            said = shown(error.get("message", error) if isinstance(error, dict) else error)
            said = said.replace(key, f"${KEY_VARIABLE}") if key else said
            raise EmbedderError(f"{self.name} answered {response.status_code}: {clip(said, 200)}")
        return reply


def _is_vector(value: Any) -> bool:
    """Stores keep 32-bit floats, and divide by a vector's length."""
    return isinstance(value, list) and all(is_number(each) and abs(each) < 1e38 for each in value) and any(value)


def likeness(first: Vector, second: Vector) -> float:
    """The cosine of two vectors."""
    lengths = math.hypot(*first) * math.hypot(*second)
    return sum(a * b for a, b in zip(first, second, strict=False)) / lengths if lengths else 0
