"""The commands that summarise a session, and propose facts from it."""

from __future__ import annotations

from typing import Any

import click

from memdesk.cli import output
from memdesk.cli.common import collection_option, json_option, opened_library, print_text

offline_option = click.option("--offline", is_flag=True, help="Extract sentences, even if a model is set.")


@click.command()
@click.argument("store")
@collection_option
@click.option("--pin-count", type=click.IntRange(min=0), default=2, show_default=True, help="Kept at the start.")
@click.option("--recent-count", type=click.IntRange(min=0), default=5, show_default=True, help="Kept at the end.")
@offline_option
@click.option("--write", is_flag=True, help="Replace the middle with it.")
@json_option
def summarise(store: str, collection: str | None, write: bool, as_json: bool, **options: Any) -> None:
    """Print a summary of the middle of a session."""
    with opened_library() as library:
        found = library.summary(store, collection, **options)
        print_text(found.as_json(), found.text, library.write_summary(found) if write else None, as_json)


@click.command()
@click.argument("store")
@collection_option
@offline_option
@json_option
def propose(store: str, collection: str | None, offline: bool, as_json: bool) -> None:
    """Propose facts to remember from a session. Save one with `new`."""
    with opened_library() as library:
        for proposal in library.proposals(store, collection, offline=offline):
            output.show(proposal._asdict(), f"{proposal.text}  ({proposal.source})", as_json)


COMMANDS = (summarise, propose)
