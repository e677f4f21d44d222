import json
from typing import NamedTuple

import pytest

from memdesk.cli.main import run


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


@pytest.fixture
def notes(memdesk, home):
    """Writes a Markdown file with these items, and adds it."""

    def make(*items):
        (path := home / "notes.md").write_text("".join(f"- {item}\n" for item in items), encoding="utf-8")
        memdesk("add", path)
        return path

    return make


@pytest.fixture
def found(memdesk):
    """The JSON of the one record that a query finds."""

    def find(query):
        (record,) = memdesk("search", query, "--json").objects
        return record

    return find
