"""Two plug-ins that use every public name of memdesk.plugins."""

import uuid
from pathlib import Path

from memdesk.plugins import Item, JsonLinesFormat, Kind, MarkdownFormat, Match, Probe


class FieldNotes(JsonLinesFormat):
    name = "fieldnotes"
    framework = "Field notes"
    suffixes = (".obs",)
    kind = Kind.EPISODE
    text_field = "remark"

    def detect(self, probe: Probe):
        return Match.CERTAIN if any("obs_id" in line for line in probe.lines) else Match.NO

    def describe(self, line):
        if "obs_id" not in line:
            return None
        return Item(
            key=line["obs_id"],
            collection=line.get("site", ""),
            title=line.get("species", ""),
            time=line.get("at"),
            user=line.get("diver"),
            role=line.get("as"),
        )

    def new_line(self, text, collection):
        return {"obs_id": uuid.uuid4().hex, "site": collection or "Unknown", "remark": text}

    def usual_places(self):
        (Path.home() / "asked-for-places").touch()
        return [(self.framework, Path.home() / ".fieldnotes")]


class Diary(MarkdownFormat):
    name = "diary"
    framework = "Diary"

    def detect(self, probe: Probe):
        if probe.head.startswith("# Diary"):
            return Match.LIKELY
        return Match.POSSIBLE if probe.path.suffix == ".diary" else Match.NO
