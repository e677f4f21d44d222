"""The command that keeps the stores in sync without a window."""

from __future__ import annotations

import signal
from contextlib import closing, suppress

import click

from memdesk.cli import output
from memdesk.cli.common import json_option


@click.command()
@json_option
def watch(as_json: bool) -> None:
    """Keep the stores in sync as the window does, and print what happens. Ctrl+C ends it."""
    from memdesk.features.watching import follow

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(follow()) as events:
        for event, names in events:
            output.show(event, output.event_line(event, names), as_json)


COMMANDS = (watch,)
