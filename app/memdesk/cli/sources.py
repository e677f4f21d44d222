"""The commands that add, remove and list sources."""

from __future__ import annotations

from collections.abc import Sequence

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library
from memdesk.model.counts import counted
from memdesk.model.mappings import CHOICES, MappingPreview, mapping_named
from memdesk.model.records import clip
from memdesk.model.shell import shell_words
from memdesk.model.skipped import Remedy, Skipped
from memdesk.model.stores import Store
from memdesk.workspace.locations import location_of

_PREVIEWED = 5


@click.command()
@click.argument("source", metavar="PATH_OR_URL")
@click.option("--format", "format_name", metavar="NAME", help="The format, where the content cannot tell.")
@click.option(
    "--map",
    "parts",
    multiple=True,
    is_flag=False,
    flag_value="",
    metavar="[PART=FIELD]",
    help=f"Open a JSON, JSON lines, CSV or SQLite file of your own. The parts are {', '.join(CHOICES)}; "
    "those that you leave out are guessed.",
)
@click.option(
    "--allow-edits/--no-allow-edits",
    default=None,
    help="Edit a mapped file even where that leaves a vector, hash or second copy stale.",
)
@click.option("--preview", is_flag=True, help="Only show how the file would be mapped.")
@json_option
def add(
    source: str, format_name: str | None, parts: Sequence[str], allow_edits: bool | None, preview: bool, as_json: bool
) -> int:
    """Add a folder, a file or a server, find its stores and index them."""
    given = dict(map(_part_and_field, filter(None, parts))) if parts else None
    if preview:
        with opened_library() as library:
            mapped = library.mapping(source, given)
        output.show(mapped.as_json(), _preview_text(mapped), as_json)
        for warning in mapped.warnings:
            output.complain(f"{mapped.store}: {warning}")
        return 0 if mapped.mapping.text else 1
    with opened_library(warn=True) as library:
        found = library.add(source, format_name, map=given, allow_edits=allow_edits)
        _print_stores(found, as_json)
        left_out = [each for each in library.skipped() if each.source == location_of(source)]
    if left_out:
        output.complain(f"{counted(len(left_out), 'other file')} there may be memory; `memdesk skipped` lists them")
    if any(store.read_only and (mapping := mapping_named(store.format)) and mapping.is_locked for store in found):
        output.complain("it is read-only; to edit it all the same, add it again with --allow-edits")
    if not found:
        output.complain(f"no agent memory in {source} yet; any that appears there will be picked up")
    return 1 if found and all(store.problem for store in found) else 0


@click.command()
@click.argument("source")
@json_option
def remove(source: str, as_json: bool) -> None:
    """Remove a source, or a store that has vanished. No file is touched, but a run's memory is deleted."""
    with opened_library() as library:
        removed = library.remove(source)
    output.show({"removed": removed}, f"Removed {removed}", as_json)


@click.command()
@json_option
def stores(as_json: bool) -> None:
    """List the stores, with their format, size and state."""
    with opened_library(warn=True) as library:
        _print_stores(library.stores(), as_json)


@click.command()
@json_option
def skipped(as_json: bool) -> None:
    """List what looks like memory and is not read, with the reason."""
    with opened_library() as library:
        for each in library.skipped():
            output.show(each.as_json(), f"{each.location} {each.reason}{_how_to_add(each)}", as_json)


def _how_to_add(each: Skipped) -> str:
    command = ["memdesk", "add", each.location, *(["--format", each.format] if each.format else [])]
    if each.remedy is Remedy.MAP:
        command.append("--map")
    return "" if each.remedy is Remedy.NONE else f"\n    {shell_words(*command)}"


def _part_and_field(text: str) -> tuple[str, str]:
    part, equals, field = text.partition("=")
    if not equals or part not in CHOICES:
        raise click.UsageError(f"--map takes PART=FIELD, not “{text}”. The parts are: {', '.join(CHOICES)}")
    return part, field


def _preview_text(found: MappingPreview) -> str:
    how = "saved" if found.is_saved else "guessed"
    lines = [
        f"{part:<12}{field or '(none)'}{f'  ({how})' if part in found.guessed else ''}"
        for part, field in found.mapping.choices.items()
    ]
    lines += ["", f"Fields: {', '.join(found.fields)}", f"Places for records: {', '.join(found.places)}"]
    if found.mapping.stale:
        lines.append(f"An edit could leave stale: {'; '.join(found.mapping.stale)}")
    for record in found.records[:_PREVIEWED]:
        time = f"{record.time:%Y-%m-%d %H:%M}" if record.time else ""
        about = [record.key, time, record.user, record.role, record.collection]
        lines += ["", " · ".join(filter(None, about)), "  " + clip(record.text, 100)]
    return "\n".join(lines)


def _print_stores(stores: list[Store], as_json: bool) -> None:
    for store in stores:
        output.show(store.as_json(), output.store_line(store), as_json)


COMMANDS = (add, remove, stores, skipped)
