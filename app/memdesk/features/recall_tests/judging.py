"""Judging a test by what was given for its question."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memdesk.index.folding import LETTER, is_spaced_letter
from memdesk.model.previews import Fate, Mark
from memdesk.model.recall_tests import Outcome, RecallResult, RecallTest
from memdesk.model.records import Record, clip

# A hyphen after a word is no minus sign. In JSON, a word may follow an escape such as \n.
_NUMBER_STARTS = r"(?<!\d)(?<!\d[.,])(?<!(?<!\w)[-−])"
_WORD_STARTS = rf"(?:(?<!{LETTER})|(?<=\\[nrt]))"


def plain(text: str) -> str:
    """Texts are compared without regard to case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def said_by(record: Record) -> str:
    return plain(f"{record.title}: {record.text}")


class Expected:
    """A text to look for. It is not found at the end of a longer word or number, nor a number at the start of one.

    So "stable" is not in "unstable", and "6 hours" is neither in "16 hours" nor in "-6 hours".
    """

    def __init__(self, text: str) -> None:
        self.text = plain(text)
        self._before = _start_of(self.text[:1])
        self._after = r"(?![.,]?\d)" if self.text[-1:].isdigit() else ""
        self._escaped = plain(json.dumps(text, ensure_ascii=False)[1:-1])

    def is_in(self, text: str) -> bool:
        """`text` must be `plain`. It may be JSON, which some frameworks give."""
        return any(
            form and form in text and re.search(self._before + re.escape(form) + self._after, text)
            for form in (self.text, self._escaped)
        )


def _start_of(first: str) -> str:
    """The pattern for where a text may start that has this first character."""
    if first.isdigit():
        return _NUMBER_STARTS
    return _WORD_STARTS if first and is_spaced_letter(first) else ""


@dataclass(frozen=True)
class Given:
    """What a question brought."""

    text: str  # made `plain`
    ranks: Mapping[str, int]  # of the records in it, by id
    marks: Mapping[str, Mark] = field(default_factory=dict)  # these say why others are not in it
    remark: str = ""  # why nothing at all is given, if so


def text_to_expect(record: Record) -> str:
    return record.text or record.title


def still_says(record: Record | None, test: RecallTest) -> bool:
    """Whether a test's record is there, and has not been rewritten into something that the test is not about."""
    return record is not None and (
        text_to_expect(record) == test.expect or Expected(test.expect).is_in(said_by(record))
    )


def judge(test: RecallTest, given: Given, record: Record | None, holders: Sequence[Record]) -> RecallResult:
    """`record` is the test's own, if it still exists. If it has gone or been rewritten, its text counts.

    `holders` are the records that hold that text.
    """
    fate = f"the record now says “{clip(text_to_expect(record), 100)}”" if record else "the record is gone"
    record = record if still_says(record, test) else None
    if record and (record.id in given.ranks or record.id in given.marks):
        holders, is_given = [record], record.id in given.ranks
    else:
        holders, expected = [record] if record else holders, Expected(test.expect)
        # A conversation's window ends with the question, which is no memory.
        is_echo = expected.is_in(plain(test.question)) and not any(each.id in given.ranks for each in holders)
        is_given = expected.is_in(given.text) and not is_echo
    best = min(holders, key=lambda each: given.ranks.get(each.id, len(given.ranks) + 1), default=None)
    rank = given.ranks.get(best.id) if best and is_given else None
    mark, is_gone = given.marks.get(best.id) if best else None, bool(test.record) and record is None
    if is_given:
        why = f"{fate}, but its text is given" if is_gone else "it is given"
        if rank:
            why += f" at rank {rank:,}"
        if mark and mark.fate is Fate.SHORTENED and mark.reason:
            why += f", but {mark.reason}"
    elif best is None:
        why = f"{fate}, and no other holds its text" if is_gone else "no record holds that text"
    elif best.id in given.ranks:
        why = f"“{best.label}” is given without that text" + (f": {mark.reason}" if mark and mark.reason else "")
    else:
        reason = (mark.reason if mark else given.remark) or "it is not among what is given"
        why = f"“{best.label}” is left out: {reason}"
    outcome = Outcome.FAILED if is_given == test.must_not else Outcome.PASSED
    return RecallResult(test, outcome, why, rank, best.id if best else test.record)
