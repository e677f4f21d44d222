"""Running tests against a framework's own recall, as Agent's view computes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from memdesk.features.recall_tests.judging import Expected, Given, judge, plain, said_by, still_says
from memdesk.formats.document import Document
from memdesk.formats.recall import preview_of
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question
from memdesk.model.recall_tests import Outcome, RecallResult, RecallTest
from memdesk.model.records import Record

_MOST_EXPLAINED = 20


class AgentRecall:
    """Answers the tests that ask the same part of one open store. It reads that part once."""

    def __init__(self, document: Document[Any], records: Sequence[Record], settings: Mapping[str, Any]) -> None:
        self._document, self._settings = document, settings
        self._records = {record.id: record for record in records}
        self._memo: dict[str, Any] = {}
        self._same_for_all: tuple[Preview, Given] | None = None

    @cached_property
    def _texts(self) -> list[tuple[str, Record]]:
        return [(said_by(record), record) for record in self._records.values()]

    def results(self, tests: Sequence[RecallTest]) -> Iterator[RecallResult]:
        for test in tests:
            record = self._records.get(test.record)
            holders = [record] if record and still_says(record, test) else self._holders(Expected(test.expect))
            preview, given = self._same_for_all or self._ask(test, holders[:_MOST_EXPLAINED])
            if preview.unknown:
                why = f"what the agent is given cannot be known from disk: {preview.unknown}"
                yield RecallResult(test, Outcome.UNKNOWN, why, found=holders[0].id if holders else "")
            else:
                yield judge(test, given, record, holders)

    def _holders(self, expected: Expected) -> list[Record]:
        wanted = expected.text
        return [record for text, record in self._texts if wanted in text and expected.is_in(text)]

    def _ask(self, test: RecallTest, marked: Sequence[Record]) -> tuple[Preview, Given]:
        messages = list(filter(None, test.question.split("\n")))
        question = Question(
            messages, test.collection or None, test.user or None, self._settings, marked=marked, memo=self._memo
        )
        try:
            preview = preview_of(self._document, question)
        except InvalidEditError:  # a saved choice may have gone from the store
            preview = preview_of(self._document, replace(question, chosen={}))
        ids = preview.ranked or [mark.id for mark in preview.marks if mark.id and mark.fate is not Fate.LEFT_OUT]
        given = Given(
            plain(preview.text),
            {identifier: rank for rank, identifier in enumerate(dict.fromkeys(ids), 1)},
            {mark.id: mark for mark in preview.marks},
            "" if preview.text else " ".join(preview.notes),
        )
        if not preview.prompt_hint:
            self._same_for_all = preview, given
        return preview, given
