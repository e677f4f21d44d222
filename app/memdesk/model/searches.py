"""The user's choices about searching, and what a search says beside its hits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class SavedSearch(NamedTuple):
    query: str
    match_case: bool = False
    meaning: bool = False


class Meaning(NamedTuple):
    """Search by meaning is off without a model's folder."""

    model: str = ""
    messages: bool = False  # whether transcripts are embedded too


@dataclass(frozen=True)
class Remark:
    """What a filter, a sort or a plot could not judge, or had to assume."""

    field: str
    text: str  # such as "9 rows are in kJ/mol"
    count: int = 0  # of the records that it left out; 0 for an assumption
    query: str = ""  # lists those records
    is_included: bool = False  # whether they are among the hits after all, as the filter is an exclusion

    def __str__(self) -> str:
        if not self.count:
            return f"{self.field}: {self.text}"
        fate = "included unjudged" if self.is_included else "left out"
        return f"{fate} by {self.field}: {self.text}. To list them, search for: {self.query}"


class Completion(NamedTuple):
    start: int  # it replaces the query's text from here to the cursor
    text: str
    hint: str
