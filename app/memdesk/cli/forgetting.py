"""The command that removes a text for good."""

from __future__ import annotations

import click

from memdesk.cli import output
from memdesk.cli.common import DashedArguments, json_option, opened_library
from memdesk.cli.plans import apply_option, print_plan
from memdesk.model.errors import NotForgottenError


@click.command(cls=DashedArguments)
@click.argument("text")
@apply_option
@json_option
def forget(text: str, apply: bool, as_json: bool) -> None:
    """Remove a text for good. This cannot be undone.

    It goes from the stores, the index, the history and the snapshots. If it is left anywhere, the status is 1.
    """
    with opened_library(warn=not apply) as library:
        plan = library.forget(text)
        if not apply:
            print_plan(library, plan, as_json)
            return
        try:
            library.apply(plan)
        except NotForgottenError as error:
            if as_json:
                output.say_json({"forgotten": False, "left": error.places})
            raise
    said = "Forgotten" if plan.lines else "That text was found nowhere. Check its spelling"
    output.show({"forgotten": True, "left": []}, said, as_json)


COMMANDS = (forget,)
