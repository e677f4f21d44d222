"""The commands. Exit status: 0 done, 1 a problem, 2 usage, 3 a conflict."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from memdesk.cli import activity as sync_commands
from memdesk.cli import archive as curation_commands
from memdesk.cli import insights as upkeep_commands
from memdesk.cli import meaning as meaning_commands
from memdesk.cli import output
from memdesk.cli.common import collection_option, json_option, opened_library, print_change
from memdesk.cli.settings import settings
from memdesk.model.changes import Change
from memdesk.model.errors import ConflictError, InvalidEditError, MemdeskError
from memdesk.model.records import Kind
from memdesk.model.stores import Store, without_passwords
from memdesk.model.values import parse_json

OpenWindow = Callable[[Sequence[str], bool], int]


@click.group(
    commands=[
        *sync_commands.COMMANDS,
        *upkeep_commands.COMMANDS,
        *meaning_commands.COMMANDS,
        *curation_commands.COMMANDS,
        settings,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PATH... | COMMAND]",
)
@click.version_option(package_name="memdesk")
def commands() -> None:
    """Browse, search and correct what your AI agents remember.

    Without a command it opens the window, and adds any PATH given. `memdesk --demo` opens it on a throwaway copy
    of the demo stores.
    """


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("paths", nargs=-1)
@click.option("--demo", is_flag=True, help="Open a throwaway copy of the demo stores.")
@click.pass_obj
def window(open_window: OpenWindow, paths: tuple[str, ...], demo: bool) -> int:
    """Open the window, adding each of PATHS as a source."""
    for path in paths:
        if "://" not in path and not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111
            if os.sep not in path and "." not in path:
                raise click.UsageError(f"“{path}” is neither a command nor a path; see memdesk --help")
            raise MemdeskError(f"{path} does not exist")
    return open_window(paths, demo)


def _print_stores(stores: list[Store], as_json: bool) -> None:
    for store in stores:
        output.say_json(store.as_json()) if as_json else output.say(output.store_line(store))


def _print_written(change: Change, as_json: bool) -> None:
    """The record comes first, since its id may be new."""
    record = change.records[0]
    if as_json:
        output.say_json({**record.as_json(), "change": change.id})
    else:
        output.say(f"{output.record_line(record)}\nChange {change.id}: {change.summary}")
    for warning in change.warnings:
        output.complain(warning)


@commands.command()
@click.argument("source", metavar="PATH_OR_URL")
@click.option("--format", "format_name", metavar="NAME", help="The format, where the content cannot tell.")
@json_option
def add(source: str, format_name: str | None, as_json: bool) -> int:
    """Add a folder, a file or a server, find its stores and index them."""
    with opened_library(warn=True) as library:
        found = library.add(source, format_name)
        _print_stores(found, as_json)
    if not found:
        output.complain(f"no agent memory in {source} yet; any that appears there will be picked up")
    return 1 if found and all(store.problem for store in found) else 0


@commands.command()
@click.argument("source")
@json_option
def remove(source: str, as_json: bool) -> None:
    """Forget a source, or a store that has vanished. No file is touched."""
    with opened_library() as library:
        removed = library.remove(source)
    output.say_json({"removed": removed}) if as_json else output.say(f"Forgot {removed}")


@commands.command()
@json_option
def stores(as_json: bool) -> None:
    """List the stores, with their format, size and state."""
    with opened_library(warn=True) as library:
        _print_stores(library.stores(), as_json)


class _SearchCommand(click.Command):
    """Takes `-2.45` and `-word` as the query, where click would take them for options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name: option for option in self.get_params(ctx) for name in option.opts if name.startswith("-")}
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for argument in rest:
            if argument == "--":
                words += rest
            elif option := known.get(argument):
                value = None if getattr(option, "is_flag", False) else next(rest, None)
                options += [argument] if value is None else [argument, value]
            elif argument.startswith("--") and argument[2:3].isalpha() and " " not in argument:
                options.append(argument)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*options, "--", *words] if words else options)


@commands.command(cls=_SearchCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=0), default=50, show_default=True, help="0 is no limit.")
@click.option("--match-case", is_flag=True, help="Tell Co from CO.")
@click.option("--meaning", is_flag=True, help="Also find what says the same in other words.")
@json_option
def search(query: tuple[str, ...], limit: int, match_case: bool, meaning: bool, as_json: bool) -> None:
    """Search all memory. An empty QUERY lists everything."""
    with opened_library(warn=True) as library:
        records = library.search(" ".join(query), limit, match_case=match_case, meaning=meaning)
        for record in records:
            output.say_json(record.as_json()) if as_json else output.say(output.record_line(record))
        for doubt in () if records else library.why_no_hits(" ".join(query), match_case=match_case):
            output.complain(doubt)


@commands.command()
@click.argument("identifier", metavar="ID")
@json_option
def show(identifier: str, as_json: bool) -> None:
    """Print one record in full."""
    with opened_library() as library:
        record = library.show(identifier)
        output.say_json(record.as_json()) if as_json else output.say(output.record_page(record))
        for problem in library.problems():
            if problem.startswith(record.store):
                output.complain(problem)


@commands.command()
@click.argument("identifier", metavar="ID")
@click.option("--text", help="The new text.")
@click.option("--set", "settings", metavar="PATH=JSON", multiple=True, help="A field's new value. Can be repeated.")
@json_option
def edit(identifier: str, text: str | None, settings: tuple[str, ...], as_json: bool) -> None:
    """Replace a record's text, or some of its fields."""
    if text is None and not settings:
        raise click.UsageError("give --text or --set")
    values = dict(map(_setting, settings))
    with opened_library() as library:
        if change := library.edit(identifier, text=text, set=values):
            _print_written(change, as_json)
        elif as_json:
            output.say_json({**library.show(identifier).as_json(), "change": None})
        else:
            output.say("Nothing changed")


def _setting(setting: str) -> tuple[str, Any]:
    path, equals, value = setting.partition("=")
    if not (path and equals):
        raise click.UsageError(f"--set takes PATH=JSON, such as properties.band_gap=1.8, not “{setting}”")
    try:
        return path, parse_json(value.replace("−", "-", 1) if value.startswith("−") else value, f"the value for {path}")
    except InvalidEditError as error:
        raise InvalidEditError(f"{error}. Text needs double quotes: --set '{path}=\"text\"'") from error


@commands.command()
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
        _print_written(library.new(store, text, **details), as_json)


@commands.command()
@click.argument("identifiers", metavar="ID...", nargs=-1, required=True)
@json_option
def delete(identifiers: tuple[str, ...], as_json: bool) -> None:
    """Delete records, as one change. A tool call and its result go together."""
    with opened_library() as library:
        print_change(library.delete(*identifiers), as_json)


@commands.command()
@click.argument("store")
@collection_option
@click.option("--user", help="Only this user's records.")
@json_option
def clear(store: str, collection: str | None, user: str | None, as_json: bool) -> None:
    """Delete every record of a collection or of a user, as one change."""
    with opened_library() as library:
        print_change(library.clear(store, collection, user=user), as_json)


@commands.command("rename-file")
@click.argument("store")
@click.argument("name")
@collection_option
@json_option
def rename_file(store: str, name: str, collection: str | None, as_json: bool) -> None:
    """Rename a topic note."""
    with opened_library() as library:
        print_change(library.rename_file(store, name, collection), as_json)


@commands.command("delete-file")
@click.argument("store")
@collection_option
@json_option
def delete_file(store: str, collection: str | None, as_json: bool) -> None:
    """Delete a topic note."""
    with opened_library() as library:
        print_change(library.delete_file(store, collection), as_json)


@commands.command()
@click.option("--limit", type=click.IntRange(min=0), default=0, help="Only the latest so many.")
@json_option
def history(limit: int, as_json: bool) -> None:
    """List the changes made with Memdesk, newest first."""
    with opened_library() as library:
        for change in library.history(limit):
            output.say_json(change.as_json()) if as_json else output.say(output.change_line(change))
            for warning in () if as_json else change.warnings:
                output.say(f"{'':>7}{warning}")


@commands.command()
@click.argument("change", type=int, required=False)
@json_option
def undo(change: int | None, as_json: bool) -> None:
    """Take back a change; by default your latest. What the agent wrote since is kept."""
    with opened_library() as library:
        print_change(library.undo(change), as_json)


@commands.command()
@json_option
def redo(as_json: bool) -> None:
    """Take back the latest undo."""
    with opened_library() as library:
        print_change(library.redo(), as_json)


def run(arguments: list[str], *, open_window: OpenWindow) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments[:1] == ["--json"] and arguments[1:]:
        arguments = [arguments[1], "--json", *arguments[2:]]
    is_command = bool(arguments) and arguments[0] in (*commands.commands, "-h", "--help", "--version")
    try:
        status = (commands if is_command else window).main(arguments, "memdesk", standalone_mode=False, obj=open_window)
    except click.ClickException as error:
        error.show(said := io.StringIO())
        output.say(without_passwords(said.getvalue().rstrip()), error=True)
        return error.exit_code
    except MemdeskError as error:
        output.complain(str(error))
        return 3 if isinstance(error, ConflictError) else 1
    except click.Abort:
        output.complain("cancelled")
        return 130
    return status if isinstance(status, int) else 0
