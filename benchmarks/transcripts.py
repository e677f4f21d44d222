"""A seeded folder of Claude Code transcripts, with the bookkeeping that real lines carry."""

import json
import uuid
from datetime import UTC, datetime

from benchmarks.corpus import START, Prose

PROJECTS = 40


def write_transcripts(folder, files, messages, *, result_length=40, projects=PROJECTS):
    """Write so many transcripts of so many messages. Returns the prose that they are made of."""
    prose = Prose()
    for number in range(files):
        project, session = f"project{number % projects}", _uuid(prose)
        path = folder / ".claude/projects" / f"-lab-{project}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        start, parent = START + number / files * 350 * 86400, None
        with path.open("w", encoding="utf-8") as file:
            for turn in range(messages):
                message = _message(prose, turn, result_length)
                line = {"parentUuid": parent, "isSidechain": False, "type": message["role"], "message": message}
                moment = datetime.fromtimestamp(start + turn * 5, UTC)
                line |= {"uuid": (parent := _uuid(prose)), "timestamp": f"{moment:%Y-%m-%dT%H:%M:%S}.000Z"}
                line |= {"userType": "external", "cwd": f"/lab/{project}", "sessionId": session, "version": "2.1.358"}
                file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
    return prose


def _uuid(prose):
    return str(uuid.UUID(int=prose.choose.getrandbits(128)))


def _message(prose, turn, result_length):
    """The turns go round: a prompt, a tool call, its result and an answer."""
    call = f"toolu_{turn // 4:06}"
    if turn % 4 == 0:
        return {"role": "user", "content": prose.text()}
    if turn % 4 == 2:
        result = {"type": "tool_result", "tool_use_id": call, "content": prose.text(result_length)}
        return {"role": "user", "content": [result]}
    if turn % 4 == 1:
        block = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": prose.text()}}
    else:
        block = {"type": "text", "text": prose.text()}
    usage = {"input_tokens": prose.choose.randrange(10_000), "output_tokens": prose.choose.randrange(2000)}
    return {"id": f"msg_{turn}", "type": "message", "role": "assistant", "content": [block], "usage": usage}
