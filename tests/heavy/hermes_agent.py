"""Hermes's memory tool and session store. This runs in the heavy environment, through `HeavyProcess`."""

import os
from pathlib import Path

from hermes_state import SessionDB
from tools.memory_tool import MemoryStore

_running = []


def start(root):
    """As a new session does."""
    os.environ["HERMES_HOME"] = root
    _running[:] = [MemoryStore()]
    memory().load_from_disk()


def memory():
    return _running[0]


def hold_lock():
    _running.append(MemoryStore._file_lock(memory()._path_for("memory")))
    _running[-1].__enter__()


def release_lock():
    _running.pop().__exit__(None, None, None)


def converse(name):
    """The database stays open, as in a running agent."""
    _running.append(sessions := SessionDB(Path(os.environ["HERMES_HOME"], "state.db")))
    prompt = f"You are an agent.\n\n{memory().format_for_system_prompt('memory')}\n\nToday is Monday."
    sessions.create_session(name, "cli", system_prompt=prompt)
    sessions.append_message(name, "user", [{"type": "text", "text": "How hot is the kiln?"}])
    call = {"id": "c1", "type": "function", "function": {"name": "probe", "arguments": '{"kiln": 2}'}}
    sessions.append_message(name, "assistant", "", tool_calls=[call])
    sessions.append_message(name, "tool", "1100 °C", tool_name="probe", tool_call_id="c1")
