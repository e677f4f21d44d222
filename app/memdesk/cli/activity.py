"""The commands that list what was changed, and take it back."""

from __future__ import annotations

from typing import Any

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library, period_options, print_change
from memdesk.model.activity import ActivityGroup, Actor, Deed
from memdesk.model.store_names import StoreNames


@click.command()
@click.option("--limit", type=click.IntRange(min=0), default=0, help="Only the latest so many.")
@json_option
def history(limit: int, as_json: bool) -> None:
    """List the changes made with Memdesk, newest first."""
    with opened_library() as library:
        for change in library.history(limit):
            output.show(change.as_json(), "\n       ".join([output.change_line(change), *change.warnings]), as_json)


@click.command()
@click.argument("change", type=int, required=False)
@json_option
def undo(change: int | None, as_json: bool) -> None:
    """Take back a change; by default your latest. What the agent wrote since is kept."""
    with opened_library() as library:
        print_change(library.undo(change), as_json)


@click.command()
@json_option
def redo(as_json: bool) -> None:
    """Take back the latest undo."""
    with opened_library() as library:
        print_change(library.redo(), as_json)


@click.command()
@click.option("--limit", type=click.IntRange(min=0), default=50, show_default=True, help="0 is no limit.")
@click.option("--by", type=click.Choice([str(actor) for actor in Actor]), help="Only what they did.")
@click.option("--action", "actions", type=click.Choice([str(deed) for deed in Deed]), multiple=True, help="Only these.")
@period_options
@click.option("--text", default="", help="Only entries that have all of these words.")
@click.option("--group", is_flag=True, help="As in the window: with retrievals, and a burst as one line.")
@json_option
def activity(limit: int, group: bool, as_json: bool, **filters: Any) -> None:
    """List what was stored, changed and removed, by you or by another process, newest first."""
    with opened_library(warn=True) as library:
        if group:
            groups, names = library.activity_groups(limit, **filters), library._store_names()
            for each in groups:
                output.show(each.as_json(), _group_line(each, names), as_json)
        else:
            revisions, names = library.activity(limit, **filters), library._store_names()
            for revision in revisions:
                output.show(revision.as_json(), output.event_line(revision.as_json(), names), as_json)


def _group_line(group: ActivityGroup, names: StoreNames) -> str:
    stores = ", ".join(map(names.of, group.stores[:3])) + (", …" if group.stores[3:] else "")
    return f"{group.time:%Y-%m-%d %H:%M:%S}  {group.summary}  ({group.who}, in {stores})"


@click.command()
@click.argument("entries", metavar="ENTRY...", type=click.IntRange(1, 2**62), nargs=-1, required=True)
@click.option("--with-the-rest", is_flag=True, help="Also bring back all that was removed at the same moment.")
@json_option
def revert(entries: tuple[int, ...], with_the_rest: bool, as_json: bool) -> None:
    """Take back entries of the activity, such as what an agent wiped, as one change."""
    with opened_library() as library:
        print_change(library.revert(*entries, with_the_rest=with_the_rest), as_json)


COMMANDS = (history, undo, redo, activity, revert)
