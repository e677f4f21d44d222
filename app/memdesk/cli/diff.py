"""The command that compares two sides of memory."""

from __future__ import annotations

from collections import Counter

import click

from memdesk.cli import output
from memdesk.cli.common import opened_library
from memdesk.cli.plans import PlanChoice, plan_options
from memdesk.model.changes import Step
from memdesk.model.diff import Difference, Way
from memdesk.model.store_names import StoreNames
from memdesk.text.diffs import diff_of


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("--copy", is_flag=True, help="Plan giving B what A has. Nothing is deleted.")
@click.option("--restore", is_flag=True, help="Plan making B like A. What only B has is deleted.")
@plan_options
def diff(first: str, second: str, copy: bool, restore: bool, choice: PlanChoice) -> None:
    """List what was added, removed and changed from A to B.

    Each is a store, a folder, user:NAME or run:PROGRAM; a snapshot's name, a date such as 2026-12-01 or 7d, or now;
    or one of each with @ between them, as in memory.json@7d.
    """
    if copy and restore:
        raise click.UsageError("give either --copy or --restore")
    if choice.is_given and not (copy or restore):
        raise click.UsageError("--apply, --only, --all and --reason go with --copy or --restore")
    with opened_library(warn=True) as library:
        if copy or restore:
            plan = library.make_alike(first, second, delete=restore)
            choice.print_or_apply(library, plan, if_empty="there is nothing to change")
            return
        rows, names = library.diff(first, second), library._store_names()
        for row in rows:
            output.show(row.as_json(), _described(row, names), choice.as_json)
        counts = Counter(row.difference for row in rows)
        output.complain(", ".join(f"{counts[way]:,} {way}" for way in Way))


def _described(row: Difference, names: StoreNames) -> str:
    sides = [(sign, record) for sign, record in (("-", row.before), ("+", row.after)) if record]
    lines = [f"{sign} {output.record_line(r, names)}{f'  ({r.user})' if r.user else ''}" for sign, r in sides]
    if row.before and row.after and row.before.text == row.after.text:
        lines += [f"  {line.sign} {line.text}" for line in diff_of(Step(row.before, row.after)) if line.sign in "-+"]
    way = f"{row.difference}?" if row.is_guess else row.difference
    return f"{way:<8} " + f"\n{'':<9}".join(lines)


COMMANDS = (diff,)
