"""The commands that add, change and delete records."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from memdesk.cli import output
from memdesk.cli.common import collection_option, field_setting, json_option, opened_library, print_change
from memdesk.model.changes import Change
from memdesk.model.records import Kind

if TYPE_CHECKING:
    from memdesk.library import Library


@click.command()
@click.argument("identifier", metavar="ID")
@click.option("--text", help="The new text.")
@click.option("--set", "settings", metavar="PATH=JSON", multiple=True, help="A field's new value. Can be repeated.")
@json_option
def edit(identifier: str, text: str | None, settings: tuple[str, ...], as_json: bool) -> None:
    """Replace a record's text, or some of its fields."""
    if text is None and not settings:
        raise click.UsageError("give --text or --set")
    values = dict(field_setting(setting, "--set takes PATH=JSON", "--set ") for setting in settings)
    with opened_library() as library:
        if change := library.edit(identifier, text=text, set=values):
            _print_written(library, change, as_json)
        elif as_json:
            output.say_json({**library.show(identifier).as_json(), "change": None})
        else:
            output.say("Nothing changed")


@click.command()
@click.argument("store")
@click.option("--text", required=True, help="The text; for a discovery or a profile, a JSON object.")
@click.option("--key", help="The formula, key, user or section, where the store needs one.")
@click.option("--collection", help="The session, namespace or playbook.")
@click.option("--role", help="For a message: who says it.")
@click.option("--user", help="Whose it is, in a store that holds several users.")
@click.option("--kind", type=click.Choice([str(kind) for kind in Kind]), help="In a store that holds several kinds.")
@json_option
def new(store: str, text: str, as_json: bool, **details: str | None) -> None:
    """Add a record to a store, or make a topic note or a context file."""
    with opened_library() as library:
        _print_written(library, library.new(store, text, **details), as_json)


def _print_written(library: Library, change: Change, as_json: bool) -> None:
    """The record comes first, since its id may be new."""
    record = change.records[0]
    if as_json:
        output.say_json({**record.as_json(), "change": change.id})
    else:
        output.say(f"{output.record_line(record, library._store_names())}\nChange {change.id}: {change.summary}")
    for warning in change.warnings:
        output.complain(warning)


@click.command()
@click.argument("identifiers", metavar="ID...", nargs=-1, required=True)
@json_option
def delete(identifiers: tuple[str, ...], as_json: bool) -> None:
    """Delete records, as one change. A tool call and its result go together."""
    with opened_library() as library:
        print_change(library.delete(*identifiers), as_json)


@click.command()
@click.argument("store")
@collection_option
@click.option("--user", help="Only this user's records.")
@json_option
def clear(store: str, collection: str | None, user: str | None, as_json: bool) -> None:
    """Delete every record of a collection or of a user, as one change."""
    with opened_library() as library:
        print_change(library.clear(store, collection, user=user), as_json)


@click.command("rename-file")
@click.argument("store")
@click.argument("name")
@collection_option
@json_option
def rename_file(store: str, name: str, collection: str | None, as_json: bool) -> None:
    """Rename a topic note."""
    with opened_library() as library:
        print_change(library.rename_file(store, name, collection), as_json)


@click.command("delete-file")
@click.argument("store")
@collection_option
@json_option
def delete_file(store: str, collection: str | None, as_json: bool) -> None:
    """Delete a topic note."""
    with opened_library() as library:
        print_change(library.delete_file(store, collection), as_json)


COMMANDS = (edit, new, delete, clear, rename_file, delete_file)
