"""The command for edits that another process overwrote."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library, print_change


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
        if not (to_apply or to_dismiss):
            for found in watches:
                output.show(found.as_json(), f"{found.id}  {found.status:<9}  {found.message}", as_json)


COMMANDS = (overwritten,)
