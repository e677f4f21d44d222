"""Exporting records or whole stores, and unpacking a bundle."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from memdesk.features.archive import curation
from memdesk.features.archive.bundling import bundle, require_clean
from memdesk.features.archive.export_forms import write_csv, write_html, write_jsonl, write_table
from memdesk.features.feature import Feature
from memdesk.features.mappings import adopt
from memdesk.features.tables.table_text import Table, every_column, table_of
from memdesk.index.search import search
from memdesk.model.columns import ColumnKey
from memdesk.model.errors import MemdeskError
from memdesk.model.mappings import mapping_named
from memdesk.model.records import Kind, Record
from memdesk.storage.bundles import unpack, written_whole
from memdesk.text.redacting import Redactor
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace

FORMS = ("jsonl", "csv", "table", "html", "bundle")
_READ_AS_TEXT = (Kind.MESSAGE, Kind.NOTE, Kind.INSIGHT, Kind.CONTEXT)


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
        columns: Sequence[ColumnKey] = (),
        with_curation: bool = False,
    ) -> str:
        """Export these records, or the query's hits, or else everything. Returns a sentence on what it did.

        The copy is redacted if there is a list of words, even an empty one. A table starts with these `columns`.
        """
        workspace, path, form = self._workspace, self._free_path(target, overwrite), _form_of(target, form)
        redactor = None if redacted_words is None else Redactor(redacted_words, home=str(Path.home()))
        if ids is None and (query.strip() or form != "bundle"):
            ids = search(workspace.index, workspace.query(query), None).ids
        records = workspace.records_in_rows(ids or ())
        if form == "bundle":
            holders = {record.store for record in records}
            stores = [store for store in workspace.catalog.stores() if ids is None or store.location in holders]
            count = bundle(workspace, stores, path, {}, redactor, self._report, with_curation=with_curation)
            done = f"Bundled whole stores: {count:,}"
            if ids is not None and (others := sum(store.records for store in stores) - len(records)) > 0:
                done += f". They also hold records that you did not choose: {others:,}"
        else:
            _write_records(workspace, records, columns, path, form, redactor)
            done = f"Exported records: {len(records):,}"
        return f"{done}. {_what_was_redacted(redactor)}" if redactor else done

    def restore(self, bundle: PathOrUrl, folder: PathOrUrl) -> list[str]:
        """Unpack a bundle into a folder, overwriting nothing, and return the files' paths.

        A mapped file becomes a source.
        """
        root = Path(location_of(folder))
        files = unpack(Path(location_of(bundle)), root)["files"]
        for entry in files:
            if entry["format"] == curation.FORMAT:
                curation.restore_annotations(self._workspace, root, entry["path"])
            elif mapping_named(entry["format"]):
                adopt(self._workspace, str(root / entry["path"]), entry["format"])
        return [str(root / entry["path"]) for entry in files]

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


def _in_the_table(records: Sequence[Record], form: str) -> Sequence[Record]:
    """An HTML page has a table of the records that are not read as text. JSON lines and plain CSV have none."""
    if form == "html":
        return [record for record in records if record.kind not in _READ_AS_TEXT]
    return records if form == "table" else []


def _write_records(
    workspace: Workspace,
    records: Sequence[Record],
    columns: Sequence[ColumnKey],
    path: Path,
    form: str,
    redactor: Redactor | None,
) -> None:
    """A table keeps the order of the list, and the other forms follow that of the stores."""
    in_order = sorted(records, key=lambda record: (record.store, record.collection, record.position, record.title))
    rows = [record.as_json() for record in in_order]
    tabled = _in_the_table(records, form)
    table = table_of(tabled, every_column(workspace, tabled, columns), workspace.settings.labels())
    if redactor:
        redactor.learn([rows, [{row["title"]: row["text"]} for row in rows]])
        rows = [dict(zip(row, redactor.redacted(list(row.values())), strict=True)) for row in rows]
        cells = [[cell._replace(text=redactor.redacted(cell.text)) for cell in row] for row in table.rows]
        table = Table(redactor.redacted(table.headings), cells)
    with written_whole(path) as temporary:
        with temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
            if form == "html":
                write_html([row for row in rows if row["kind"] in _READ_AS_TEXT], table, file)
            elif form == "table":
                write_table(table, file)
            elif form == "csv":
                write_csv(rows, file)
            else:
                write_jsonl(rows, file)
        require_clean(redactor, temporary, path.name)


def _what_was_redacted(redactor: Redactor) -> str:
    """A misspelled name would otherwise stay in the copy unnoticed."""
    said = f"Secrets, addresses and paths replaced: {len(redactor.found):,}"
    if unmet := redactor.unmet_words:
        said += f". Replaced nowhere, so check their spelling: {', '.join(unmet)}"
    return said
