"""What the commands that make a plan share: their options, and printing or applying it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from memdesk.cli import output
from memdesk.cli.common import json_option, print_change
from memdesk.model.errors import MemdeskError
from memdesk.model.recall_tests import RecallEffects
from memdesk.model.records import Part
from memdesk.model.store_names import StoreNames

if TYPE_CHECKING:
    from memdesk.library import Library
    from memdesk.workspace.plans import Plan, PlanLine

_MOST_LISTED_LINES, _MOST_NAMED = 3, 10

apply_option = click.option("--apply", is_flag=True, help="Make the change. Without this, its plan is only printed.")


@dataclass(frozen=True)
class PlanChoice:
    """What the user's options say to do with a plan."""

    apply: bool
    only: tuple[str, ...]
    tick_all: bool
    reason: str
    as_json: bool

    @property
    def is_given(self) -> bool:
        return bool(self.apply or self.only or self.tick_all or self.reason)

    def print_or_apply(self, library: Library, plan: Plan, *, if_empty: str = "nothing found") -> None:
        if self.only:
            plan = plan.ticking(self.only)
        elif self.tick_all:
            plan = plan.ticking_all()
        for note in plan.notes:
            output.complain(note)
        if not self.apply:
            print_plan(library, plan, self.as_json, if_empty=if_empty)
            _print_recall_effects(library.recall_effects(plan))
            return
        print_change(library.apply(plan.with_reason(self.reason)), self.as_json)
        unticked = sum(line.can_tick and not line.ticked for line in plan.lines)
        if unticked and not self.only:
            output.complain(f"not ticked, and left as they were: {unticked:,}; --all changes those too")
        if impossible := [_why_impossible(line) for line in plan.lines if line.is_impossible]:
            more = [f"and {len(impossible) - _MOST_NAMED:,} more"] if impossible[_MOST_NAMED:] else []
            raise MemdeskError(". ".join([*impossible[:_MOST_NAMED], *more]))


def _print_recall_effects(effects: RecallEffects) -> None:
    for line in filter(None, [effects.summary, *effects.lines]):
        output.complain(line)


def _why_impossible(line: PlanLine) -> str:
    record = line.record
    return f"{record.store}: {line.remark}" + (f" ({record.label})" if record.part is Part.PLAIN else "")


def plan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them to the command as `choice`."""

    @apply_option
    @click.option("--only", metavar="ID", multiple=True, help="Tick only this record. Can be repeated.")
    @click.option("--all", "tick_all", is_flag=True, help="Also tick what starts unticked, such as messages.")
    @click.option("--reason", default="", help="Why, for the history.")
    @json_option
    @wraps(command)
    def with_choice(
        apply: bool, only: tuple[str, ...], tick_all: bool, reason: str, as_json: bool, **others: Any
    ) -> None:
        if only and tick_all:
            raise click.UsageError("give either --only or --all")
        command(choice=PlanChoice(apply, only, tick_all, reason, as_json), **others)

    return with_choice


def print_plan(library: Library, plan: Plan, as_json: bool, *, if_empty: str = "nothing found") -> None:
    names = library._store_names()
    for line in plan.lines:
        output.show(line.as_json(), _described(line, names), as_json)
    if not plan.lines:
        output.complain(if_empty)
    elif plan.forgets:
        output.complain("nothing was changed; --apply forgets it, which cannot be undone")
    elif changes := [line for line in plan.lines if line.can_tick]:
        ticked = sum(line.ticked for line in changes)
        output.complain(f"{ticked:,} of {len(changes):,} ticked. Nothing was changed; --apply changes those")


def _described(line: PlanLine, names: StoreNames) -> str:
    box = "[x]" if line.ticked else "[ ]"
    heading = "  ".join(filter(None, [box if line.can_tick else "   ", line.id, line.title]))
    remark = names.within(line.remark, line.record.store)
    return "\n".join([heading, *(f"     {row}" for row in (remark, *_body(line)))])


def _body(line: PlanLine) -> list[str]:
    """The whole diff of a change. Of a record that is only listed, just the start."""
    rows = [f"{each.sign} {each.text}" for each in line.diff]
    if line.can_tick or line.action not in ("none", "move"):
        return rows
    if line.record.text in (line.title, line.remark):
        return []
    if len(rows) > _MOST_LISTED_LINES:
        return [*rows[:_MOST_LISTED_LINES], "… `memdesk show` prints the rest"]
    return rows
