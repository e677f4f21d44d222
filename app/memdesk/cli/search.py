"""The commands that find records."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import DashedArguments, json_option, opened_library, print_records


@click.command(cls=DashedArguments)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=0), default=50, show_default=True, help="0 is no limit.")
@click.option("--match-case", is_flag=True, help="Tell Co from CO.")
@click.option("--loose", is_flag=True, help="For a question: any word may match, by its stem; the best come first.")
@click.option("--meaning", is_flag=True, help="Also find what says the same in other words.")
@json_option
def search(query: tuple[str, ...], limit: int, match_case: bool, loose: bool, meaning: bool, as_json: bool) -> None:
    """Search all memory. An empty QUERY lists everything."""
    with opened_library(warn=True) as library:
        records = library.search(" ".join(query), limit, match_case=match_case, loose=loose, meaning=meaning)
        print_records(library, records, as_json)
        if not records:
            for doubt in library.why_no_hits(" ".join(query), match_case=match_case):
                output.complain(doubt)


@click.command()
@click.argument("identifier", metavar="ID")
@json_option
def show(identifier: str, as_json: bool) -> None:
    """Print one record in full."""
    with opened_library() as library:
        record = library.show(identifier)
        output.show(record.as_json(), output.record_page(record), as_json)
        for problem in library.problems():
            if problem.startswith(record.store):
                output.complain(problem)


@click.command()
@click.argument("identifier", metavar="ID")
@json_option
def similar(identifier: str, as_json: bool) -> None:
    """List the records nearest in meaning to one."""
    with opened_library(warn=True) as library:
        print_records(library, library.similar(identifier), as_json)


@click.command()
@click.option("--download", is_flag=True, help="Fetch Xenova/all-MiniLM-L6-v2 (23 MB) from Hugging Face.")
@click.option("--model", metavar="FOLDER", help="Use this folder's tokenizer.json and ONNX model.")
@click.option("--messages/--no-messages", default=None, help="Embed transcripts too. By default, as it was.")
@click.option("--off", is_flag=True, help="Turn it off.")
def meaning(download: bool, model: str | None, messages: bool | None, off: bool) -> None:
    """Turn on search by meaning, and embed all records that are due. It can be stopped, and goes on next time."""
    with opened_library() as library:
        if off:
            library.disable_meaning()
        else:
            library.enable_meaning(model, download=download, messages=messages)
    output.say(f"Search by meaning is {'off' if off else 'on'}")


COMMANDS = (search, show, similar, meaning)
