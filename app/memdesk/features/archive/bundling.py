"""Packing copies of stores into a bundle, redacted if wanted."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memdesk.features.archive import curation
from memdesk.features.archive.export_forms import write_jsonl
from memdesk.formats.format import Format
from memdesk.formats.media import ServerMedium
from memdesk.frameworks.all import registry
from memdesk.model.errors import MemdeskError, NotFoundError
from memdesk.model.progress import Progress, Report
from memdesk.model.stores import Store, is_url, short_name
from memdesk.model.values import Fields
from memdesk.storage.bundles import pack
from memdesk.storage.copies import plain_bytes
from memdesk.text.redacting import Redactor
from memdesk.workspace.workspace import Workspace

_ABANDONED_AFTER = 6 * 3600


def require_clean(redactor: Redactor | None, path: Path, name: str) -> None:
    if redactor and (left := redactor.left_in(plain_bytes(path))):
        raise MemdeskError(f"{name} still holds {left} of the texts to be replaced, so no copy was made")


def scratch(workspace: Workspace) -> tempfile.TemporaryDirectory[str]:
    """A temporary folder inside Memdesk's own, since the copies are private. A cancelled job leaves it behind."""
    for old in workspace.home.glob("copies-*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _ABANDONED_AFTER:
                shutil.rmtree(old)
    return tempfile.TemporaryDirectory(prefix="copies-", dir=workspace.home)


def bundle(
    workspace: Workspace,
    stores: Sequence[Store],
    target: Path,
    about: Fields,
    redactor: Redactor | None,
    report: Report,
    *,
    with_curation: bool = False,
) -> int:
    stores = [store for store in stores if not store.missing and registry.named(store.format).has_history]
    if not stores:
        raise NotFoundError("there is no store to put into a bundle")
    with scratch(workspace) as folder:
        files = []
        for done, (store, name) in enumerate(zip(stores, _names(stores), strict=True)):
            report(Progress("Copying", done, len(stores)))
            (copy := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            registry.named(store.format).medium.copy_to(store.location, copy)
            files.append({"path": name, "store": store.location, "format": store.format})
        manifest: Fields = {**about, "time": datetime.now(UTC).isoformat(), "files": files}
        lines = curation.curation_of(workspace, files) if with_curation else []
        if redactor:
            redactor.learn(lines)
            manifest = _redact_copies(Path(folder), manifest, redactor, report)
        if with_curation:
            manifest["files"] = [*manifest["files"], _write_curation(Path(folder), lines, redactor)]
        pack(Path(folder), manifest, target)
    return len(stores)


def _write_curation(folder: Path, lines: list[Fields], redactor: Redactor | None) -> Fields:
    """Returns its entry for the manifest."""
    path = folder / curation.FILE_NAME
    with path.open("x", encoding="utf-8", newline="") as file:
        write_jsonl(map(redactor.redacted, lines) if redactor else lines, file)
    require_clean(redactor, path, path.name)
    return {"path": path.name, "store": "", "format": curation.FORMAT}


def _names(stores: Sequence[Store]) -> Iterator[str]:
    """Each source is a folder, laid out as it was, so that the frameworks find their way."""
    tops: dict[str, str] = {}
    taken: set[str] = set()
    for store in stores:
        source = min(store.sources, key=len, default=store.location)
        root = Path(source).parent if source == store.location else Path(source)
        top = "server" if is_url(source) else root.name or "root"
        key = source if is_url(source) else str(root)
        tops.setdefault(key, f"{len(tops)}/{top}" if top in tops.values() else top)
        medium = registry.named(store.format).medium
        inside = (
            medium.copy_name if isinstance(medium, ServerMedium) else Path(store.location).relative_to(root).as_posix()
        )
        if f"{tops[key]}/{inside}" in taken:  # a server may hold several stores of one format
            key = f"{key} {store.location}"
            tops[key] = f"{len(tops)}/{top}"
        taken.add(name := f"{tops[key]}/{inside}")
        yield name


def reader_of(entry: Fields) -> Format[Any]:
    return registry.copy_reader(entry["format"])


def _redact_copies(folder: Path, manifest: Fields, redactor: Redactor, report: Report) -> Fields:
    """Redact the copies and return the redacted manifest. Raises if a check afterwards finds anything left."""

    def learn(text: str) -> str:
        redactor.learn(text)
        return text

    redactor.learn(manifest)
    for label, change in (("Looking for secrets", learn), ("Redacting", redactor.redacted)):
        for done, entry in enumerate(manifest["files"]):
            report(Progress(label, done, len(manifest["files"])))
            reader_of(entry).medium.change_copy(folder / entry["path"], change)
    files = [
        {**entry, **{name: redactor.redacted(entry[name]) for name in ("path", "store")}} for entry in manifest["files"]
    ]
    for old, new in zip(manifest["files"], files, strict=True):
        require_clean(redactor, folder / old["path"], short_name(old["store"]))
        (folder / new["path"]).parent.mkdir(parents=True, exist_ok=True)
        (folder / old["path"]).rename(folder / new["path"])
    return {**manifest, "files": files}
