"""The command that shows and changes the settings."""

from __future__ import annotations

from typing import Any

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, opened_library

_BY_STORE: dict[str, Any] = {"type": (str, click.BOOL), "metavar": "STORE on|off", "multiple": True}


@click.command()
@click.option("--keep-mb", type=click.FloatRange(0, 1e9), help="How much to keep of what other processes replace.")
@click.option("--reapply", **_BY_STORE, help="Apply overwritten edits again.")
@click.option("--expiry-days", type=int, help="After so many days unused, a discovery has expired.")
@click.option("--expire", **_BY_STORE, help="Remove expired discoveries daily.")
@click.option("--weekly-insights", type=(str, str, click.BOOL), metavar="FOLDER USER on|off", multiple=True)
@click.option("--model", type=(str, str), metavar="URL NAME", help='An OpenAI-compatible endpoint; "" "" for none.')
@click.option("--model-timeout", type=float, metavar="SECONDS")
@click.option(
    "--embedder", type=(str, str, str), metavar="STORE URL NAME", multiple=True, help="What makes a store's vectors."
)
@click.option("--labels", metavar="A,B,...", help="Your labels, in the order of their number keys.")
@json_option
def settings(as_json: bool, **given: Any) -> None:
    """Show the settings, or change them."""
    given |= {name: dict(given[name]) for name in ("reapply", "expire")}
    given["weekly_insights"] = {(folder, user): on for folder, user, on in given["weekly_insights"]}
    given["embedder"] = {store: (url, name) for store, url, name in given["embedder"]}
    with opened_library() as library:
        chosen = library.settings(**given)
    if as_json:
        output.say_json(chosen)
        return
    weekly, model = [f"{user} in {folder}" for folder, user in chosen["weekly_insights"]], chosen["model"]
    output.say(f"Kept of what other processes replace: up to {chosen['keep_mb']:g} MB")
    output.say(f"Overwritten edits are not applied again in: {', '.join(chosen['never_reapplied']) or 'no store'}")
    output.say(f"Discoveries expire after: {chosen['expiry_days']} days unused")
    output.say(f"Expired discoveries are removed from: {', '.join(chosen['expire']) or 'no store'}")
    output.say(f"Weekly insights for: {', '.join(weekly) or 'no one'}")
    output.say(f"Model: {model['model']} at {model['url']}" if model["url"] else "Model: none")
    for store, embedder in chosen["embedders"].items():
        output.say(f"Embedding model of {store}: {embedder['model']} at {embedder['url']}")
    output.say(f"Labels: {', '.join(chosen['labels'])}")


COMMANDS = (settings,)
