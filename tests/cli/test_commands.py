import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest

from memdesk.cli.main import commands, run
from tests.support.helpers import PROGRAM, ROOT, change_json


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def memdesk(capsys):
    def call(*arguments):
        status = run(list(map(str, arguments)), open_window=lambda paths, demo: pytest.fail("the window opened"))
        return Result(status, *capsys.readouterr())

    return call


def discovery(memdesk):
    return memdesk("search", "CoO2 kind:discovery", "--json").objects[0]


def test_the_main_job(memdesk, sample):
    folder = sample("crystalyse") / ".crystalyse"
    assert len(memdesk("add", folder, "--json").objects) == len(memdesk("stores").out.splitlines()) == 7
    record = discovery(memdesk)
    assert " ".join(record) == "id kind format store collection title text time user role fields"
    (edited,) = memdesk("edit", record["id"], "--set", "properties.formation_energy=-2.14", "--json").objects
    assert edited["fields"]["properties"]["formation_energy"] == -2.14
    assert "formation_energy: -2.14" in memdesk("show", record["id"]).out
    (note,) = memdesk("new", folder / "memory_default.md", "--text", "- odd start", "--json").objects
    assert memdesk("delete", note["id"]).status == 0
    assert memdesk("undo", edited["change"]).status == memdesk("redo").status == 0
    assert [change["origin"] for change in memdesk("history", "--json").objects] == ["undo"] * 2 + ["user"] * 3
    assert memdesk("remove", folder).status == 0
    assert memdesk("search", "") == Result(0, "", "")


def test_a_query_may_start_with_a_dash(memdesk, crystalyse):
    assert len(memdesk("search", "-2.45", "--json").objects) == 2
    assert len(memdesk("search", "--limit", "0", "-2.45", "-kind:insight", "--json").objects) == 1


def test_a_filter_that_cannot_match_says_so(memdesk, crystalyse):
    assert len(memdesk("search", "kind:discoveries after:0001-01-01").out.splitlines()) == 8
    assert "the kinds are" in memdesk("search", "kind:banana").err


def test_limit(memdesk, crystalyse):
    assert [len(memdesk("search", "", *limit).out.splitlines()) for limit in ([], ["--limit=3"], ["--limit", "0"])] == [
        50,
        3,
        110,
    ]


def test_a_conflict_exits_3(memdesk, crystalyse):
    record = discovery(memdesk)
    change_json(crystalyse / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(formation_energy=0))
    assert memdesk("edit", record["id"], "--set", "properties.formation_energy=1").status == 3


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


def test_a_broken_store_is_named_and_the_others_still_answer(memdesk, crystalyse):
    (crystalyse / "discoveries.json").write_text("{")
    result = memdesk("search", "heusler")
    assert (result.status, len(result.out.splitlines())) == (0, 1)
    assert "discoveries.json is not valid JSON" in result.err


def test_a_record_cannot_steer_the_terminal(memdesk, home):
    (home / "n.md").write_text("- \x1b]0;title\x07 and a long enough line of text to be no binary\n")
    memdesk("add", home / "n.md")
    assert "\\x1b]0;title\\x07" in memdesk("search", "").out


def test_the_installed_program_works_in_an_ascii_locale_and_without_qt(crystalyse):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-X", "importtime", PROGRAM, "search", "Li7La3Zr2O12 cubic"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1)
    assert "PySide6" not in done.stderr


def test_every_command_is_documented():
    reference = (ROOT / "docs/reference.md").read_text()
    options = [
        (name, option) for name, command in commands.commands.items() for p in command.params for option in p.opts
    ]
    assert [name for name in commands.commands if f"`{name}" not in reference] == []
    assert [(name, option) for name, option in options if option.startswith("--") and option not in reference] == []


def test_check_export_and_restore(memdesk, home):
    (notes := home / "n.md").write_text("- Ask lab@example.org first\n- ask lab@example.org first.\n- Other\n")
    memdesk("add", notes)
    assert [(found["check"], len(found["records"])) for found in memdesk("check", "--json").objects] == [
        ("duplicate", 2)
    ]
    memdesk("export", home / "some.txt", "--as", "jsonl", "--query", "Other")
    assert json.loads((home / "some.txt").read_text())["text"] == "Other"
    assert memdesk("export", home / "all.zip", "--redact").status == 0
    (restored,) = memdesk("restore", home / "all.zip", home / "back").out.splitlines()
    assert "- Ask redacted-email" in (home / restored).read_text()
    again = memdesk("restore", home / "all.zip", home / "back")
    assert (again.status, "in the way" in again.err) == (1, True)
