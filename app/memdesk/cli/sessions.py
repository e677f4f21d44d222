"""The commands that summarise a session, and propose facts from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from memdesk.cli import output
from memdesk.cli.common import (
    collection_option,
    json_option,
    opened_library,
    print_change,
    print_text,
    problems_of_answer,
)

if TYPE_CHECKING:
    from memdesk.library import Library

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
        _print_notes(library, found.notes, offline=options["offline"])


@click.command()
@click.argument("store")
@collection_option
@offline_option
@json_option
def propose(store: str, collection: str | None, offline: bool, as_json: bool) -> None:
    """Propose facts to remember from a session, each after the id of its message. Save one with `remember`."""
    with opened_library() as library:
        for proposal in library.proposals(store, collection, offline=offline):
            line = "  ".join(filter(None, [proposal.message, proposal.text, f"({proposal.source})"]))
            output.show(proposal._asdict(), line, as_json)
        _print_notes(library, problems_of_answer(library), offline=offline)


def _print_notes(library: Library, notes: Iterable[str], *, offline: bool) -> None:
    for note in notes:
        output.complain(note)
    if not library.settings()["model"]["url"]:
        output.complain("a language model does this better; `memdesk settings --model URL NAME` sets one")
    elif offline:
        output.complain("your language model does this better; leave out --offline to use it")


def fact_options(command: Callable[..., None]) -> Callable[..., None]:
    """Where in its store a fact goes."""
    key = click.option("--key", help="Its key, or its section in a Markdown file.")
    user = click.option("--user", help="Whose it is, in a store of several users.")
    return key(collection_option(user(command)))


@click.command()
@click.argument("message", metavar="ID")
@click.argument("store")
@click.option("--text", help="The fact. Without this, the whole message is saved.")
@fact_options
@json_option
def remember(message: str, store: str, as_json: bool, **options: Any) -> None:
    """Save a fact from a message, with a comment that names that message."""
    with opened_library() as library:
        print_change(library.remember(message, store, **options), as_json)


COMMANDS = (summarise, propose, remember)
