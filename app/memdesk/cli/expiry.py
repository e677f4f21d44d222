"""The command for unused discoveries."""

from __future__ import annotations

import click

from memdesk.cli.common import opened_library, print_change, print_records
from memdesk.cli.plans import PlanChoice, plan_options


@click.command()
@click.option("--days", type=click.IntRange(min=1), help="In place of the setting, which starts at 30.")
@click.option("--set-aside", is_flag=True, help="Plan setting them aside.")
@click.option("--remove", is_flag=True, help="Set them all aside at once, without a plan.")
@plan_options
def expired(days: int | None, set_aside: bool, remove: bool, choice: PlanChoice) -> None:
    """List the discoveries that have gone unused and are not pinned."""
    if set_aside and remove:
        raise click.UsageError("give either --set-aside or --remove")
    if choice.is_given and not set_aside:
        raise click.UsageError("--apply, --only, --all and --reason go with --set-aside")
    with opened_library(warn=True) as library:
        if set_aside:
            choice.print_or_apply(library, library.set_aside_expired(days), if_empty="nothing has expired")
        elif remove:
            print_change(library.remove_expired(days), choice.as_json)
        else:
            print_records(library, library.expired(days), choice.as_json)


COMMANDS = (expired,)
