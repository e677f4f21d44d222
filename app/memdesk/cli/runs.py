"""The commands that run a program with its memory open, and list what programs retrieved."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library
from memdesk.model.errors import MemdeskError, NotFoundError
from memdesk.model.records import clip
from memdesk.model.runs import Retrieval
from memdesk.model.store_names import StoreNames
from memdesk.workspace.home import become_hooked

# A shell's exit statuses for these.
_CANNOT_START, _NOT_FOUND = 126, 127


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", metavar="-- PROGRAM [ARGUMENT]...", nargs=-1, required=True)
def run(command: tuple[str, ...]) -> int:
    """Run your agent unchanged, with its memory in RAM open to Memdesk.

    For example: memdesk run -- python my_agent.py
    """
    try:
        return become_hooked(command)
    except MemdeskError as error:
        output.complain(str(error))
        return _NOT_FOUND if isinstance(error, NotFoundError) else _CANNOT_START


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the programs that run with Memdesk, and those that have left memory. `remove` deletes one."""
    with opened_library(warn=True) as library:
        for each in library.runs():
            state = "running" if each.is_running else "ended"
            line = f"{each.started:%Y-%m-%d %H:%M}  {state:<7}  {each.program}  {each.location}"
            output.show(each.as_json(), line, as_json)


@click.command()
@click.argument("record", metavar="[ID]", required=False)
@click.option("--store", metavar="PATH", help="Only those from this store.")
@click.option("--limit", type=click.IntRange(min=0), default=50, show_default=True, help="0 is no limit.")
@json_option
def retrievals(record: str | None, store: str | None, limit: int, as_json: bool) -> None:
    """List what agents asked of their memory and were given, newest first; with an ID, for that record."""
    with opened_library(warn=True) as library:
        found = library.retrievals(record, store=store, limit=limit)
        if record and not as_json:
            times = library.times_given(record)
            output.say("Given once" if times == 1 else f"Given {times:,} times")
        names = library._store_names()
        for retrieval in found:
            output.show(retrieval.as_json(), _retrieval_lines(retrieval, names), as_json)


def _retrieval_lines(retrieval: Retrieval, names: StoreNames) -> str:
    asked = f"{retrieval.call} “{clip(retrieval.query, 80)}”" if retrieval.query else retrieval.call
    first = f"{retrieval.time:%Y-%m-%d %H:%M:%S}  {retrieval.program}  {asked} {retrieval.outcome}"
    return "\n    ".join([f"{first} in {names.of(retrieval.store)}", *(clip(e, 100) for e in retrieval.excerpts)])


COMMANDS = (run, runs, retrievals)
