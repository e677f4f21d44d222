"""The commands that show what an agent sees, and keep its memory in order."""

from __future__ import annotations

from collections import Counter
from typing import Any

import click

from memdesk.cli import output
from memdesk.cli.common import collection_option, json_option, opened_library, print_change
from memdesk.model.changes import Change
from memdesk.model.previews import Fate

offline_option = click.option("--offline", is_flag=True, help="Extract sentences, even if a model is set.")


@click.command()
@click.argument("store")
@click.option("--prompt", "prompts", multiple=True, help="The user's message. Repeat it for a conversation.")
@collection_option
@click.option("--user", help="Whose memory, in a store that holds several users.")
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="A setting of the framework.")
@json_option
def preview(
    store: str,
    prompts: tuple[str, ...],
    collection: str | None,
    user: str | None,
    settings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print the memory text that the agent would be given. What is left out goes to standard error."""
    chosen = {name: value for name, _, value in (setting.partition("=") for setting in settings)}
    with opened_library() as library:
        found = library.preview(store, prompts, collection=collection, user=user, settings=chosen)
    if as_json:
        output.say_json(found.as_json())
        return
    if found.text:
        output.say(found.text)
    missed = Counter((mark.fate, mark.reason) for mark in found.marks if mark.fate in (Fate.LEFT_OUT, Fate.SHORTENED))
    size = f"{found.size:,}{'' if found.budget is None else f' of {found.budget:,}'} characters"
    for line in (size, *(f"{count:,} {fate}: {why}" for (fate, why), count in missed.items()), *found.notes):
        output.complain(line)


@click.command()
@click.argument("folder")
@click.option("--user", default="default", show_default=True)
@click.option("--write", is_flag=True, help="Save them to insights_USER.md in the folder.")
@json_option
def insights(folder: str, user: str, write: bool, as_json: bool) -> None:
    """Print research insights, computed from the sessions, discoveries and notes under a folder."""
    with opened_library(warn=True) as library:
        found = library.insights(folder, user)
        _print(found.as_json(), found.text, library.write_insights(found) if write else None, as_json)
    for constraint in () if as_json else found.constraints:
        output.complain(f"asked for {len(constraint.records)} times, and not saved as a preference: {constraint.text}")


def _print(described: dict[str, Any], text: str, change: Change | None, as_json: bool) -> None:
    if as_json:
        output.say_json({**described, "change": change and change.id})
    else:
        output.say(text + (f"\n\nChange {change.id}: {change.summary}" if change else ""))
    for warning in change.warnings if change else ():
        output.complain(warning)


@click.command()
@click.option("--days", type=click.IntRange(min=1), help="In place of the setting, which starts at 30.")
@click.option("--remove", is_flag=True, help="Delete them, as one change.")
@json_option
def expired(days: int | None, remove: bool, as_json: bool) -> None:
    """List the discoveries that have gone unused and are not pinned."""
    with opened_library(warn=True) as library:
        records = library.expired(days)
        if remove:
            print_change(library.delete(*records), as_json)
        for record in () if remove else records:
            output.say_json(record.as_json()) if as_json else output.say(output.record_line(record))


@click.command()
@click.argument("identifiers", metavar="ID...", nargs=-1, required=True)
@click.option("--off", is_flag=True, help="Take the pin off.")
def pin(identifiers: tuple[str, ...], off: bool) -> None:
    """Pin records, so that they never expire. A message's session is then kept when its agent deletes the file."""
    with opened_library() as library:
        library.pin(*identifiers, pinned=not off)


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
        _print(found.as_json(), found.text, library.write_summary(found) if write else None, as_json)


@click.command()
@click.argument("store")
@collection_option
@offline_option
@json_option
def propose(store: str, collection: str | None, offline: bool, as_json: bool) -> None:
    """Propose facts to remember from a session. Save one with `new`."""
    with opened_library() as library:
        for proposal in library.proposals(store, collection, offline=offline):
            output.say_json(proposal._asdict()) if as_json else output.say(f"{proposal.text}  ({proposal.source})")


@click.command()
@click.argument("folder")
@click.option("--toolset", type=click.Choice(["research", "notebook"]), default="research", show_default=True)
@click.option("--user", help="Whose memory; for a notebook, the namespace.")
@click.option("--agent", default="main", show_default=True, help="Whose notebook.")
def mcp(folder: str, toolset: str, user: str | None, agent: str) -> None:
    """Serve the memory tools over MCP, on standard input and output."""
    from memdesk.agents import NotebookTools, ResearchTools
    from memdesk.agents.mcp_server import serve

    is_research = toolset == "research"
    with ResearchTools(folder, user or "default") if is_research else NotebookTools(folder, agent, user or "") as tools:
        serve(tools.functions())


COMMANDS = (preview, insights, expired, pin, summarise, propose, mcp)
