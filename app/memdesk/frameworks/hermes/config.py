"""What Hermes's config.yaml says about a memory file. It can hold keys, so nothing else is taken from it."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memdesk.formats.loading import text_of
from memdesk.model.values import Fields, value_at


class Rules(NamedTuple):
    heading: str  # in the prompt
    switch: str  # the name of the setting that turns the file on and off
    setting: str  # the name of the setting for its limit
    limit: int
    is_on: bool = True
    # Why the limit is the usual one, though config.yaml may mean another.
    doubt: str = ""


USUAL = {
    "MEMORY.md": Rules("MEMORY (your personal notes)", "memory_enabled", "memory_char_limit", 2200),
    "USER.md": Rules("USER PROFILE (who the user is)", "user_profile_enabled", "user_char_limit", 1375),
}


def rules_of(path: Path) -> Rules:
    usual = USUAL.get(path.name, USUAL["MEMORY.md"])
    text = text_of(path.parent.parent / "config.yaml")
    section = _memory_section(text) if text else {}
    assumed = f"so the usual limit of {usual.limit:,} characters is assumed"
    if section is None:
        return usual._replace(doubt=f"config.yaml is not valid YAML in UTF-8, {assumed}")
    rules = usual._replace(is_on=bool(section.get(usual.switch, True)))
    limit = section.get(usual.setting, usual.limit)
    if type(limit) is not int or not 0 < limit < 10**9:
        return rules._replace(doubt=f"{usual.setting} in config.yaml is no whole number above 0, {assumed}")
    return rules._replace(limit=limit)


@lru_cache(8)
def _memory_section(text: str) -> Fields | None:
    """None if the text is no YAML. The error is not passed on, since it quotes a line."""
    import yaml  # slow to import, and most users have no Hermes

    try:
        section = value_at(yaml.safe_load(text), ("memory",))
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return section if isinstance(section, dict) else {}
