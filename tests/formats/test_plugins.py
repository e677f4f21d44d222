"""The example of docs/adding-a-format.md, built and installed with pip."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.helpers import ROOT


@pytest.mark.slow
def test_the_documented_plug_in_installs_and_works_beside_a_broken_one(home, tmp_path):
    page = (ROOT / "docs/adding-a-format.md").read_text()
    (project := tmp_path / "project").mkdir()
    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (project / name).write_text(text + ('broken = "nowhere:Format"\n' if name.endswith(".toml") else ""))
    install = ["install", "--no-index", "--no-build-isolation", "--target", tmp_path / "site", project]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    stored = '{"version": 2}\r\n{"obs_id": 7,  "site": "Reef 3", "remark": "Bleached", "depth": 1.50}\r\n'
    (path := home / "notes.jsonl").write_bytes(stored.encode())
    steps = """
import memdesk, sys
with memdesk.Library() as library:
    (store,) = library.add(sys.argv[1])
    (record,) = library.search("bleached format:fieldnotes")
    assert library.edit(record, text="Recovering").records[0].id == record.id
    library.new(store.location, "Sharks", collection="Reef 4")
    library.delete(library.new(store.location, "Rays", collection="Reef 4").records[0])
    library.undo()
    print(sorted((record.collection, record.text) for record in library.search()))
"""
    settings = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run([sys.executable, "-c", steps, home], env=settings, capture_output=True, text=True)
    assert done.stdout == "[('Reef 3', 'Recovering'), ('Reef 4', 'Rays'), ('Reef 4', 'Sharks')]\n", done.stderr
    assert "plug-in broken could not be loaded" in done.stderr
    assert path.read_bytes().decode().startswith(stored.replace("Bleached", "Recovering"))
