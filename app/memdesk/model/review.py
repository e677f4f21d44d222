"""What the checks find, and what would mend it."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any, NamedTuple

from memdesk.model.changes import Step
from memdesk.model.records import clip
from memdesk.model.values import printable

# The values of the annotations that are only on or off. Both are in the history, where they are spelled alike.
DISMISSED = "dismissed"
TEST_REMOVED = "dismissed"
_LONGEST_TAG = 60


class Check(enum.StrEnum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    SIMILAR = "similar"
    OUTDATED = "outdated"
    IMPLAUSIBLE = "implausible"
    UNSUPPORTED = "unsupported"
    HIDDEN = "hidden"
    SECRET = "secret"
    EXPIRED = "expired"
    UNSEEN = "unseen"
    DAMAGED = "damaged"

    @property
    def heading(self) -> str:
        """The name of its tab in Review."""
        return _HEADINGS.get(self, self.capitalize())


_HEADINGS = {
    Check.DUPLICATE: "Duplicates",
    Check.CONFLICT: "Conflicts",
    Check.HIDDEN: "Hidden text",
    Check.SECRET: "Secrets",
}


class Strictness(enum.StrEnum):
    """How close two records must be to count as similar."""

    STRICT = "strict"
    NORMAL = "normal"
    LOOSE = "loose"


class Verdict(NamedTuple):
    """What the user's language model made of a doubtful finding."""

    agrees: bool
    reason: str


@dataclass(frozen=True)
class Finding:
    check: Check
    store: str
    records: tuple[str, ...]
    reason: str  # a headline that says what is wrong, with every secret masked
    # Stays the same for as long as the user's decision on it should hold.
    key: str
    fix: str = ""  # what its one-key fix does. Only a certain finding has one
    detail: str = ""  # why it was reported
    likelihood: float = 1.0  # for ranking the questions; it is no measured probability
    suggested: str | None = None  # the record to keep, such as the newer of two
    verdict: Verdict | None = None
    offer: str = ""  # in place of a fix: a change that may lose something, and is made only after its preview

    @property
    def certain(self) -> bool:
        """Any other finding is a question for the user."""
        return self.likelihood == 1

    @property
    def keeps_one(self) -> bool:
        """Whether it is settled by choosing which of its records stays."""
        compares = self.check in (Check.DUPLICATE, Check.CONFLICT, Check.SIMILAR)
        return compares or (self.check is Check.OUTDATED and self.suggested is not None)

    def as_json(self) -> dict[str, Any]:
        return {
            "check": str(self.check),
            "store": self.store,
            "records": list(self.records),
            "reason": self.reason,
            "key": self.key,
            "fix": self.fix or None,
            "offer": self.offer or None,
            "certain": self.certain,
            "detail": self.detail,
            "likelihood": self.likelihood,
            "suggested": self.suggested,
            "verdict": self.verdict and self.verdict._asdict(),
        }


@dataclass(frozen=True)
class Repair:
    """New bytes for a file. `expected` is the SHA-256 of those that they replace, or None if there is no file."""

    store: str
    format: str
    expected: str | None
    data: bytes
    steps: tuple[Step, ...] = ()  # what that does to its records, if known; each is derived


class Annotation(NamedTuple):
    tags: tuple[str, ...] = ()
    comment: str = ""


class AnnotationKind(enum.StrEnum):
    TAG = "tag"
    COMMENT = "comment"
    DISMISSAL = "dismissal"
    REMEMBERED_FROM = "remembered from"
    COPIED_FROM = "copied from"
    REMOVED_TEST = "removed test"


ORIGIN_KINDS = (AnnotationKind.REMEMBERED_FROM, AnnotationKind.COPIED_FROM)


class AnnotationStep(NamedTuple):
    """`before` and `after` are the tag, the comment, an origin's id, DISMISSED or TEST_REMOVED; empty for none."""

    kind: AnnotationKind
    subject: str  # the id of a record or a collection, the key of a finding, or a recall test's number
    before: str
    after: str


def tags_in(*typed: str) -> list[str]:
    """The tags in some texts. A comma separates two tags, and case does not count."""
    return sorted({clip(printable(tag), _LONGEST_TAG).lower() for text in typed for tag in text.split(",")} - {""})
