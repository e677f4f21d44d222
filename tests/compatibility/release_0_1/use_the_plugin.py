"""Run in a process of its own, since plug-ins are loaded once."""

import json
from pathlib import Path

from memdesk import Library
from memdesk.plugins import Kind

KINDS = "message note discovery insight fact entry episode strategy profile document context"
assert [Kind[name.upper()] for name in KINDS.split()] == KINDS.split()

(folder := Path.home() / "reef").mkdir()
line = {"obs_id": 7, "site": "Reef 3", "remark": "Bleached", "species": "Acropora", "diver": "ana", "as": "lead"}
(dives := folder / "dives.obs").write_text('{"version": 2}\n' + json.dumps(line | {"at": 1772877264}) + "\n")
(diary := folder / "week.md").write_text("# Diary\n\n- Rain all day\n")
(by_name := folder / "old.diary").write_text("- Sun all day\n")

with Library() as library:
    assert sorted(store.format for store in library.add(folder)) == ["diary", "fieldnotes"]
    assert [store.format for store in library.add(by_name)] == ["diary"]

    (record,) = library.search("format:fieldnotes")
    assert (record.kind, record.collection, record.title, record.text) == ("episode", "Reef 3", "Acropora", "Bleached")
    assert (record.user, record.role, record.time.timestamp()) == ("ana", "lead", 1772877264)
    assert library.edit(record, text="Recovering").records[0].id == record.id
    library.delete(library.new(dives, "Sharks", collection="Reef 4").records[0])
    library.undo()
    stored = [json.loads(line) for line in dives.read_text().splitlines()]
    assert [(line.get("site"), line.get("remark")) for line in stored] == [
        (None, None),
        ("Reef 3", "Recovering"),
        ("Reef 4", "Sharks"),
    ]

    library.edit(*library.search("rain"), text="Fog all day")
    assert diary.read_text() == "# Diary\n\n- Fog all day\n"
