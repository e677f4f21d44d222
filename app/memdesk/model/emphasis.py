"""Telling Markdown's emphasis from stars and underscores that are text: `10**3`, `a*b*c`, `**kwargs`, `__init__`.

It is stricter than Markdown, because a mark that stays costs nothing and one that goes can change a number.
"""

from __future__ import annotations

import re
from functools import cache

# A letter or digit, but not of Chinese, Japanese or Korean, where no space stands beside a mark.
_LETTER = r"[^\W\u2e80-\ud7af]"
_MAY_OPEN = rf"(?<!{_LETTER})(?<![*_\\/)\]}}^])"
_CODE = r"(?<!`)(?P<ticks>`++)[\s\S]{1,5000}?(?<!`)(?P=ticks)(?!`)"

_EMPHASIS = rf"""(?=[*_]){_MAY_OPEN}
    (?!_+\w+\b(?<=__))  # a name such as __init__
    (?P<mark>(?P<sign>[*_])(?P=sign){{0,2}}+)(?![\s*_/.,)])
    (?P<text>(?>
        `[^`\n]*`
        | (?!{_MAY_OPEN}(?P=mark)[^\s*_])[^\n]  # the same mark opening again ends the search
        | \n(?![ \t]*\n)
    ){{1,2000}}?)
    (?<![\s\\/(])(?!(?<=[*_])(?P=sign)(?!(?P=sign)))  # the end of an inner ** does not close a *
    (?P=mark)(?!(?P=sign))(?!{_LETTER})"""


@cache  # compiling takes 20 ms, which no command should wait for at its start
def emphasis_pattern(*, or_code: bool = False) -> re.Pattern[str]:
    return re.compile(f"{_CODE}|{_EMPHASIS}" if or_code else _EMPHASIS, re.VERBOSE)


def without_emphasis(text: str) -> str:
    """The text without the marks around its bold and italic words. Code stays as it is, with its backticks."""
    if "*" not in text and "_" not in text:
        return text
    return emphasis_pattern(or_code=True).sub(
        lambda found: without_emphasis(found["text"]) if found["mark"] else found[0], text
    )
