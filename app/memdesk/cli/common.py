"""What the commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

import memdesk
from memdesk.cli import output
from memdesk.model.changes import Change
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import parse_json

if TYPE_CHECKING:
    from memdesk.library import Library

collection_option = click.option("--collection", help="Which one, in a store that holds several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def period_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, about in (
        ("--source", "Only in this source, folder or store."),
        ("--until", "The last day."),
        ("--since", "The first day: 2026-03-01, today, yesterday, or 7d or 2w ago."),
    ):
        command = click.option(name, metavar="PLACE" if name == "--source" else "DAY", help=about)(command)
    return command


@contextmanager
def opened_library(*, warn: bool = False) -> Iterator[Library]:
    with output.progress_bar() as report, memdesk.Library(_report=report) as library:
        try:
            yield library
            if warn:
                for problem in problems_of_answer(library):
                    output.complain(problem)
        finally:  # also when the command fails, since this may be why
            for notice in library._history_notices():
                output.complain(notice)


def problems_of_answer(library: Library) -> list[str]:
    """Without the notices about the history, which every command prints at its end."""
    notices = library._history_notices()
    return [problem for problem in library.problems() if problem not in notices]


def print_change(change: Change | None, as_json: bool) -> None:
    if change is None:
        output.complain("nothing changed")
        return
    output.show(change.as_json(), output.change_line(change), as_json)
    for warning in change.warnings:
        output.complain(warning)


def print_text(described: dict[str, Any], text: str, change: Change | None, as_json: bool) -> None:
    """Print a generated text, and the change that wrote it, if any."""
    if as_json:
        output.say_json({**described, "change": change and change.id})
    else:
        output.say(text + (f"\n\nChange {change.id}: {change.summary}" if change else ""))
    if change:
        for warning in change.warnings:
            output.complain(warning)


def print_records(library: Library, records: Iterable[Record], as_json: bool) -> None:
    names = library._store_names()
    for record in records:
        if as_json:
            output.say_json(record.as_json())
        else:
            output.say(output.record_line(record, names))


def field_setting(setting: str, usage: str, option: str) -> tuple[str, Any]:
    """The name and the value in `NAME=JSON`."""
    path, equals, value = setting.partition("=")
    if not (path and equals):
        raise click.UsageError(f"{usage}, such as properties.band_gap=1.8, not “{setting}”")
    try:
        return path, parse_json(value.replace("−", "-", 1) if value.startswith("−") else value, f"the value for {path}")
    except InvalidEditError as error:
        raise InvalidEditError(f"{error}. Text needs double quotes: {option}'{path}=\"text\"'") from error


class DashedArguments(click.Command):
    """Takes `-2.45` and `-word` as arguments, where click would take them for options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name: option for option in self.get_params(ctx) for name in option.opts if name.startswith("-")}
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for argument in rest:
            if argument == "--":
                words += rest
            elif option := known.get(argument):
                options.append(argument)
                if not getattr(option, "is_flag", False):
                    if (value := next(rest, None)) is None:
                        raise click.UsageError(f"Option '{argument}' requires an argument.", ctx)
                    options.append(value)
            elif argument.startswith("--") and argument[2:3].isalpha() and " " not in argument:
                options.append(argument)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*options, "--", *words] if words else options)
