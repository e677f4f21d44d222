"""How the commands print: one JSON object a line for programs, plain lines for people."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from memdesk.model.changes import Change
from memdesk.model.hidden import visible
from memdesk.model.mappings import short_format
from memdesk.model.progress import Progress, Report, unreported
from memdesk.model.records import Kind, Record, TimeSource, clip
from memdesk.model.store_names import StoreNames
from memdesk.model.stores import Store, short_name, without_passwords
from memdesk.model.values import pretty, printable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, error: bool = False) -> None:
    """A record's text must not be able to steer the terminal, or to hide from its reader."""
    click.echo(_CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", visible(printable(text))), err=error)


def complain(message: str) -> None:
    say("memdesk: " + without_passwords(" ".join(message.splitlines())), error=True)


def say_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value))


def show(described: dict[str, Any], text: str, as_json: bool) -> None:
    """Print one thing, for a program or for a person."""
    if as_json:
        say_json(described)
    else:
        say(text)


def record_line(record: Record, names: StoreNames) -> str:
    body = f"{record.title}: {record.text}" if record.title else record.text
    notice = f"  ({record.notice})" if record.notice and record.kind is Kind.MESSAGE else ""
    store = names.of(record.store) if names.has_namesake(record.store) else clip(short_name(record.store), 24)
    return f"{record.id}  {record.kind:<9}  {store:<24}  {clip(body, 100)}{notice}"


def record_page(record: Record) -> str:
    described = {name: value for name, value in record.as_json().items() if name not in ("text", "fields", "notice")}
    described["tags"] = ", ".join(record.tags)
    if (source := described.pop("time_source")) not in (None, TimeSource.OWN):
        described["time"] += f" ({TimeSource(source).explained})"
    lines = [f"{name + ':':<12}{value}" for name, value in described.items() if value]
    notice = [f"{'notice:':<12}{record.notice}"] if record.notice else []
    return "\n".join([*lines, *notice, "", record.text, "", "fields: " + pretty(record.fields)])


def store_line(store: Store) -> str:
    state = "; ".join(filter(None, [store.problem or store.read_only, store.notice]))
    return f"{short_format(store.format):<24}{store.records:>9,}  {store.location}" + (f"  ({state})" if state else "")


def change_line(change: Change) -> str:
    return f"{change.id:>5}  {change.time:%Y-%m-%d %H:%M}  {change.summary}" + ("  (undone)" if change.undone else "")


def event_line(event: dict[str, Any], names: StoreNames) -> str:
    if "entry" not in event:
        said = event.get("message", "Watching. Ctrl+C ends it.")
        return f"Over: {said}" if event["event"] == "recovered" else str(said)
    record = event["after"] or event["before"]
    who = {"other": "another process", "user": "you", "agent tool": "an agent's tool", "schedule": "a schedule"}.get(
        event["by"], f"you ({event['by']})"
    )
    about = clip(": ".join(filter(None, [record["title"], record["text"]])), 80)
    when = event["time"][:19].replace("T", " ")
    what = f"{who} {event['action']} {record['kind']} in {names.of(event['store'])}"
    return f"{event['entry']:>6}  {when}  {what}: {about}"


@contextmanager
def progress_bar() -> Iterator[Report]:
    """Appears only on a terminal, and only once work has taken a second."""
    if not sys.stderr.isatty():
        yield unreported
        return
    from tqdm import tqdm

    with tqdm(delay=1, leave=False, unit="") as bar:

        def report(progress: Progress) -> None:
            if progress.landed:
                return
            bar.set_description_str(progress.label, refresh=False)
            bar.total = progress.total or None
            bar.update(progress.done - bar.n)

        yield report
