"""Saved questions, each with a record or a text that an agent must be given, or must not."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memdesk.model.errors import InvalidEditError
from memdesk.model.records import clip

PLACE = "recall-tests"  # the key of their place in the sidebar


class By(enum.StrEnum):
    """What a test is run against."""

    AGENT = "agent"  # the framework's own recall, as Agent's view computes it
    SEARCH = "search"  # Memdesk's loose search, as a yardstick

    @classmethod
    def named(cls, name: str) -> By:
        """Without a name, the agent."""
        if name and name.casefold() not in list(cls):
            raise InvalidEditError(f"by is {' or '.join(cls)}, not “{name}”")
        return cls(name.casefold() or cls.AGENT)


class Outcome(enum.StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "no score"  # the framework's recall cannot be known from disk
    NOT_RUN = "not run"  # it is new, or its store cannot be read

    @property
    def is_scored(self) -> bool:
        return self in (Outcome.PASSED, Outcome.FAILED)


class Cause(enum.StrEnum):
    """What happened to a store between a run in which a test passed and the next, in which it failed."""

    NONE = ""
    AGENT = "agent"
    USER = "user"
    BOTH = "both"
    OTHER = "other"

    @property
    def explained(self) -> str:
        return {
            Cause.NONE: "",
            Cause.AGENT: "an agent's write broke it",
            Cause.USER: "a change made in Memdesk broke it",
            Cause.BOTH: "an agent's write or a change made in Memdesk broke it",
            Cause.OTHER: "a setting, or a change that the history does not hold, broke it",
        }[self]


@dataclass(frozen=True, kw_only=True)
class RecallTest:
    store: str
    question: str  # one message a line
    expect: str  # for a test of a record, its text when it was last seen, which stands in for it once it is gone
    record: str = ""
    must_not: bool = False
    by: By = By.AGENT
    collection: str = ""
    user: str = ""
    id: int | None = None  # None until it is saved
    line: int | None = None  # in the file that it was read from

    @property
    def demand(self) -> str:
        what = "the record" if self.record else "the text"
        return f"must {'not ' if self.must_not else ''}give {what} “{clip(self.expect, 100)}”"

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "line": self.line,
            "question": self.question,
            "expect": self.expect,
            "record": self.record or None,
            "must_not": self.must_not,
            "by": str(self.by),
            "store": self.store,
            "collection": self.collection or None,
            "user": self.user or None,
        }


@dataclass(frozen=True)
class RecallResult:
    test: RecallTest
    outcome: Outcome
    why: str = ""
    rank: int | None = None  # among the records that are given, from 1
    found: str = ""  # the id of the record that holds what is expected, given or not
    broken_by: Cause = Cause.NONE
    broken_at: datetime | None = None

    @property
    def passed(self) -> bool | None:
        """None if it has no score."""
        return self.outcome is Outcome.PASSED if self.outcome.is_scored else None

    def as_json(self) -> dict[str, Any]:
        return {
            **self.test.as_json(),
            "passed": self.passed,
            "rank": self.rank,
            "outcome": str(self.outcome),
            "why": self.why,
            "found": self.found or None,
            "broken_by": str(self.broken_by) or None,
            "broken_at": self.broken_at and self.broken_at.isoformat(),
        }


@dataclass(frozen=True)
class Score:
    passed: int = 0
    failed: int = 0
    unscored: int = 0

    @classmethod
    def of(cls, results: Iterable[RecallResult]) -> Score:
        counts = Counter(result.passed for result in results)
        return cls(counts[True], counts[False], counts[None])

    @property
    def rate(self) -> float | None:
        """The share that passed, of those that have a score."""
        return self.passed / (self.passed + self.failed) if self.passed or self.failed else None

    @property
    def percent(self) -> int:
        """Never 100 while a test fails."""
        return min(round(100 * (self.rate or 0)), 99 if self.failed else 100)

    def __str__(self) -> str:
        if self.rate is None:
            return f"{self.unscored:,} without a score" if self.unscored else "no tests"
        rest = f", and {self.unscored:,} without a score" if self.unscored else ""
        return f"{self.passed:,} of {self.passed + self.failed:,} pass ({self.percent}%){rest}"


@dataclass(frozen=True)
class PassRate:
    """The score of the saved tests from this time on."""

    time: datetime
    score: Score

    def as_json(self) -> dict[str, Any]:
        return {"time": self.time.isoformat(), **vars(self.score), "rate": self.score.rate}


@dataclass(frozen=True)
class RecallEffects:
    """What a plan would do to the saved tests. Each result is the one that it would have afterwards."""

    broken: tuple[RecallResult, ...] = ()
    mended: tuple[RecallResult, ...] = ()
    unforeseen: tuple[RecallResult, ...] = ()  # each says why it cannot be tried beforehand
    unchanged: int = 0
    is_estimate: bool = False  # for tests by search, whose other hits may change places a little

    @property
    def summary(self) -> str:
        """Empty if the plan touches no store that has tests."""
        counts = {"would break": self.broken, "would be mended": self.mended, "cannot be foreseen": self.unforeseen}
        parts = [f"{len(results):,} {what}" for what, results in counts.items() if results]
        if self.unchanged:
            parts.append(f"{self.unchanged:,} would stay the same")
        caveat = ". For those by search this is an estimate" if self.is_estimate else ""
        return f"Recall tests: {', '.join(parts)}{caveat}" if parts else ""

    @property
    def lines(self) -> list[str]:
        groups = {"Breaks": self.broken, "Mends": self.mended, "Cannot foresee": self.unforeseen}
        return [
            f"{verb} “{clip(result.test.question, 60)}”" + (f": {result.why}" if result.why else "")
            for verb, results in groups.items()
            for result in results
        ]


@dataclass(frozen=True)
class RecallPage:
    """What the window shows of the saved tests."""

    score: Score
    is_outdated: bool = False  # whether a store or a setting has changed since one of them ran
    results: Sequence[RecallResult] = ()
    rates: Sequence[PassRate] = ()
