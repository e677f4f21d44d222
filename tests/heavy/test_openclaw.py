"""The real OpenClaw writes, Memdesk edits and deletes, and OpenClaw is given that and writes again."""

import json
import os
import subprocess
import zipfile
from itertools import count

import pytest

from tests.support.heavy import heavy_programs
from tests.support.helpers import one, sql, texts

KEY = "hunter2-credential"
DAILY = "memory/2026-12-01.md"
_CALLS = count()


def streamed(delta, finish):
    chunks = [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return 200, body, {"Content-Type": "text/event-stream"}


def calling(name, **arguments):
    call = {
        "index": 0,
        "id": f"call_{next(_CALLS)}",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    return streamed({"role": "assistant", "tool_calls": [call]}, "tool_calls")


@pytest.fixture
def turn(home, model_server):
    """Runs one turn of one session, in which the model makes these calls. Returns what it was last sent."""
    programs, root = heavy_programs(), home / ".openclaw"
    model = {"id": "scripted", "name": "scripted", "contextWindow": 200_000}
    provider = {"baseUrl": model_server.url, "apiKey": KEY, "api": "openai-completions", "models": [model]}
    config = {
        "models": {"providers": {"lab": provider}, "catalogRefresh": {"enabled": False}},
        "agents": {"defaults": {"model": {"primary": "lab/scripted"}, "bootstrapMaxChars": 12_000}},
        "memory": {"search": {"provider": "none"}},
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
    }
    root.mkdir()
    (root / "openclaw.json").write_text(json.dumps(config))

    def run(*calls):
        model_server.replies[:] = [*calls, streamed({"role": "assistant", "content": "Saved."}, "stop")]
        command = [
            programs / "node",
            programs.parent / "openclaw/node_modules/openclaw/openclaw.mjs",
            "agent",
            "--local",
        ]
        environment = {"HOME": str(home), "PATH": f"{programs}{os.pathsep}{os.defpath}", "TMPDIR": str(home.parent)}
        done = subprocess.run(
            [*command, "--session-id", "s1", "--message", "Remember the lab facts"],
            env={**environment, "DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"},
            cwd=home,
            capture_output=True,
            text=True,
            timeout=140,
        )
        assert (done.returncode, model_server.replies) == (0, []), done.stderr
        return model_server.requests[-1][2]["messages"]

    return run


def test_openclaw_is_given_the_edit_cut_as_shown_and_writes_again(turn, library, home, tmp_path):
    workspace = home / ".openclaw/workspace"
    many = "".join(f"- Note {number} is about one sample 🧪\n" for number in range(500))
    turn(
        calling("write", path="MEMORY.md", content=f"# Memory\n\n- Furnace B drifts by 12 °C\n- Old pump\n{many}"),
        calling("write", path=DAILY, content="- The kiln is cold\n- The kiln leaks\n"),
    )
    library.add(home / ".openclaw")
    library.edit(one(library, "kind:note furnace"), text="Furnace B drifts by 21 °C")
    library.delete(one(library, "kind:note pump"))
    library.edit(one(library, "kind:note cold"), text="The kiln is warm")
    library.delete(one(library, "kind:note leaks"))
    library.new(workspace / "USER.md", "Inès prefers short answers. " * 200)
    preview = library.preview(workspace / "MEMORY.md")

    sent = turn(
        calling("read", path=DAILY),
        calling("edit", path=DAILY, edits=[{"oldText": "is warm", "newText": "is warm again"}]),
        calling("edit", path="MEMORY.md", edits=[{"oldText": "by 21 °C", "newText": "by 21 °C at night"}]),
    )
    prompt, read_back = sent[0]["content"], [each["content"] for each in sent if each["role"] == "tool"][-3]
    assert [words in read_back for words in ("The kiln is warm", "cold", "leaks")] == [True, False, False]
    assert texts(library, "kind:note kiln") == ["The kiln is warm again"]
    assert "Furnace B drifts by 21 °C\n- Note 0" in prompt
    assert preview.text.count("[...truncated, read") == 2
    for part in preview.text.split(f"## {workspace}/")[1:]:
        assert part.partition("\n\n")[2].rstrip() in prompt
    assert texts(library, "kind:note furnace") == ["Furnace B drifts by 21 °C at night"]
    assert texts(library, "role:assistant saved") == ["Saved.", "Saved."]
    assert library.problems() == []

    (database,) = home.rglob("openclaw-agent.sqlite")
    assert sql(database, "SELECT name FROM sqlite_master WHERE name = 'auth_profile_store'")
    library.export(tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        packed = b"".join(map(bundle.read, bundle.namelist()))
    assert [word in packed for word in (b"Remember the lab facts", b"auth_profile", KEY.encode())] == [
        True,
        False,
        False,
    ]
