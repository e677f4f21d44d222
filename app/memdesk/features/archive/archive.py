"""Exporting records or whole stores, and unpacking a bundle."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from memdesk.features.archive.bundling import bundle, require_clean
from memdesk.features.archive.export_forms import WRITERS
from memdesk.features.feature import Feature
from memdesk.index.search import search
from memdesk.model.errors import MemdeskError
from memdesk.model.records import Record
from memdesk.storage.bundles import unpack, written_whole
from memdesk.text.redacting import Redactor
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace

FORMS = (*WRITERS, "bundle")


class ArchiveFeature(Feature):
    def export(
        self,
        target: PathOrUrl,
        *,
        ids: Sequence[str] | None = None,
        query: str = "",
        form: str | None = None,
        redacted_words: Sequence[str] | None = None,
        overwrite: bool = True,
    ) -> str:
        """Export these records, or the query's hits, or else everything. Returns a sentence on what it did.

        The copy is redacted if there is a list of words, even an empty one.
        """
        workspace, path, form = self._workspace, self._free_path(target, overwrite), _form_of(target, form)
        redactor = None if redacted_words is None else Redactor(redacted_words, home=str(Path.home()))
        if ids is None and (query.strip() or form != "bundle"):
            ids = search(workspace.index, workspace.query(query), None).ids
        records = workspace.records_in_rows(ids or ())
        if form == "bundle":
            holders = {record.store for record in records}
            stores = [store for store in workspace.catalog.stores() if ids is None or store.location in holders]
            done = f"Bundled whole stores: {bundle(workspace, stores, path, {}, redactor, self._report):,}"
        else:
            _write_records(records, path, form, redactor)
            done = f"Exported records: {len(records):,}"
        return done + (f". Secrets, addresses and paths replaced: {len(redactor.found):,}" if redactor else "")

    def restore(self, bundle: PathOrUrl, folder: PathOrUrl) -> list[str]:
        """Unpack a bundle into a folder, overwriting nothing, and return the files' paths."""
        root = Path(location_of(folder))
        return [str(root / entry["path"]) for entry in unpack(Path(location_of(bundle)), root)["files"]]

    def _free_path(self, target: PathOrUrl, overwrite: bool) -> Path:
        path = export_path(self._workspace, target)
        if path.is_file() and not overwrite:
            raise MemdeskError(f"{target} is there already; choose another name, or allow replacing it")
        return path


def export_path(workspace: Workspace, target: PathOrUrl) -> Path:
    """Refuses a path at which writing would do harm."""
    path = Path(location_of(target))
    is_ours = path.resolve().is_relative_to(workspace.home.resolve())
    if is_ours or path.is_dir() or workspace.catalog.state(str(path.resolve())):
        raise MemdeskError(f"{path} is a store, a folder or Memdesk's own; export to another file")
    return path


def _form_of(target: PathOrUrl, form: str | None) -> str:
    suffix = Path(target).suffix[1:].lower()
    form = form or {"zip": "bundle", "htm": "html"}.get(suffix, suffix)
    return form if form in FORMS else "jsonl"


def _write_records(records: Sequence[Record], path: Path, form: str, redactor: Redactor | None) -> None:
    in_order = sorted(records, key=lambda record: (record.store, record.collection, record.position, record.title))
    rows = [record.as_json() for record in in_order]
    if redactor:
        redactor.learn([rows, [{row["title"]: row["text"]} for row in rows]])
        rows = [dict(zip(row, redactor.redacted(list(row.values())), strict=True)) for row in rows]
    with written_whole(path) as temporary:
        with temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
            WRITERS[form](rows, file)
        require_clean(redactor, temporary, path.name)
