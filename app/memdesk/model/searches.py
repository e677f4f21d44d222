"""The user's choices about searching."""

from __future__ import annotations

from typing import NamedTuple


class SavedSearch(NamedTuple):
    query: str
    match_case: bool = False
    meaning: bool = False


class Meaning(NamedTuple):
    """Search by meaning is off without a model's folder."""

    model: str = ""
    messages: bool = False  # whether transcripts are embedded too
