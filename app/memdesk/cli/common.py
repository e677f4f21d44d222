"""What the commands share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

import memdesk
from memdesk.cli import output
from memdesk.model.changes import Change

if TYPE_CHECKING:
    from memdesk.library import Library

collection_option = click.option("--collection", help="Which one, in a store that holds several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


@contextmanager
def opened_library(*, warn: bool = False) -> Iterator[Library]:
    with output.progress_bar() as report, memdesk.Library(_report=report) as library:
        try:
            yield library
            for problem in library.problems() if warn else ():
                if problem not in library._history_notices():
                    output.complain(problem)
        finally:  # also when the command fails, since this may be why
            for notice in library._history_notices():
                output.complain(notice)


def print_change(change: Change | None, as_json: bool) -> None:
    if change is None:
        output.complain("nothing changed")
        return
    output.say_json(change.as_json()) if as_json else output.say(output.change_line(change))
    for warning in change.warnings:
        output.complain(warning)
