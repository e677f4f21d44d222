"""The commands that set records aside and bring them back."""

from __future__ import annotations

import click

from memdesk.cli.common import json_option, opened_library, print_change, print_records


@click.command("set-aside")
@click.argument("identifiers", metavar="[ID...]", nargs=-1)
@json_option
def set_aside(identifiers: tuple[str, ...], as_json: bool) -> None:
    """Take records out of the agent's store, and keep them. Without ids, list those that are kept."""
    with opened_library() as library:
        if identifiers:
            print_change(library.set_aside(*identifiers), as_json)
        else:
            print_records(library, library.records_set_aside(), as_json)


@click.command("bring-back")
@click.argument("identifiers", metavar="ID...", nargs=-1, required=True)
@json_option
def bring_back(identifiers: tuple[str, ...], as_json: bool) -> None:
    """Put records that were set aside back into their stores."""
    with opened_library() as library:
        print_change(library.bring_back(*identifiers), as_json)


COMMANDS = (set_aside, bring_back)
