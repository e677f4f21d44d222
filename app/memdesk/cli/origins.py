"""The command that says where a record came from."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library
from memdesk.model.records import Record


@click.command()
@click.argument("identifier", metavar="ID")
@click.option("--limit", type=click.IntRange(min=0), default=3, show_default=True, help="0 is no limit.")
@json_option
def origin(identifier: str, limit: int, as_json: bool) -> None:
    """List the messages that a record came from, best first. For a message, list what was remembered from it."""
    with opened_library(warn=True) as library:
        records, names = library.origin(identifier, limit), library._store_names()
        for record in records:
            line = output.record_line(record, names)
            output.show(record.as_json(), f"{line}\n    {_how_known(record)}", as_json)


def _how_known(record: Record) -> str:
    assert record.link is not None
    if record.link.certain:
        return f"certain: {record.link.basis.explained}"
    return f"match, {record.score:.2f}: {', '.join(record.link.shared_words)}"


COMMANDS = (origin,)
