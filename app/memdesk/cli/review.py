"""The commands that list the findings of the checks, and settle them."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library, print_change
from memdesk.cli.plans import PlanChoice, plan_options


@click.command()
@json_option
def check(as_json: bool) -> None:
    """List duplicates, conflicts, secrets, and memory that is expired, unseen or damaged."""
    with opened_library(warn=True) as library:
        for found in library.check():
            line = f"{found.key:<21}  {found.check:<9}  {len(found.records):>5}  {found.reason}"
            output.show(found.as_json(), line, as_json)


@click.command()
@click.argument("key")
@click.option("--keep", metavar="ID", help="Of duplicates or conflicting records, the one that stays.")
@click.option("--merge", metavar="TEXT", help="A new text for the one that stays, which also gets the others' tags.")
@plan_options
def fix(key: str, keep: str | None, merge: str | None, choice: PlanChoice) -> None:
    """Fix a finding. `check` prints its KEY."""
    with opened_library() as library:
        finding = next((found for found in library.check() if found.key == key), None)
        choice.print_or_apply(library, library.fix(finding or key, keep=keep, merge=merge))
        if finding and finding.keeps_one and not (keep or choice.apply):
            output.complain(f"{finding.records[0]} would stay; --keep chooses another")


@click.command()
@click.argument("keys", metavar="KEY...", nargs=-1)
@click.option("--restore-all", is_flag=True, help="List the dismissed findings again.")
@json_option
def dismiss(keys: tuple[str, ...], restore_all: bool, as_json: bool) -> None:
    """Leave findings as they are, and list them no more."""
    if bool(keys) == restore_all:
        raise click.UsageError("give either a finding's KEY or --restore-all")
    with opened_library() as library:
        print_change(library.restore_dismissed() if restore_all else library.dismiss(*keys), as_json)


COMMANDS = (check, fix, dismiss)
