"""Taking a text out of the stores."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memdesk.features.forgetting.searching import FileSearch, why_unsearched
from memdesk.formats.markdown.blocks import front_matter_end
from memdesk.formats.media import FileMedium
from memdesk.formats.older_versions import OlderVersions
from memdesk.frameworks.all import registry
from memdesk.index.lookup import collections_of
from memdesk.index.sweeping import whose_json
from memdesk.model.changes import Change, Leftover, Step
from memdesk.model.errors import InvalidEditError, MemdeskError, StoreError
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Kind, Record, Shape, digest
from memdesk.model.review import Repair
from memdesk.model.stores import Store, is_url, short_name
from memdesk.model.values import same
from memdesk.storage.copies import changed_bytes
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.finding import FORGOTTEN, TextFinder
from memdesk.workspace.planning import commit_plan, is_never_written, line_for
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace
from memdesk.writing.transaction import bytes_step

# YAML would take a bare value that starts with a bracket for a list.
_BARE_VALUE = re.compile(rf"([\w-]+: +)({re.escape(FORGOTTEN)}.*)")


def mention(title: str, remark: str) -> PlanLine:
    """A line of the plan for a place that is no record."""
    shown = Record(id=digest(title), kind=Kind.DOCUMENT, format="", store="", collection="", title=title, text=remark)
    return PlanLine(Step(shown, shown), remark)


class StoreForgetter:
    def __init__(self, workspace: Workspace, finder: TextFinder, report: Report) -> None:
        self._workspace, self._finder, self._report = workspace, finder, report
        self.changes: list[Change] = []
        self._failures: dict[str, str] = {}
        self._changed: set[str] = set()
        self._search = FileSearch(workspace, finder, self._changed)

    def places(self) -> list[PlanLine]:
        records, found = self._records(), []
        for store in self._stores("Searching the stores"):
            lines = [*records[store.location], *self._headings(store)]
            if not lines:
                lines = self._other_lines(store)
            older = [mention(short_name(store.location), f"It {place}") for place in self._older_places(store)]
            causes = [] if lines or older else self._search.causes(store, clear=False)
            found += [*lines, *older, *(mention(short_name(store.location), why) for why in causes)]
        return found + [mention(short_name(path), why) for path, why in self._search.files_beside()]

    def change(self) -> None:
        """Change the records one by one before changing whole files, so that tags follow their records."""
        records = self._records()
        for store in self._stores("Changing the stores"):
            self._apply(store, records[store.location])
            self._apply(store, self._headings(store))
            self._apply(store, self._other_lines(store))
            self._forget_in_older(store)

    def _older_places(self, store: Store) -> list[str]:
        if store.problem or not isinstance(store_format := registry.get(store.format), OlderVersions):
            return []
        try:
            return store_format.older_places(store.location, self._finder)
        except StoreError as error:
            return [f"could not be searched: {why_unsearched(error)}"]

    def _forget_in_older(self, store: Store) -> None:
        if not (self._may_change(store) and isinstance(store_format := registry.named(store.format), OlderVersions)):
            return
        try:
            if store_format.forget_in_older(store.location, self._finder):
                self._changed.add(store.location)
                self._workspace.refresh(self._report)  # before the history is cleared, which this may add to
        except MemdeskError as error:
            self._failures[store.location] = self._finder.replace(str(error))

    def left(self) -> list[str]:
        """Clears the databases' free pages, and says where the text still is."""
        found, records = [], self._records()
        for store in self._stores("Clearing free pages"):
            causes = self._search.causes(store, clear=True) + self._older_places(store)
            if is_url(store.location) and records[store.location]:
                causes.append("still holds it in a key, or in a record that cannot be changed")
            if causes and store.location in self._failures:
                causes.append(f"was not changed: {self._failures[store.location]}")
            found += [f"{store.location} {cause}" for cause in causes]
        return found + self._leftovers() + [f"{path} {cause}" for path, cause in self._search.files_beside()]

    def _leftovers(self) -> list[str]:
        """Where the changes themselves said that the old text stays."""
        places = []
        for change in self.changes:
            store = change.steps[0].record.store
            for warning, leftover in change.leftovers.items():
                if leftover is Leftover.VECTOR:
                    places.append(f"{store} keeps a vector of the text, which gives much of it away. {warning}")
                elif leftover is Leftover.RUNNING_PROGRAM:
                    places.append(
                        f"{store} is open in a running program, which still holds the text and may write it back. "
                        "Restart that program, then forget again"
                    )
        return list(dict.fromkeys(places))

    def _stores(self, label: str) -> Iterator[Store]:
        stores = self._workspace.catalog.stores()
        for done, store in enumerate(stores):
            self._report(Progress(label, done, len(stores)))
            yield store

    def _records(self) -> defaultdict[str, list[PlanLine]]:
        found = defaultdict(list)
        for record in whose_json(self._workspace.index, self._finder.is_in, self._report, "Searching"):
            fields = self._finder.replace_in_json(record.fields)
            if self._finder.is_in(record.text) or not same(fields, record.fields):
                found[record.store].append(line_for(record, fields, short_name(record.store)))
        return found

    def _may_change(self, store: Store) -> bool:
        return store.format in registry and not (store.problem or is_never_written(store.location, store.format))

    def _headings(self, store: Store) -> list[PlanLine]:
        """Plan rewriting each Markdown file that holds the text outside its records, such as in a heading."""
        texts = [group for group in collections_of(self._workspace.index, store.location) if group.shape is Shape.TEXT]
        found = []
        if texts and self._may_change(store):
            # A store that cannot be read is named by the search of its files.
            with suppress(StoreError), registry.named(store.format).open(store.location) as document:
                wholes = [whole for group in texts if (whole := document.whole(group.name))]
                for whole in (whole for whole in wholes if self._finder.is_in(whole.text)):
                    own = [record.text for record in document.records() if record.collection == whole.collection]
                    if self._finder.count(whole.text) > sum(map(self._finder.count, own)):
                        fields = document.format.with_text(whole, self._replace_in_markdown(whole.fields["text"]))
                        remark = f"A heading, the front matter or several notes · {short_name(store.location)}"
                        found.append(line_for(whole, fields, remark))
        return found

    def _replace_in_markdown(self, text: str) -> str:
        rows = self._finder.replace(text).split("\n")
        for number in range(front_matter_end(rows)):
            if bare := _BARE_VALUE.fullmatch(rows[number]):
                rows[number] = bare[1] + json.dumps(bare[2], ensure_ascii=False)
        return "\n".join(rows)

    def _other_lines(self, store: Store) -> list[PlanLine]:
        """Plan changing the parts of a file that are no record, such as a broken line. No record may change."""
        if not self._may_change(store) or not isinstance(registry.named(store.format).medium, FileMedium):
            return []
        store_format, path = registry.named(store.format), Path(store.location)
        with suppress(StoreError, OSError):
            if not self._finder.is_in_file(path):
                return []
            with store_format.connect(store.location, write=False) as file:
                if not isinstance(file, TextFile):
                    return []
                old, before = file.data, [record.content for record in store_format.parse(file).records()]
                file.load(new := changed_bytes(path, old, self._finder.replace_in_json))
                if new != old and [record.content for record in store_format.parse(file).records()] == before:
                    repair = Repair(store.location, store.format, hashlib.sha256(old).hexdigest(), new)
                    return [PlanLine(bytes_step(repair, old), "Outside its records", repair, ticked=True)]
        return []

    def _apply(self, store: Store, lines: Sequence[PlanLine]) -> None:
        if lines:
            self._changed.add(store.location)
        edits = [line for line in lines if line.edit]
        try:
            if edits and (change := commit_plan(self._workspace, Plan("Forget", tuple(edits), "Forget"))):
                self.changes.append(change)
        except MemdeskError as error:
            self._failures[store.location] = self._finder.replace(str(error))
            if isinstance(error, InvalidEditError) and len(edits) > 1:  # one record must not hold up the others
                self._apply(store, edits[: len(edits) // 2])
                self._apply(store, edits[len(edits) // 2 :])
