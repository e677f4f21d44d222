"""The commands about what other processes do to the stores."""

from __future__ import annotations

import signal
from contextlib import closing, suppress

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library, print_change


@click.command()
@json_option
def watch(as_json: bool) -> None:
    """Keep the stores in sync as the window does, and print what happens. Ctrl+C ends it."""
    from memdesk.features.watching import follow

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(follow()) as events:
        for event in events:
            output.say_json(event) if as_json else output.say(output.event_line(event))


@click.command()
@click.option("--limit", type=click.IntRange(min=0), default=50, show_default=True, help="0 is no limit.")
@json_option
def activity(limit: int, as_json: bool) -> None:
    """List what was stored, changed and removed, by you or by another process, newest first."""
    with opened_library(warn=True) as library:
        for revision in library.activity(limit):
            output.say_json(revision.as_json()) if as_json else output.say(output.event_line(revision.as_json()))


@click.command()
@click.argument("entries", metavar="ENTRY...", type=click.IntRange(1, 2**62), nargs=-1, required=True)
@click.option("--with-the-rest", is_flag=True, help="Also bring back all that was removed at the same moment.")
@json_option
def revert(entries: tuple[int, ...], with_the_rest: bool, as_json: bool) -> None:
    """Take back entries of the activity, such as what an agent wiped, as one change."""
    with opened_library() as library:
        print_change(library.revert(*entries, with_the_rest=with_the_rest), as_json)


@click.command()
@click.option("--apply", "to_apply", metavar="ID", multiple=True, help="Apply this edit again.")
@click.option("--dismiss", "to_dismiss", metavar="ID", multiple=True, help="Let the store stay as it is.")
@json_option
def overwritten(to_apply: tuple[str, ...], to_dismiss: tuple[str, ...], as_json: bool) -> None:
    """List your edits that another process overwrote, or settle them."""
    with opened_library() as library:
        watches = library.overwritten()
        library.dismiss(*to_dismiss)
        for change in library.apply_again(*to_apply):
            print_change(change, as_json)
        for found in () if to_apply or to_dismiss else watches:
            output.say_json(found.as_json()) if as_json else output.say(
                f"{found.id}  {found.status:<9}  {found.message}"
            )


COMMANDS = (watch, activity, revert, overwritten)
