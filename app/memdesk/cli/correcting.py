"""The commands that correct a value or a text wherever it stands."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import DashedArguments, opened_library
from memdesk.cli.plans import PlanChoice, plan_options


@click.command(cls=DashedArguments)
@click.argument("subject")
@click.argument("value")
@click.option("--to", metavar="NEW", help="The right value.")
@plan_options
def trace(subject: str, value: str, to: str | None, choice: PlanChoice) -> None:
    """List the places that hold a subject's value, or fix them.

    It is found in any spelling or unit, as in: memdesk trace LiCoO2 "-2.45 eV" --to "-2.14 eV"
    """
    if choice.apply and not (to or "").strip():
        raise click.UsageError("give the right value with --to")
    with opened_library(warn=True) as library:
        choice.print_or_apply(library, library.trace(subject, value, to=to))
        if choice.apply:
            names = library._store_names()
            for record in library.still_given(subject, value):
                output.complain(f"the agent is still given the old value: {output.record_line(record, names)}")


@click.command(cls=DashedArguments)
@click.argument("old")
@click.argument("new")
@click.option("--regex", is_flag=True, help="OLD is a regular expression, and NEW may name its groups as \\1.")
@click.option("--match-case", is_flag=True, help="Tell Co from CO.")
@click.option("--query", default="", help="Only in the records that this search finds.")
@plan_options
def replace(old: str, new: str, regex: bool, match_case: bool, query: str, choice: PlanChoice) -> None:
    """Find and replace a text in all stores."""
    with opened_library(warn=True) as library:
        choice.print_or_apply(library, library.replace(old, new, regex=regex, match_case=match_case, query=query))


COMMANDS = (trace, replace)
