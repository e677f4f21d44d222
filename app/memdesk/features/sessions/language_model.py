"""Asking a model at an OpenAI-compatible endpoint, such as Ollama's or llama.cpp's."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from memdesk.features.sessions.reasoning import without_marks
from memdesk.features.sessions.replies import (
    NoAnswerError,
    answer_in,
    choice_in,
    error_in,
    explanation_of,
    is_about_the_text,
    parsed,
)
from memdesk.features.sessions.waiting import is_busy, seconds_asked_for, wait
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import clip
from memdesk.model.summaries import Endpoint
from memdesk.model.values import Fields, value_at

T = TypeVar("T")

KEY_VARIABLE = "MEMDESK_MODEL_KEY"
_LONGEST_REPLY = 4 << 20
# The seconds before each new try, for a busy server that does not say how long to wait.
_PAUSES = (1, 2, 4, 8, 15, 30)
_LONGEST_WAIT = 300  # in seconds, for one request
_PARAMETERS = {"temperature": 0, "stream": False}
_SYSTEM_ROLE = "system role"
# What we send and can do without, and the words by which a server that refuses it names it.
_DISPENSABLE = {
    "temperature": re.compile(r"\btemperature\b", re.IGNORECASE),
    "stream": re.compile(r"\bstream\b", re.IGNORECASE),
    _SYSTEM_ROLE: re.compile(r"\brole|system (?:message|prompt|instruction)|developer instruction", re.IGNORECASE),
}
# A chat template that has no system role fails inside the server, which may then answer 500.
_REFUSING = (400, 422, 500)


class UnusableReplyError(MemdeskError):
    """The server works, but this reply is of no use. The next one may be."""


class _Response(NamedTuple):
    status: int
    trouble: str  # empty for a chat completion; otherwise it continues a sentence that starts with the model's name
    headers: Mapping[str, str]
    body: Any
    error: Any  # the part of the body that says what went wrong


class LanguageModel:
    """It remembers what the server has refused, so use one for all the requests of a job."""

    def __init__(self, endpoint: Endpoint, report: Report) -> None:
        self.name = endpoint.model
        self._endpoint, self._report = endpoint, report
        self._refused: set[str] = set()

    def ask(self, task: str, text: str, progress: Progress) -> str:
        """The model's whole answer, without its reasoning."""
        body = self._completion(task, without_marks(text), progress)
        try:
            return answer_in(body["choices"][0])
        except NoAnswerError as error:
            raise UnusableReplyError(_about(self._endpoint, str(error))) from None

    def understood(self, answer: str, read: Callable[[str], T | None], wanted: str) -> T:
        """`read` returns None for an answer that is not in the `wanted` form."""
        if (value := read(answer)) is None:
            raise UnusableReplyError(f"the model {self.name} did not answer with {wanted}: {clip(answer, 120)}")
        return value

    def _completion(self, task: str, text: str, progress: Progress) -> Any:
        """Ask until there is one: without what the server refuses, and after a wait while it is busy."""
        waits: list[float] = []
        while True:
            self._report(progress)
            response = _post(self._endpoint, self._payload(task, text))
            if not response.trouble:
                return response.body
            said = _without_key(explanation_of(response.error))
            cause = f"{response.trouble}: {clip(said, 300)}" if said else response.trouble
            named = {name for name, words in _DISPENSABLE.items() if words.search(said)}
            if response.status in _REFUSING and named - self._refused:
                self._refused |= named
            elif is_busy(response.status, response.headers, response.error):
                waits.append(self._next_wait(response, waits, cause))
                wait(waits[-1], self.name, progress, self._report)
            elif is_about_the_text(response.status, response.error):
                raise UnusableReplyError(_about(self._endpoint, cause))
            else:
                raise _failure(self._endpoint, cause)

    def _next_wait(self, response: _Response, waits: list[float], cause: str) -> float:
        """Raises an error instead, once waiting has gone or would go too far."""
        if len(waits) == len(_PAUSES):
            raise _failure(self._endpoint, f"is still busy after {len(waits) + 1} tries. It {cause}")
        asked = seconds_asked_for(response.headers, response.error)
        seconds = _PAUSES[len(waits)] if asked is None else asked
        if sum(waits) + seconds > _LONGEST_WAIT:
            raise _failure(self._endpoint, f"is busy; try again in {seconds:,.0f} seconds. It {cause}")
        return seconds

    def _payload(self, task: str, text: str) -> Fields:
        messages = [{"role": "system", "content": task}, {"role": "user", "content": text}]
        if _SYSTEM_ROLE in self._refused:
            messages = [{"role": "user", "content": f"{task}\n\n{text}"}]
        parameters = {name: value for name, value in _PARAMETERS.items() if name not in self._refused}
        return {"model": self.name, "messages": messages, **parameters}


def check(endpoint: Endpoint, key_variable: str = KEY_VARIABLE) -> None:
    try:
        parts = urlsplit(endpoint.url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
    except ValueError:
        is_valid = False
    if endpoint.url and (not is_valid or "@" in endpoint.url or not re.fullmatch("[!-~]+", endpoint.url)):
        raise MemdeskError(f"the endpoint is a URL such as http://localhost:11434/v1. A key goes in {key_variable}")
    if endpoint.url and not endpoint.model.strip():
        raise MemdeskError("give the model's name too, as the server knows it")
    if not 0 < endpoint.timeout <= 3600:
        raise MemdeskError("the time-out is a number of seconds, up to 3600")


def _post(endpoint: Endpoint, payload: Fields) -> _Response:
    import httpx2  # slow to import, and most runs ask no model

    url = endpoint.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    headers, deadline = _headers(), time.monotonic() + endpoint.timeout
    try:
        # The conversation and the key go only where the user said: no redirects, and no proxy for this computer.
        with (
            httpx2.Client(follow_redirects=False, trust_env=not is_local, timeout=endpoint.timeout) as client,
            client.stream("POST", url, content=json.dumps(payload), headers=headers) as response,
        ):
            body = _read(response.iter_raw(), deadline)
    except (httpx2.TimeoutException, TimeoutError):
        raise _failure(endpoint, f"did not answer within {endpoint.timeout:g} seconds") from None
    # The last two are raised for a proxy setting that httpx2 cannot use.
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ImportError, ValueError) as cause:
        raise _failure(endpoint, f"failed: {cause}") from None
    reply, status = parsed(body), response.status_code
    error = error_in(reply)
    if not response.is_success:
        trouble = f"answered {status} {response.reason_phrase}".strip()
    elif error:
        code = value_at(error, ("code",))
        trouble, status = "reported an error", code if isinstance(code, int) else status
    else:
        trouble = "" if choice_in(reply) else "sent a reply that is no chat completion"
    return _Response(status, trouble, response.headers, reply, error or reply)


def _headers() -> dict[str, str]:
    # An uncompressed reply cannot unpack to more than the size limit.
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        if not (key.isascii() and key.isprintable()):  # httpx2's own error would show the key
            raise MemdeskError(f"{KEY_VARIABLE} holds a line break or another character that no key has")
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _read(pieces: Iterable[bytes], deadline: float) -> bytes:
    """httpx2 limits each wait, so a reply that trickles in needs a deadline too."""
    body = bytearray()
    for piece in pieces:
        body += piece
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) >= _LONGEST_REPLY:
            break
    return bytes(body)


def _without_key(text: str) -> str:
    """Some servers quote a key that they reject. One of a few letters is only a stand-in, for a local server."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return text.replace(key, f"${KEY_VARIABLE}") if len(key) >= 8 else text


def _about(endpoint: Endpoint, cause: str) -> str:
    return f"the model {endpoint.model} at {endpoint.url} {cause}"


def _failure(endpoint: Endpoint, cause: str) -> MemdeskError:
    return MemdeskError(_about(endpoint, cause))
