"""The commands that list the findings of the checks, and settle them."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library, print_change
from memdesk.cli.plans import PlanChoice, plan_options
from memdesk.model.counts import first_few
from memdesk.model.errors import InvalidEditError, MemdeskError
from memdesk.model.review import Finding, Strictness
from memdesk.model.store_names import StoreNames

_MOST_IDS = 6


@click.command(short_help="List what is wrong in memory, and what may be.")
@click.option(
    "--similar",
    type=click.Choice([str(level) for level in Strictness]),
    default="normal",
    show_default=True,
    help="How close two records must be to count as similar.",
)
@click.option("--judge", is_flag=True, help="Have your language model judge the questions that compare records.")
@json_option
def check(similar: str, judge: bool, as_json: bool) -> None:
    """List what is wrong in memory, and what may be.

    The checks are duplicate, conflict, similar, outdated, implausible, unsupported, hidden, secret, expired, unseen
    and damaged.
    A finding starts with its key, its check, "certain" or "question", the number of its records, and what is wrong.
    Only a certain one can have a fix of its own. A question is for you to decide.
    """
    with opened_library(warn=True) as library:
        findings, failure = library.check(similar=similar), None
        if judge:
            try:
                library.judge(findings)
            except MemdeskError as error:  # the verdicts that it did give are still worth printing
                failure = error
            findings = library.check(similar=similar)
        names = library._store_names()
        for found in findings:
            output.show(found.as_json(), _lines(found, names), as_json)
    if failure:
        raise failure


def _lines(found: Finding, names: StoreNames) -> str:
    level = "certain" if found.certain else "question"
    lines = [f"{found.key:<21}  {found.check:<11}  {level:<8}  {len(found.records):>5}  {found.reason}"]
    lines += [
        found.detail,
        f"Records: {first_few(found.records, _MOST_IDS)}" if found.records else "",
        f"Store: {found.store}" if not found.records or names.has_namesake(found.store) else "",
        f"Suggested: keep {found.suggested}" if found.suggested else "",
        f"Fix: {found.fix}" if found.fix else "",
        f"Offered, to look at first: {found.offer}" if found.offer else "",
    ]
    if found.verdict:
        lines.append(f"The model {'agrees' if found.verdict.agrees else 'disagrees'}: {found.verdict.reason}")
    # A record's own line break must not start what looks like another finding.
    return "\n    ".join(" ".join(line.splitlines()) for line in lines if line)


@click.command()
@click.argument("key")
@click.option("--keep", metavar="ID", help="Of duplicates or conflicting records, the one that stays.")
@click.option("--merge", metavar="TEXT", help="A new text for the one that stays, which also gets the others' tags.")
@plan_options
def fix(key: str, keep: str | None, merge: str | None, choice: PlanChoice) -> None:
    """Fix a finding. `check` prints its KEY. A question about which record stays needs --keep."""
    with opened_library() as library:
        finding = next((found for found in library.check() if found.key == key), None)
        plan = library.fix(finding or key, keep=keep, merge=merge)
        if finding and finding.keeps_one and not finding.certain and choice.apply and not keep:
            raise InvalidEditError(f"this is a question; name the record to keep, one of: {', '.join(finding.records)}")
        choice.print_or_apply(library, plan)
        if finding and finding.keeps_one and not (keep or choice.apply):
            output.complain(f"{finding.suggested or finding.records[0]} would stay; --keep chooses another")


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
