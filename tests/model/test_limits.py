"""Past a limit, a store is refused with the cause, in little memory, and the others still answer."""

import json
import subprocess
import zipfile

import pytest

from memdesk.model.limits import DEEPEST_NESTING, LARGEST_FILE, LARGEST_MARKDOWN, LONGEST_LINE
from memdesk.storage.files import zstandard
from tests.support.frameworks import agents_session
from tests.support.helpers import PROGRAM, one, sql

CAP = 1 << 30
ENTRY = {"memory_id": "a", "session_id": "s", "user_id": "u", "role": "user", "content": "kept", "created_at": 1}


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size + 1)


def nested(depth):
    return lambda path: path.write_text('{"X": {"properties": ' + "[" * depth + "]" * depth + "}}")


def packed(byte):
    """256 MB of it, in a few kilobytes."""
    return lambda path: path.write_bytes(zstandard.packed(byte * (16 << 20)) * 16)


def blank_lines(first):
    return lambda path: path.write_bytes(first + b"\n" * (60 << 20))


def capped(*arguments):
    command = ["sh", "-c", f'ulimit -v {CAP >> 10}; exec "$0" "$@"', PROGRAM, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def long_value(path):
    agents_session(path, "s", [{"role": "user", "content": "x"}])
    sql(path, "UPDATE agent_messages SET message_data = zeroblob(?)", LONGEST_LINE + 1)


@pytest.mark.slow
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
        ("rollout-2026-11-04T14-00-00-a.jsonl.zst", packed(b"\n"), "has over 5,000,000 lines"),
        ("rollout-2026-11-04T14-00-00-a.jsonl.zst", packed(b" "), "unpacks to a line of over 128 MB"),
        ("rollout-2026-11-04T14-00-00-a.jsonl", blank_lines(b""), "has over 5,000,000 lines"),
        ("memory_x.md", blank_lines(b"- one"), "has over 5,000,000 lines"),
        ("long.db", long_value, "holds a value of over 64 MB"),
    ],
)
def test_a_store_past_a_limit_is_refused(crystalyse, name, make, cause):
    make(crystalyse / name)
    done = capped("search", "heusler")
    (crystalyse / name).unlink()
    assert (done.returncode, len(done.stdout.splitlines()), done.stderr.count("\n")) == (0, 1, 1)
    assert (name in done.stderr, cause in done.stderr) == (True, True), done.stderr


def test_nesting_within_the_limit_is_read_and_edited(library, crystalyse):
    nested(DEEPEST_NESTING - 2)(crystalyse / "discoveries.json")
    library.edit(one(library, "kind:discovery"), set={"formula": "Y"})
    assert library.problems() == []


def test_a_large_transcript_that_packs_very_well_is_read(library, home):
    context = json.dumps({"type": "turn_context", "payload": {"instructions": "Be brief. " * 100_000}})
    asked = json.dumps({"type": "compacted", "payload": {"message": "Arrhenius"}})
    path = home / "rollout-2026-11-04T14-00-00-a.jsonl.zst"
    path.write_bytes(zstandard.packed((f"{context}\n" * 70 + f"{asked}\n").encode()))
    library.add(path)
    assert (one(library, "Arrhenius").text, library.problems()) == ("Arrhenius", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("huge", "cause"), [("manifest.json", "manifest unpacks to 600 MB"), ("a.md", "a.md, which unpacks to over 512 MB")]
)
def test_a_bundle_with_a_huge_member_is_refused(home, huge, cause):
    entry = {"path": "a.md", "store": "/a.md", "format": "markdown", "sha256": ""}
    with zipfile.ZipFile(home / "b.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        if huge != "manifest.json":
            bundle.writestr("manifest.json", json.dumps({"version": 1, "files": [entry]}))
        with bundle.open(huge, "w") as member:
            for _ in range(600):
                member.write(b" " * (1 << 20))
    done = capped("restore", home / "b.zip", home / "back")
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True), done.stderr
    assert not (home / "back").exists()
