"""Each operation of a feature is also a Library method, and each of those a command, and the reference names both."""

import ast
import inspect
import re

from memdesk import Library
from memdesk.cli.main import commands
from memdesk.features.all import Features
from tests.support.helpers import ROOT

APP = ROOT / "app/memdesk"
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")

WINDOW_ONLY = {
    "drafts.all": "only the window has unsaved text",
    "drafts.keep": "only the window has unsaved text",
    "drafts.drop": "only the window has unsaved text",
    "demo.make": "the demo is a window",
    "editing.save": "it saves a draft; a program calls `edit`",
    "editing.commit": "it makes the edits that were chosen in the conflict dialog",
    "editing.plan_deleting": "it fills the dialog that confirms a deletion; a program calls `delete`",
    "editing.convert": "it is the button beside one field of the form; a program calls `convert_field`",
    "tables.cell": "it fills the editor of a cell; a program reads a record's `fields`",
    "tables.edit_cell": "it saves the editor of a cell; a program calls `edit`",
    "tables.as_text": "it fills the clipboard; a program exports a table",
    "tables.cell_as_text": "it fills the clipboard; a program reads a record's `fields`",
    "tables.paste": "it reads the clipboard; a program calls `import_file`",
    "set_aside.set_rows_aside": "it takes the rows of a list; a program calls `set_aside` with records",
    "notes.save_preference": "it is a button beside the insights; a program calls `new`",
    "session_schedules.places": "it fills the dialog's list; a program names a store or folder",
    "sources.look_now": "it wakes the watcher, and a program refreshes at every call",
    "sources.cancel_indexing": "it stops the watcher's indexing, and a program has no watcher",
}
WITHOUT_A_COMMAND = {
    "close": "leaving `with` calls it",
    "run": "the command `run` puts the program in its own place, and opens no library",
    "left_out": "`search` prints the same, from `problems`",
    "sources": "`stores --json` names each store's sources",
}


def public_methods(cls):
    return {name for name, _ in inspect.getmembers(cls, inspect.isfunction) if not name.startswith("_")}


def operations():
    features = {name: getattr(Features(workspace=None), name) for name in vars(Features) if not name.startswith("_")}
    return {f"{name}.{method}" for name, feature in features.items() for method in public_methods(type(feature))}


def calls_on(receivers, *paths):
    """What these files call on one of the receivers: `a.b` for `receiver.a.b()`."""
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    called = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    return {name.removeprefix(f"{each}.") for name in called for each in receivers if name.startswith(f"{each}.")}


def called_by_library():
    return calls_on(["api", "self._features"], APP / "library.py")


def called_by_commands():
    return calls_on(["library"], *(APP / "cli").rglob("*.py"))


def test_library_calls_every_operation_that_is_not_window_only():
    assert operations() - called_by_library() - WINDOW_ONLY.keys() == set()


def test_the_list_of_window_only_operations_has_no_stale_entry():
    assert WINDOW_ONLY.keys() - (operations() - called_by_library()) == set()


def test_a_command_calls_every_library_method():
    assert public_methods(Library) - called_by_commands() - WITHOUT_A_COMMAND.keys() == set()


def test_the_list_of_methods_without_a_command_has_no_stale_entry():
    assert WITHOUT_A_COMMAND.keys() - (public_methods(Library) - called_by_commands()) == set()


def names_in_table(heading):
    """The first word of each piece of code in the table that starts with this column heading."""
    table = REFERENCE.partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    return {re.match(r"[\w-]*", code)[0] for code in re.findall("`([^`]*)`", table)}


def test_the_reference_names_every_command():
    assert commands.commands.keys() - names_in_table("Command") == set()


def test_the_reference_names_every_option():
    options = {option for command in commands.commands.values() for each in command.params for option in each.opts}
    assert {option for option in options if option.startswith("--")} - set(re.findall(r"--[\w-]+", REFERENCE)) == set()


def test_the_reference_names_every_library_method():
    assert public_methods(Library) - names_in_table("Method") == set()
