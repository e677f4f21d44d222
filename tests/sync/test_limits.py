"""Past a limit, a store is refused with the cause, in little memory, and the others still answer."""

import json
import subprocess

import pytest

from memdesk.model.limits import DEEPEST_NESTING, LARGEST_FILE, LARGEST_MARKDOWN, LONGEST_LINE
from tests.support.frameworks import agents_session
from tests.support.helpers import PROGRAM, one, sql

CAP = 1 << 30
ENTRY = {"memory_id": "a", "session_id": "s", "user_id": "u", "role": "user", "content": "kept", "created_at": 1}


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size + 1)


def nested(depth):
    return lambda path: path.write_text('{"X": {"properties": ' + "[" * depth + "]" * depth + "}}")


def long_value(path):
    agents_session(path, "s", [{"role": "user", "content": "x"}])
    sql(path, "UPDATE agent_messages SET message_data = zeroblob(?)", LONGEST_LINE + 1)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("discoveries.json", lambda path: sparse(path, LARGEST_FILE * 8), "is over 512 MB"),
        ("memory_x.md", lambda path: sparse(path, LARGEST_MARKDOWN), "is Markdown of over 64 MB"),
        ("discoveries.json", nested(DEEPEST_NESTING + 1), "200 levels"),
        ("discoveries.json", nested(800), "200 levels"),
        ("discoveries.json", nested(100_000), "200 levels"),
        (
            "u.jsonl",
            lambda path: path.write_text(f'{json.dumps(ENTRY)}\n"{"x" * LONGEST_LINE}"\n'),
            "line 2 was skipped",
        ),
        ("long.db", long_value, "holds a value of over 64 MB"),
    ],
)
def test_a_store_past_a_limit_is_refused(crystalyse, name, make, cause):
    make(crystalyse / name)
    command = ["sh", "-c", f'ulimit -v {CAP >> 10}; exec "$0" search heusler', PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True)
    (crystalyse / name).unlink()
    assert (done.returncode, len(done.stdout.splitlines()), done.stderr.count("\n")) == (0, 1, 1)
    assert (name in done.stderr, cause in done.stderr) == (True, True), done.stderr


def test_nesting_within_the_limit_is_read_and_edited(library, crystalyse):
    nested(DEEPEST_NESTING - 2)(crystalyse / "discoveries.json")
    library.edit(one(library, "kind:discovery"), set={"formula": "Y"})
    assert library.problems() == []
