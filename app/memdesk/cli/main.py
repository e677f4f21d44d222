"""The list of commands, and running one. Exit status: 0 done, 1 a problem, 2 usage, 3 a conflict."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Sequence

import click

from memdesk.cli import (
    activity,
    archive,
    checkpoints,
    correcting,
    diff,
    editing,
    expiry,
    forgetting,
    insights,
    origins,
    output,
    overview,
    overwritten_edits,
    recall,
    recall_tests,
    review,
    runs,
    search,
    session_schedules,
    sessions,
    set_aside,
    settings,
    snapshots,
    sources,
    tables,
    tags,
    tools,
    watching,
)
from memdesk.model.errors import ConflictError, MemdeskError
from memdesk.model.stores import without_passwords

OpenWindow = Callable[[Sequence[str], bool], int]

COMMANDS_BY_TASK: dict[str, tuple[click.Command, ...]] = {
    "Add memory": sources.COMMANDS,
    "Open a running agent": runs.COMMANDS,
    "Find and read": (*search.COMMANDS, *origins.COMMANDS, *recall.COMMANDS),
    "Edit": (*editing.COMMANDS, *tags.COMMANDS, *set_aside.COMMANDS),
    "Change many records": tables.COMMANDS,
    "Correct everywhere": (*correcting.COMMANDS, *forgetting.COMMANDS),
    "Review": (*review.COMMANDS, *expiry.COMMANDS),
    "Test what agents recall": recall_tests.COMMANDS,
    "Follow changes and take them back": (
        *overview.COMMANDS,
        *activity.COMMANDS,
        *watching.COMMANDS,
        *overwritten_edits.COMMANDS,
    ),
    "Draw conclusions": (*insights.COMMANDS, *sessions.COMMANDS, *session_schedules.COMMANDS),
    "Go back in a session": checkpoints.COMMANDS,
    "Keep and share": (*snapshots.COMMANDS, *diff.COMMANDS, *archive.COMMANDS),
    "Set up": (*settings.COMMANDS, *tools.COMMANDS),
}


class _GroupedByTask(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, listed in COMMANDS_BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl([(f"{each.name:<{width}}", each.get_short_help_str(120)) for each in listed])


@click.group(
    cls=_GroupedByTask,
    commands=[command for listed in COMMANDS_BY_TASK.values() for command in listed],
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PATH... | COMMAND]",
)
@click.version_option(package_name="memdesk")
def commands() -> None:
    """Browse, search and correct what your AI agents remember.

    Without a command it opens the window, and adds any PATH given. `memdesk --demo` opens it on a throwaway copy
    of the demo stores.
    """


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("paths", nargs=-1)
@click.option("--demo", is_flag=True, help="Open a throwaway copy of the demo stores.")
@click.pass_obj
def window(open_window: OpenWindow, paths: tuple[str, ...], demo: bool) -> int:
    """Open the window, adding each of PATHS as a source."""
    for path in paths:
        if "://" not in path and not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111
            if os.sep not in path and "." not in path:
                raise click.UsageError(f"“{path}” is neither a command nor a path; see memdesk --help")
            raise MemdeskError(f"{path} does not exist")
    return open_window(paths, demo)


def run(arguments: list[str], *, open_window: OpenWindow) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file the old code page, which has no "₃".
            is_legacy = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors="backslashreplace")
    if arguments[:1] == ["--json"] and arguments[1:]:
        arguments = [arguments[1], "--json", *arguments[2:]]
    is_command = bool(arguments) and arguments[0] in (*commands.commands, "-h", "--help", "--version")
    try:
        status = (commands if is_command else window).main(arguments, "memdesk", standalone_mode=False, obj=open_window)
    except click.ClickException as error:
        error.show(said := io.StringIO())
        output.say(without_passwords(said.getvalue().rstrip()), error=True)
        return error.exit_code
    except MemdeskError as error:
        output.complain(str(error))
        return 3 if isinstance(error, ConflictError) else 1
    except click.Abort:
        output.complain("cancelled")
        return 130
    return status if isinstance(status, int) else 0
