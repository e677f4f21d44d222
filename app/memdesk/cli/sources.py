"""The commands that add, remove and list sources."""

from __future__ import annotations

import shlex

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library
from memdesk.model.counts import counted
from memdesk.model.skipped import Remedy, Skipped
from memdesk.model.stores import Store
from memdesk.workspace.locations import location_of


@click.command()
@click.argument("source", metavar="PATH_OR_URL")
@click.option("--format", "format_name", metavar="NAME", help="The format, where the content cannot tell.")
@json_option
def add(source: str, format_name: str | None, as_json: bool) -> int:
    """Add a folder, a file or a server, find its stores and index them."""
    with opened_library(warn=True) as library:
        found = library.add(source, format_name)
        _print_stores(found, as_json)
        left_out = [each for each in library.skipped() if each.source == location_of(source)]
    if left_out:
        output.complain(f"{counted(len(left_out), 'other file')} there may be memory; `memdesk skipped` lists them")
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
    command += ["--map", "text=FIELD"] if each.remedy is Remedy.MAP else []
    return "" if each.remedy is Remedy.NONE else f"\n    {shlex.join(command)}"


def _print_stores(stores: list[Store], as_json: bool) -> None:
    for store in stores:
        output.show(store.as_json(), output.store_line(store), as_json)


COMMANDS = (add, remove, stores, skipped)
