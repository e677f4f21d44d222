"""Opening a store of the user's own format by a mapping, and keeping the mappings for files of the same shape."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memdesk.features.feature import Feature
from memdesk.formats.mapped import survey
from memdesk.formats.mapped.format import MappedFormat
from memdesk.model.errors import MemdeskError, NotFoundError, StoreError, UnknownFormatError
from memdesk.model.mappings import PARTS, TOP, FieldMap, MappingPreview, SavedMapping, mapping_named
from memdesk.model.shell import shell_words
from memdesk.model.stores import AddedSource, Source, is_url
from memdesk.storage.files.settled import require_file, unreadable
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace


class MappingsFeature(Feature):
    def preview(self, file: PathOrUrl, given: Mapping[str, str], *, allow_edits: bool | None = None) -> MappingPreview:
        """How the file would read. What is not `given` comes from a saved mapping of its shape, or is guessed.

        Without `allow_edits`, a file that is mapped already keeps what the user said then.
        """
        location = _require_a_file(location_of(file))
        saved, own = self._workspace.settings.mappings(), _mapping_of(self._workspace, location)
        saved = [SavedMapping(own.format_name, []), *saved] if own else saved
        allowed = bool(own and own.allow_edits) if allow_edits is None else allow_edits
        return survey.preview(location, given, saved, allow_edits=allowed)

    def add(self, file: PathOrUrl, given: Mapping[str, str], *, allow_edits: bool | None = None) -> AddedSource:
        """Add the file as `preview` shows it, or change its mapping. The warning says what was guessed."""
        workspace, found = self._workspace, self.preview(file, given, allow_edits=allow_edits)
        if not found.mapping.text:
            have = ", ".join(found.fields) or "none"
            raise StoreError(found.store, f"needs a field to be mapped as its text; its fields are: {have}")
        with MappedFormat(found.mapping).open(found.store):
            pass  # so that a mapping under which it cannot be opened is refused now
        old = _mapping_of(workspace, found.store)
        is_read_otherwise = old is None or _reading_only(old) != _reading_only(found.mapping)
        # Its records get other ids, and the history must not take that for an agent's work.
        if is_read_otherwise and workspace.sources.remove(found.store):
            workspace.drop_stores_without_source()
        _keep(workspace, found)
        workspace.wake_watcher(resume=True)
        said = [_what_was_guessed(found), *(f"in {found.store}, {remark}" for remark in found.remarks)]
        return AddedSource(found.store, "; ".join(filter(None, said)))


def adopt(workspace: Workspace, location: str, format_name: str) -> None:
    """Add a file that came out of a bundle with its mapping, since no scan would find it."""
    if mapping := mapping_named(format_name):
        workspace.sources.add(Source(location, format_name))
        with suppress(MemdeskError):  # the store then says what is wrong with it
            _keep(workspace, survey.preview(location, mapping.choices, [], allow_edits=mapping.allow_edits))
        workspace.wake_watcher()


def format_for_copy(workspace: Workspace, store: str, format_then: str) -> str:
    """A copy of a mapped store is read by today's mapping, so that its records are comparable with today's."""
    then, now = mapping_named(format_then), _mapping_of(workspace, store)
    return now.format_name if then and now and then.file_type is now.file_type else format_then


def offer(workspace: Workspace, location: str) -> StoreError:
    """Why a file that no format knows was not added, with the mapping that would open it."""
    try:
        found = MappingsFeature(workspace).preview(location, {})
    except StoreError as error:
        return error
    options = " ".join(f"--map {shell_words(choice)}" for choice in _spelled(found, found.guessed))
    if not found.mapping.text:
        advice = f"Name its text with --map text=FIELD; its fields are: {', '.join(found.fields) or 'none'}"
    elif found.is_saved:
        advice = f"It has the shape of a file that you have mapped; --map opens it in the same way: {options}"
    else:
        advice = f"--map opens it, with this guess unless you name other fields: {options}"
    return UnknownFormatError(location, f"is in no format that Memdesk recognises. {advice}")


def _keep(workspace: Workspace, found: MappingPreview) -> None:
    workspace.sources.add(Source(found.store, found.mapping.format_name))
    if shape := survey.shape_of(list(found.fields)):
        workspace.settings.save_mapping(SavedMapping(_reading_only(found.mapping).format_name, shape))


def _reading_only(mapping: FieldMap) -> FieldMap:
    """Whether edits are safe, and allowed, is settled for each file anew."""
    return replace(mapping, stale=(), allow_edits=False)


def _mapping_of(workspace: Workspace, location: str) -> FieldMap | None:
    names = (source.format for source in workspace.sources.all() if source.location == location)
    return mapping_named(next(names, None) or "")


def _require_a_file(location: str) -> str:
    path = Path(location)
    if is_url(location) or path.is_dir():
        raise MemdeskError(f"a mapping is for one file, which {location} is not")
    try:
        require_file(path)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{location} does not exist") from None
    except OSError as error:
        raise unreadable(path, error) from error
    if not os.access(path, os.R_OK):
        raise StoreError(location, "cannot be read: Permission denied")
    return location


def _spelled(found: MappingPreview, names: tuple[str, ...]) -> list[str]:
    choices = found.mapping.choices
    return [
        f"{name}={choices[name]}" for name in ("records", *PARTS) if name in names and choices[name] not in ("", TOP)
    ]


def _what_was_guessed(found: MappingPreview) -> str:
    guessed = ", ".join(_spelled(found, found.guessed))
    how = "from a saved mapping" if found.is_saved else "by a guess"
    return guessed and f"{found.store} was mapped {how}: {guessed}"
