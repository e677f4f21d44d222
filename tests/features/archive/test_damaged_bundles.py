"""Bundles that Memdesk cannot have written."""

import hashlib
import json
import zipfile

import pytest

from memdesk import MemdeskError


def entry(path):
    return {"path": path, "store": "/a.md", "format": "markdown", "sha256": hashlib.sha256(b"").hexdigest()}


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("[" * 100_000, "damaged"),
        ('{"version": 1, "files": [], "name": ' + "[" * 500 + "]" * 500 + "}", "nested too deeply"),
        (json.dumps({"version": "1", "files": []}), "no version"),
        (json.dumps({"version": 1, "files": {"a": 1}}), "no list of files"),
        (json.dumps({"version": 1, "files": [entry(None)]}), "no text for “path”"),
        (json.dumps({"version": 1, "files": [entry("a"), entry("a/b")]}), "both a file and a folder"),
    ],
    ids=["unparsed", "deep", "version", "files", "path", "file and folder"],
)
def test_a_manifest_of_the_wrong_shape_is_refused(library, home, manifest, cause):
    with zipfile.ZipFile(home / "b.zip", "w") as bundle:
        for name, text in (("manifest.json", manifest), ("a", ""), ("a/b", "")):
            bundle.writestr(name, text)
    with pytest.raises(MemdeskError, match=cause):
        library.restore(home / "b.zip", home / "back")
    assert not (home / "back").exists()
