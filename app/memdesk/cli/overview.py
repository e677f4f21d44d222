"""The commands that say what the agents did in a period."""

from __future__ import annotations

from datetime import date

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library, period_options, print_records
from memdesk.model.counts import counted
from memdesk.model.overview import Overview
from memdesk.model.periods import Unit


@click.command()
@period_options
@click.option("--per", type=click.Choice([str(unit) for unit in Unit]), default="day", help="The timeline's unit.")
@click.option("--check", is_flag=True, help="Also run the checks of Review, for what needs you.")
@json_option
def overview(since: str | None, until: str | None, source: str | None, per: str, check: bool, as_json: bool) -> None:
    """Say what the agents learned, changed and dropped, by default in the last 7 days, and what needs you."""
    with opened_library(warn=True) as library:
        found = library.overview(since, until, source=source, per=per, check=check)
        output.show(found.as_json(), _as_text(found), as_json)


def _as_text(found: Overview) -> str:
    first, last = found.period
    kinds = ", ".join(counted(count, kind) for kind, count in found.learned.items())
    bars = [bar for bar in found.bars if any(bar[1:]) and bar.period.overlaps(found.period)]
    lines = [
        f"From {'the start' if first == date.min else first} to {'the end' if last == date.max else last}",
        f"Learned {sum(found.learned.values()):,}" + (f": {kinds}" if kinds else ""),
        f"Changed {found.changed:,}, dropped {found.dropped:,}",
        *([f"Without a time, and so in no period: {found.undated:,}"] if found.undated else []),
        *(["", f"{found.unit.capitalize():<10}  {'Learned':>9}{'Changed':>9}{'Dropped':>9}"] if bars else []),
        *(f"{bar.period.first}  {bar.learned:>9,}{bar.changed:>9,}{bar.dropped:>9,}" for bar in bars),
        *(["", "Needs you"] if found.needs else []),
        *(f"  {need.text}. {need.detail}" for need in found.needs),
    ]
    return "\n".join([*lines, "", found.caveat])


@click.command()
@period_options
@click.option("--undated", is_flag=True, help="List those instead of which it is not known when they were learned.")
@click.option("--limit", type=click.IntRange(min=0), default=50, show_default=True, help="0 is no limit.")
@json_option
def learned(since: str | None, until: str | None, source: str | None, undated: bool, limit: int, as_json: bool) -> None:
    """List the records that the agents learned, by default in the last 7 days, newest first."""
    with opened_library(warn=True) as library:
        print_records(library, library.learned(since, until, source=source, undated=undated, limit=limit), as_json)


COMMANDS = (overview, learned)
