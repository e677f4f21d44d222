"""Asking a model at an OpenAI-compatible endpoint, such as Ollama's or llama.cpp's."""

from __future__ import annotations

import json
import os
import re
import time
import urllib.request
from collections.abc import Iterable
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from memdesk.model.errors import MemdeskError
from memdesk.model.insights import Endpoint
from memdesk.model.records import Part, Record, clip
from memdesk.model.values import Fields, object_in, printable, shown, value_at

KEY_VARIABLE = "MEMDESK_MODEL_KEY"
_LONGEST_REPLY = 4 << 20
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def check(endpoint: Endpoint) -> None:
    try:
        parts = urlsplit(endpoint.url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
    except ValueError:
        is_valid = False
    if endpoint.url and (not is_valid or "@" in endpoint.url or not re.fullmatch("[!-~]+", endpoint.url)):
        raise MemdeskError(f"the endpoint is a URL such as http://localhost:11434/v1. A key goes in {KEY_VARIABLE}")
    if endpoint.url and not endpoint.model.strip():
        raise MemdeskError("give the model's name too, as the server knows it")
    if not 0 < endpoint.timeout <= 3600:
        raise MemdeskError("the time-out is a number of seconds, up to 3600")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The conversation and the key go only where the user said."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def ask(endpoint: Endpoint, task: str, text: str) -> str:
    messages = [{"role": "system", "content": task}, {"role": "user", "content": text}]
    try:
        body = _post(endpoint, {"model": endpoint.model, "messages": messages, "temperature": 0, "stream": False})
    except HTTPError as error:
        with error:
            said = value_at(object_in(error.read1(2000)), ("error",))
        detail = clip(shown(said.get("message", said) if isinstance(said, dict) else said), 200)
        raise _failure(endpoint, f"answered {error.code} {error.reason}{': ' if detail else ''}{detail}") from None
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        late = f"did not answer within {endpoint.timeout:g} seconds"
        raise _failure(endpoint, late if isinstance(cause, TimeoutError) else f"failed: {cause}") from None
    choice = value_at(object_in(body), ("choices", 0))
    reply = value_at(choice, ("message", "content"))
    if not isinstance(reply, str):
        raise _failure(endpoint, "sent a reply that is no chat completion")
    if value_at(choice, ("finish_reason",)) == "length":
        raise _failure(endpoint, "was cut off before the end of its reply")
    if not (reply := _THINKING.sub("", reply).strip()):
        raise _failure(endpoint, "sent an empty reply")
    return printable(reply)


def _post(endpoint: Endpoint, payload: Fields) -> bytes:
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        headers["Authorization"] = f"Bearer {key}"
    url = endpoint.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if is_local else None))
    deadline, body = time.monotonic() + endpoint.timeout, b""
    request = urllib.request.Request(url, json.dumps(payload).encode(), headers)
    with opener.open(request, timeout=endpoint.timeout) as response:
        while len(body) < _LONGEST_REPLY and (piece := response.read1(1 << 16)):
            body += piece
            if time.monotonic() > deadline:
                raise TimeoutError
    return body


def _failure(endpoint: Endpoint, cause: str) -> MemdeskError:
    return MemdeskError(f"the model {endpoint.model} at {endpoint.url} {cause}")


def portions(records: Iterable[Record], size: int = 8000) -> list[str]:
    """A conversation in portions that fit the context of a small model."""
    text = "\n".join(
        f"{r.role or r.title}: {r.text[:size]}" for r in records if r.text and r.part is not Part.REASONING
    )
    found = [""]
    for line in text.split("\n"):
        if len(found[-1]) + len(line) > size and found[-1]:
            found.append("")
        found[-1] += line + "\n"
    return found
