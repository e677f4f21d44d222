"""The commands that export records and restore a bundle."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library


@click.command()
@click.argument("target", metavar="DEST")
@click.option("--query", default="", help="Only these records; for a bundle, only the stores that hold them.")
@click.option("--as", "form", type=click.Choice(["jsonl", "csv", "html", "bundle"]), help="By default, by the ending.")
@click.option("--redact", is_flag=True, help="Replace secrets, e-mail addresses, home paths and your list of words.")
@click.option("--word", "words", multiple=True, help="Also replace this word. It implies --redact.")
@json_option
def export(target: str, query: str, form: str | None, redact: bool, words: tuple[str, ...], as_json: bool) -> None:
    """Export records, or bundle the stores' own files. The stores stay as they are."""
    with opened_library(warn=True) as library:
        done = library.export(target, query, form=form, redact=redact, words=words)
    output.show({"path": target, "message": done}, done, as_json)


@click.command()
@click.argument("bundle")
@click.argument("folder")
@json_option
def restore(bundle: str, folder: str, as_json: bool) -> None:
    """Verify a bundle and unpack it into a folder. It overwrites nothing."""
    with opened_library() as library:
        for path in library.restore(bundle, folder):
            output.show({"path": path}, path, as_json)


COMMANDS = (export, restore)
