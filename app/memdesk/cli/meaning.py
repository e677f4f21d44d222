"""The commands for search by meaning."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library


@click.command()
@click.option("--download", is_flag=True, help="Fetch Xenova/all-MiniLM-L6-v2 (23 MB) from Hugging Face.")
@click.option("--model", metavar="FOLDER", help="Use this folder's tokenizer.json and ONNX model.")
@click.option("--messages/--no-messages", default=None, help="Embed transcripts too. By default, as it was.")
@click.option("--off", is_flag=True, help="Turn it off.")
def meaning(download: bool, model: str | None, messages: bool | None, off: bool) -> None:
    """Turn on search by meaning, and embed all records that are due. It can be stopped, and goes on next time."""
    with opened_library() as library:
        library.disable_meaning() if off else library.enable_meaning(model, download=download, messages=messages)
    output.say(f"Search by meaning is {'off' if off else 'on'}")


@click.command()
@click.argument("identifier", metavar="ID")
@json_option
def similar(identifier: str, as_json: bool) -> None:
    """List the records nearest in meaning to one."""
    with opened_library(warn=True) as library:
        for record in library.similar(identifier):
            output.say_json(record.as_json()) if as_json else output.say(output.record_line(record))


COMMANDS = (meaning, similar)
