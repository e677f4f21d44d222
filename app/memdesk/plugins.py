"""What a format plug-in builds on. Only the members that docs/adding-a-format.md names are public."""

from memdesk.formats.format import Match
from memdesk.formats.json.lines import Item, JsonLinesFormat
from memdesk.formats.markdown.format import Markdown as MarkdownFormat
from memdesk.formats.probe import Probe
from memdesk.model.records import Kind

__all__ = ["Item", "JsonLinesFormat", "Kind", "MarkdownFormat", "Match", "Probe"]
