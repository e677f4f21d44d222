"""What holds for every command: exit statuses, the help, and safe output."""

import io
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from memdesk.cli import main
from memdesk.cli.main import commands
from tests.support.helpers import PROGRAM


def discovery(memdesk):
    return memdesk("search", "CoO2 kind:discovery", "--json").objects[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nothing"], "there is no record nothing"),
        (["add", "/no/such/place"], "does not exist"),
        (["add", "~", "--format", "nope"], "the formats are"),
        (["remove", "~"], "is not a source"),
        (["undo"], "nothing to undo"),
        (["undo", "9" * 30], "there is no change"),
        (["edit", "ID", "--set", "properties.application=Anode"], "double quotes"),
        (["edit", "ID", "--set", "property.x=1"], "there is no field property"),
        (["edit", "ID", "--text", "free text"], "holds properties"),
        (["new", "~/.crystalyse/discoveries.json", "--text", "{}"], "formula cannot be empty"),
        (["edit", "ID", "--set", "formation_energy=1e999"], "too large"),
        (["edit", "ID", "--set", 'timestamp="yesterday"'], "must be a time"),
        (["new", "~/.crystalyse/sessions/solid_electrolytes_rigorous.db", "--text", " "], "text is empty"),
        (["clear", "~/.crystalyse/discoveries.json", "--collection", "x"], "it has: discoveries"),
        (["delete-file", "~/.crystalyse/memory_default.md"], "clear it instead"),
        (["rename-file", "~/.crystalyse/discoveries.json", "x"], "only notes"),
        (["add", "ftp://localhost/x"], "redis://"),
        (["new", "~/elsewhere.md", "--text", "x"], "not a store"),
    ],
)
def test_a_problem_is_one_line_and_exits_1(memdesk, crystalyse, arguments, cause):
    result = memdesk(*[discovery(memdesk)["id"] if argument == "ID" else argument for argument in arguments])
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert cause in result.err


@pytest.mark.parametrize("arguments", [["edit", "x"], ["search"], ["search", "x", "--limt", "3"], ["serach", "x"]])
def test_wrong_usage_exits_2(memdesk, arguments):
    assert memdesk(*arguments).status == 2


def test_a_record_cannot_steer_the_terminal(memdesk, home):
    (home / "n.md").write_text("- \x1b]0;title\x07 and a long enough line of text to be no binary\n", encoding="utf-8")
    memdesk("add", home / "n.md")
    assert "\\x1b]0;title\\x07" in memdesk("search", "").out


def test_the_installed_program_works_in_an_ascii_locale_and_without_qt(crystalyse):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-X", "importtime", "-m", "memdesk", "search", "Li7La3Zr2O12 cubic"]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1)
    assert "PySide6" not in done.stderr


def test_on_windows_a_pipe_gets_utf8(notes, monkeypatch):
    notes("BaZrS₃ is stable")
    monkeypatch.setattr(main, "sys", SimpleNamespace(platform="win32", stdout=None, stderr=None))
    main.sys.stdout = pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    main.run(["search", "stable"], open_window=None)
    assert "BaZrS₃".encode() in pipe.buffer.getvalue()


def test_the_installed_program_pipes_utf8(notes):
    notes("BaZrS₃ is stable")
    assert "BaZrS₃".encode() in subprocess.run([PROGRAM, "search", "stable"], capture_output=True).stdout


def test_the_help_lists_each_command_once_under_its_task(memdesk):
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", memdesk("--help").out, re.MULTILINE))
    listed = {task: re.findall(r"^  (\w\S*)", body, re.MULTILINE) for task, body in sections.items()}
    assert listed["Correct everywhere"] == ["trace", "replace", "forget"]
    assert sorted(name for names in listed.values() for name in names) == sorted(commands.commands)
