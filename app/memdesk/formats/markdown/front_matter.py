"""The time that a Markdown text gives itself in its front matter."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

from memdesk.formats.markdown.blocks import front_matter_end
from memdesk.model.times import parse_time

# Of several, the first in this order counts. Case, "_" and "-" are left out.
_NAMES = ("updated", "updatedat", "lastupdated", "modified", "lastmodified", "lastmod", "date", "created", "createdat")
_PAIR = re.compile(r"""\s*([\w -]+?)\s*:\s*["']?([^"'#]+)""")


def front_matter_time(rows: Sequence[str]) -> datetime | None:
    pairs = filter(None, map(_PAIR.match, rows[: front_matter_end(rows)]))
    values = {re.sub("[-_ ]", "", pair[1].lower()): pair[2] for pair in pairs}
    return next(filter(None, (parse_time(values.get(name)) for name in _NAMES)), None)
