"""The commands for snapshots."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library
from memdesk.cli.plans import PlanChoice, plan_options
from memdesk.model.snapshots import Snapshot


@click.command()
@click.argument("name")
@click.option("--restore", is_flag=True, help="Plan bringing the stores back to it.")
@click.option("--whole", is_flag=True, help="With --restore: whole files, byte for byte.")
@click.option("--save-as", metavar="FILE", help="Copy it out as a bundle.")
@click.option("--delete", is_flag=True, help="Delete it. This cannot be undone.")
@plan_options
def snapshot(name: str, restore: bool, whole: bool, save_as: str | None, delete: bool, choice: PlanChoice) -> None:
    """Keep a copy of every store under a name, or go back to one."""
    if restore + delete + (save_as is not None) > 1:
        raise click.UsageError("give only one of --restore, --save-as and --delete")
    if not restore and (whole or choice.is_given):
        raise click.UsageError("--whole, --apply, --only, --all and --reason go with --restore")
    with opened_library(warn=True) as library:
        if restore:
            plan = library.restore_snapshot(name, whole=whole)
            choice.print_or_apply(library, plan, if_empty="nothing has changed since that snapshot")
        elif save_as is not None:
            path = library.save_snapshot(name, save_as)
            output.show({"path": path}, path, choice.as_json)
        elif delete:
            deleted = library.delete_snapshot(name)
            output.show(deleted.as_json(), f"Deleted {deleted.name}", choice.as_json)
        else:
            _print(library.snapshot(name), choice.as_json)


@click.command()
@json_option
def snapshots(as_json: bool) -> None:
    """List the snapshots, newest first."""
    with opened_library() as library:
        for each in library.snapshots():
            _print(each, as_json)


def _print(found: Snapshot, as_json: bool) -> None:
    noun = "store" if found.stores == 1 else "stores"
    line = f"{found.time.astimezone():%Y-%m-%d %H:%M}  {found.stores:>5,} {noun:<6}  {found.name}"
    output.show(found.as_json(), line, as_json)
    for reason in found.left_out:
        output.complain(reason)


COMMANDS = (snapshot, snapshots)
